// Package folderlock keeps two processes from filling one folder at once.
package folderlock

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/gofrs/flock"
)

// Acquire makes the folder if need be, and holds it until release is called or
// the process ends. It does not wait: a folder that is held, even by this
// process, is an error.
func Acquire(dir string) (release func(), err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("cannot make the directory %s: %w", dir, cmp.Or(errors.Unwrap(err), err))
	}
	// The lock is on the folder itself, so there is no file to leave behind.
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	held, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the directory %s: %w", dir, err)
	}
	if !held {
		return nil, fmt.Errorf("another run is writing to %s; wait for it to end, or choose another directory", dir)
	}
	return func() { _ = lock.Unlock() }, nil
}

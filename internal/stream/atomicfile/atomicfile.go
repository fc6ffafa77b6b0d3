// Package atomicfile writes a file whole or not at all.
package atomicfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Write replaces the file at path with what fill writes. If anything fails,
// the old file is untouched. A device or a pipe is written in place.
func Write(path string, fill func(io.Writer) error) error {
	err := write(path, fill)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path is the temporary file's, which the user never chose
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func write(path string, fill func(io.Writer) error) error {
	buffer := func(file *os.File) error {
		buffered := bufio.NewWriterSize(file, 1<<16)
		if err := fill(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	}
	if old, err := os.Stat(path); err == nil && !old.Mode().IsRegular() {
		device, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return cmp.Or(buffer(device), device.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return Install(path, 0o666, buffer, renameio.WithExistingPermissions())
}

// Install gives a new file its name once fill has written and checked it. It
// never writes through the old name, which may be a link to another's file.
func Install(path string, mode fs.FileMode, fill func(*os.File) error, options ...renameio.Option) error {
	file, err := renameio.NewPendingFile(path, append(options, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(mode))...)
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := fill(file.File); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// oldSuffix marks the recording that a new one displaced.
const oldSuffix = ".old"

// An output is the file of a recording. It has a temporary name until the
// target runs, so that a failure to start displaces nothing.
type output struct {
	file *os.File
	path string
	// temporary is empty once the file has its name.
	temporary string
}

func createOutput(path string) (*output, error) {
	info, err := os.Stat(path)
	switch {
	case path == "" || path == "-" || err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0:
		return nil, fmt.Errorf("cannot record to %q: -o must name a file, not a stream", path)
	case err == nil && !info.Mode().IsRegular():
		device, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil, cannotWrite(path, err)
		}
		return &output{file: device, path: path}, nil
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, cannotWrite(path, err)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if old, err := os.Lstat(path + oldSuffix); info != nil && err == nil && old.IsDir() {
		return nil, fmt.Errorf("cannot keep %s as %[1]s%s, which is a directory; move one of them", path, oldSuffix)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".proflens-")
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	o := &output{file: file, path: path, temporary: file.Name()}
	// Taking the header's block now finds a full disk before the command runs.
	if _, err := file.Write([]byte{0}); err != nil {
		o.close()
		return nil, cannotWrite(path, err)
	}
	return o, nil
}

// publish gives the file its name, and keeps the one that had it.
func (o *output) publish() error {
	if o.temporary == "" {
		return nil
	}
	if info, err := os.Stat(o.path); err == nil && info.Size() > 0 {
		if err := os.Rename(o.path, o.path+oldSuffix); err != nil {
			return err
		}
	}
	if err := os.Rename(o.temporary, o.path); err != nil {
		return err
	}
	o.temporary = ""
	return nil
}

func (o *output) close() {
	_ = o.file.Close()
	if o.temporary != "" {
		_ = os.Remove(o.temporary)
	}
}

func cannotWrite(path string, err error) error {
	return fmt.Errorf("cannot write %s: %w", path, rootCause(err))
}

// rootCause drops the names of calls and of temporary files from an error.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

package gcda

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Unpack turns what [Write] made of a directory into that directory, whole or not at all.
func Unpack(dir string, archive []byte) error {
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if err := replaceable(dir); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(dir), ".proflens-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	fresh, old := filepath.Join(work, "new"), filepath.Join(work, "old")
	err = eachMember(archive, func(name string, content []byte) error {
		file := filepath.Join(fresh, name)
		return errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, content, 0o666))
	})
	if err != nil {
		return err
	}
	if err := os.Rename(dir, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err = os.Rename(fresh, dir); err != nil {
		_ = os.Rename(old, dir) // there may have been none
	}
	return err
}

// replaceable allows only an earlier profile to be replaced. A file left from it would be read with the new ones.
func replaceable(dir string) error {
	return filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == dir && errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || entry.IsDir():
			return err
		case name == dir:
			return errors.New("it is a file, and the profile is a directory of .gcda files")
		case filepath.Ext(name) != dataSuffix:
			return fmt.Errorf("the directory would be replaced, and it holds %s, which is no .gcda file; name a new one", name)
		}
		return nil
	})
}

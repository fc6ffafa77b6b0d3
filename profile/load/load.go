// Package load reads a profile in any format that proflens knows, which it
// recognises by content. Start with [File].
package load

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/proflens/proflens/internal/instrumented/countfile"
	"github.com/proflens/proflens/internal/stream/inflate"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/meter"
)

// File reads the profile at path, as Read does. A directory of .gcda or .profraw files is one profile.
func File(path string, options profile.ReadOptions) (*profile.Profile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, named(path, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		// perf record --kcore and --threads write a directory.
		inner := filepath.Join(path, "data")
		if info, err := os.Stat(inner); err == nil && info.Mode().IsRegular() {
			return directory(inner, options)
		}
		return counterDirectory(path, options)
	}
	return readNamed(file, path, path, options)
}

// Read reads a profile, which may be compressed with gzip, zstd or xz. Its
// errors start with name.
func Read(r io.Reader, name string, options profile.ReadOptions) (*profile.Profile, error) {
	return readNamed(r, name, "", options)
}

func readNamed(r io.Reader, name, path string, options profile.ReadOptions) (*profile.Profile, error) {
	return dated(r, name, options, func(options profile.ReadOptions) (*profile.Profile, error) {
		input := meter.New(r, options.Progress)
		options.Progress = nil
		return read(input, path, options)
	})
}

// dated takes the time of a file for the end of a recording that does not state one.
func dated(r io.Reader, name string, options profile.ReadOptions, read func(profile.ReadOptions) (*profile.Profile, error)) (
	*profile.Profile, error) {
	date := func(p *profile.Profile) {
		if file, ok := r.(fs.File); ok && p.RecordedBy.IsZero() {
			if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
				p.RecordedBy = info.ModTime()
			}
		}
	}
	if unwinder := options.Unwinder; unwinder != nil {
		options.Unwinder = func(p *profile.Profile) profile.Unwinder { date(p); return unwinder(p) }
	}
	p, err := read(options)
	if err != nil {
		return nil, named(name, err)
	}
	date(p)
	return p, nil
}

func named(name string, err error) error {
	if pathError, ok := err.(*fs.PathError); ok { //nolint:errorlint // only a bare one repeats the name
		err = pathError.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

func read(r io.Reader, path string, options profile.ReadOptions) (*profile.Profile, error) {
	head, r, err := inflate.Unpack(r)
	if countfile.Detect(head) {
		f, err := countfile.Read(r, head)
		if err != nil {
			return nil, err
		}
		return counters(f, path, options)
	}
	for _, f := range formats {
		if len(head) > 0 && f.detect(head) {
			return f.read(r, options)
		}
	}
	if err != nil {
		return nil, err
	}
	return nil, unrecognised(head)
}

// Package input opens the profiles that a user names: a file, standard input,
// or a directory of repeated recordings.
package input

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/proflens/proflens/internal/report/progress"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// A Reader reads profiles with one set of options.
type Reader struct {
	Options profile.ReadOptions
	// Stdin can be read once. Progress may be nil.
	Stdin    io.Reader
	Progress *progress.Bar
}

// File reads one profile, and does not symbolize it.
func (r *Reader) File(path string) (*profile.Profile, error) {
	options := r.Options
	if r.Progress != nil {
		defer r.Progress.Clear()
		options.Progress = func(done, total int64) { r.Progress.Update("reading "+filepath.Base(path), done, total) }
	}
	if path != Stdin {
		return load.File(path, options)
	}
	if r.Stdin == nil {
		return nil, errors.New("standard input can be read only once; name a file for the other profile")
	}
	stdin := r.Stdin
	r.Stdin = nil
	return load.Read(stdin, "standard input", options)
}

// Runs returns the profiles of a directory in the order of their names, or else
// path itself. Hidden files, folders and superseded recordings are no runs.
func Runs(path string) ([]string, error) {
	if info, err := os.Stat(path); path == Stdin || err != nil || !info.IsDir() {
		return []string{path}, nil // reading it says what is wrong, if anything
	}
	// perf record --kcore and --threads write one recording as a directory.
	if _, err := os.Stat(filepath.Join(path, "data")); err == nil {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var runs []string
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, ".old") {
			runs = append(runs, filepath.Join(path, name))
		}
	}
	if len(runs) == 0 {
		return nil, fmt.Errorf("%s holds no recordings; 'proflens record --repeat N -o DIR' makes such a directory", path)
	}
	return runs, nil
}

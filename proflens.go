// Package proflens opens profiles, names their addresses and compares them, as
// the proflens commands do.
//
// Start with [Reader]. The packages below this one hold the steps: profile is
// the model, symbolize names addresses, lbr counts branches, and compare judges.
package proflens

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/instrumented/countfile"
	"github.com/proflens/proflens/internal/stream/inflate"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
	"github.com/proflens/proflens/profile/perfdata"
	"github.com/proflens/proflens/symbolize"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// A Reader opens the profiles that a user names: a file in any known format,
// standard input, or a directory of repeated recordings. The zero value is ready for use.
type Reader struct {
	// Symbolizer names addresses. With one, each binary is opened once for all
	// calls. If it is nil, each call looks in the default places.
	Symbolizer *symbolize.Symbolizer
	Options    profile.ReadOptions
	// Stdin is what the path "-" reads, once.
	Stdin io.Reader
	// Progress may be nil.
	Progress Progress
}

// Progress is told how far the reading has come, from several goroutines.
type Progress interface {
	Update(label string, done, total int64)
	Clear()
}

// Read reads one profile, and does not name its addresses.
func (r *Reader) Read(path string) (*profile.Profile, error) { return r.read(path, r.Options) }

func (r *Reader) read(path string, options profile.ReadOptions) (*profile.Profile, error) {
	if options.Unwinder == nil {
		symbolizer, release := borrow(r.Symbolizer)
		defer release()
		options.Unwinder = symbolizer.Unwinder
	}
	if options.Binaries == nil && r.Symbolizer != nil {
		options.Binaries = (*module.Finder)(r.Symbolizer).Options().Binaries
	}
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

// Open reads one profile, and names its addresses.
func (r *Reader) Open(path string, detail symbolize.Detail) (*profile.Profile, error) {
	symbolizer, release := borrow(r.Symbolizer)
	defer release()
	return r.open(symbolizer, path, detail)
}

func (r *Reader) open(symbolizer *symbolize.Symbolizer, path string, detail symbolize.Detail) (*profile.Profile, error) {
	options := r.Options
	options.Sampled = symbolizer.Prepare
	if options.Unwinder == nil {
		options.Unwinder = symbolizer.Unwinder
	}
	p, err := r.read(path, options)
	if err != nil {
		return nil, err
	}
	symbolizer.Resolve(p, detail)
	return p, nil
}

func borrow(shared *symbolize.Symbolizer) (*symbolize.Symbolizer, func()) {
	finder, release := module.Borrow((*module.Finder)(shared), module.Options{})
	return (*symbolize.Symbolizer)(finder), release
}

// Runs returns the profiles of a directory in the order of their names, or else
// path itself. Hidden files, folders and superseded recordings are no runs.
// A directory of .gcda or .profraw files is one profile, unless it holds recordings too.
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
	if counted, _ := countfile.Files(path); len(counted) > 0 {
		// A build's directory may hold its counters beside its recordings.
		if runs = slices.DeleteFunc(runs, func(run string) bool { return !isRecording(run) }); len(runs) == 0 {
			return []string{path}, nil
		}
	}
	if len(runs) == 0 {
		return nil, fmt.Errorf("%s holds no recordings; 'proflens record' with --repeat makes such a directory", path)
	}
	return runs, nil
}

func isRecording(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _, _ := inflate.Unpack(file) // a file without a start is none
	return perfdata.Detect(head)
}

// Package module finds the binary that ran, proves that it is the one, and
// joins it with its symbols and its debug information.
//
// Start with [NewFinder]. [Finder.Open] takes a path, and [Recording.Find] a
// mapping. The files are mapped into memory, so call under elffile.Guard.
package module

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/binary/debuginfod"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/lazy"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// Options say where to look. They mirror symbolize.Options, which documents them.
type Options struct {
	Binaries    []string
	DebugDirs   []string
	SymFS       []string
	BuildIDDirs []string
}

// A Finder opens each file once. It is safe for concurrent use. A
// *symbolize.Symbolizer converts to a *Finder, which is how other packages
// share the symbolizer of a run.
type Finder struct {
	*scope
	*openFiles
}

// A scope holds what depends on where to look.
type scope struct {
	options  Options
	modules  lazy.Map[moduleKey, *Module]
	fetched  lazy.Map[fetchKey, string]
	narrower lazy.Map[string, *Finder]
	faults   warn.Set
}

// openFiles is shared by a finder and those that [Finder.With] makes of it.
type openFiles struct {
	servers *debuginfod.Client
	// root stands for "/" when asking about this machine's kernel.
	root string

	files     lazy.Map[string, opened]
	facts     lazy.Map[*elffile.File, *fileFacts]
	listings  lazy.Map[listingKey, *listing]
	mappedIDs lazy.Map[*elffile.File, profile.FileID]
	kallsyms  lazy.Map[string, *kallsyms]
	jitMaps   lazy.Map[string, *Module]
	vdso      func() *elffile.File

	preparation preparation
}

type opened struct {
	file *elffile.File
	err  error
}

type moduleKey struct {
	file *elffile.File
	home string
}

type fetchKey struct {
	buildID string
	kind    debuginfod.Kind
}

// NewFinder opens nothing yet.
func NewFinder(options Options) *Finder {
	return &Finder{&scope{options: options}, &openFiles{servers: debuginfod.FromEnvironment(), root: "/", vdso: sync.OnceValue(ownVDSO)}}
}

// With returns a finder that looks in more places first, and shares the open files.
func (f *Finder) With(first Options) *Finder {
	if len(first.Binaries)+len(first.DebugDirs)+len(first.SymFS)+len(first.BuildIDDirs) == 0 {
		return f
	}
	return f.narrower.Get(fmt.Sprintf("%q", first), func() *Finder {
		return &Finder{&scope{options: Options{
			Binaries:    slices.Concat(first.Binaries, f.options.Binaries),
			DebugDirs:   slices.Concat(first.DebugDirs, f.options.DebugDirs),
			SymFS:       slices.Concat(first.SymFS, f.options.SymFS),
			BuildIDDirs: slices.Concat(first.BuildIDDirs, f.options.BuildIDDirs),
		}}, f.openFiles}
	})
}

// Borrow is shared.With(first). If shared is nil, it makes a finder, which release closes.
func Borrow(shared *Finder, first Options) (f *Finder, release func()) {
	if shared != nil {
		return shared.With(first), func() {}
	}
	f = NewFinder(first)
	return f, func() { _ = f.Close() } // nothing was written
}

// Options returns where the finder looks.
func (f *Finder) Options() Options { return f.options }

func (f *Finder) buildIDDirs() []string {
	if len(f.options.BuildIDDirs) == 0 {
		return []string{buildcache.Default()}
	}
	return f.options.BuildIDDirs
}

// Close releases every file. Modules must not be used afterwards.
func (f *Finder) Close() error {
	f.preparation.abandoned.Store(true)
	f.preparation.running.Wait()
	var errs []error
	for _, o := range f.files.Values() {
		if o.file != nil {
			errs = append(errs, o.file.Close())
		}
	}
	return errors.Join(errs...)
}

// Open returns the binary at a path. Its debug file is found on first use.
func (f *Finder) Open(path string) (*Module, error) {
	file, err := f.open(path)
	if err != nil {
		return nil, err
	}
	return f.module(file, path), nil
}

func (f *Finder) open(path string) (*elffile.File, error) {
	o := f.files.Get(path, func() opened {
		file, err := elffile.Open(path)
		return opened{file, err}
	})
	return o.file, o.err
}

// fetch asks the debuginfod servers, and returns a path or "".
func (f *Finder) fetch(buildID string, kind debuginfod.Kind) string {
	if f.servers == nil {
		return ""
	}
	return f.fetched.Get(fetchKey{buildID, kind}, func() string {
		path, err := f.servers.Fetch(buildID, kind)
		if failures, ok := err.(interface{ Unwrap() []error }); ok {
			for _, failure := range failures.Unwrap() {
				f.faults.Add(warn.DebuginfodFailed.New(failure))
			}
		}
		return path
	})
}

// Diagnostics lists the trouble so far that belongs to no one module, such as a
// server that did not answer.
func (f *Finder) Diagnostics() diagnostic.List { return f.faults.Sorted() }

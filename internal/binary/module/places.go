package module

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/binary/debuginfod"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/warn"
)

const systemDebugDir = "/usr/lib/debug"

// underRoots returns a recorded path under each --symfs root, and then as it is.
func (f *Finder) underRoots(path string) []string {
	var paths []string
	for _, root := range f.options.SymFS {
		paths = append(paths, filepath.Join(root, path))
	}
	return append(paths, path)
}

// near returns the places where a file that belongs to the module may be.
func (m *Module) near(name string) []string {
	home, _ := filepath.Abs(filepath.Dir(m.home))
	var dirs []string
	for _, dir := range slices.Compact([]string{home, realDir(m.home), realDir(m.Path)}) {
		for _, place := range []string{dir, filepath.Join(dir, ".debug"), filepath.Join(systemDebugDir, dir)} {
			dirs = append(dirs, m.finder.underRoots(place)...)
		}
	}
	for _, dir := range m.finder.options.DebugDirs {
		dirs = append(dirs, dir, filepath.Join(dir, home))
	}
	dirs = append(dirs, m.finder.options.SymFS...)
	for i, dir := range dirs {
		dirs[i] = filepath.Join(dir, name)
	}
	return dirs
}

// realDir is the folder that holds a file, after symbolic links.
func realDir(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	dir, _ := filepath.Abs(filepath.Dir(path))
	return dir
}

// indexed returns the paths that a build ID or a fingerprint leads to directly.
func (f *Finder) indexed(buildID, fingerprint string) []string {
	var paths []string
	for _, dir := range f.buildIDDirs() {
		paths = append(paths, buildcache.Candidates(dir, buildID, fingerprint)...)
	}
	if len(buildID) > 2 && filepath.Base(buildID) == buildID {
		for _, dir := range append(f.underRoots(systemDebugDir), f.options.DebugDirs...) {
			path := filepath.Join(dir, ".build-id", buildID[:2], buildID[2:])
			paths = append(paths, path, path+".debug")
		}
	}
	return paths
}

// debugFilesByID yields the paths that may hold a build's debug file, cheapest first.
func (f *Finder) debugFilesByID(buildID string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if buildID == "" {
			return
		}
		for path := range chain(slices.Values(f.indexed(buildID, "")), f.scanByID(buildID)) {
			if !yield(path) {
				return
			}
		}
		if path := f.fetch(buildID, debuginfod.DebugInfo); path != "" {
			yield(path)
		}
	}
}

// scanByID yields the files under the debug directories that have a build ID.
func (f *Finder) scanByID(buildID string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, dir := range f.options.DebugDirs {
			for _, path := range f.list(dir, true).byID()[idKey(buildID)] {
				if !yield(path) {
					return
				}
			}
		}
	}
}

// existing yields each of the paths that is an ELF file, once.
func (f *Finder) existing(paths iter.Seq[string]) iter.Seq[*elffile.File] {
	return func(yield func(*elffile.File) bool) {
		var seen []*elffile.File
		for path := range paths {
			file, err := f.open(path)
			if err != nil || slices.ContainsFunc(seen, func(other *elffile.File) bool { return os.SameFile(file.Info, other.Info) }) {
				continue
			}
			if seen = append(seen, file); !yield(file) {
				return
			}
		}
	}
}

func chain[T any](sequences ...iter.Seq[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, sequence := range sequences {
			for item := range sequence {
				if !yield(item) {
					return
				}
			}
		}
	}
}

type listingKey struct {
	dir  string
	deep bool
}

// A listing indexes the files of a folder, each way on first use.
type listing struct {
	byInode func() map[uint64][]string
	byID    func() map[string][]string
}

// maxListed ends the search of a folder such as "/".
const maxListed = 200_000

func (f *Finder) list(dir string, deep bool) *listing {
	return f.listings.Get(listingKey{dir, deep}, func() *listing {
		paths := f.walk(dir, deep)
		return &listing{
			byInode: sync.OnceValue(func() map[uint64][]string { return indexBy(paths, inodeAt) }),
			byID:    sync.OnceValue(func() map[string][]string { return indexBy(paths, idAt) }),
		}
	})
}

func (f *Finder) walk(dir string, deep bool) (paths []string) {
	// The separator makes the walk follow dir if it is a link.
	top, visited := filepath.Clean(dir)+string(filepath.Separator), 0
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch visited++; {
		case visited > maxListed:
			f.faults.Add(warn.TooManyFiles.New(warn.Subject(dir)))
			return filepath.SkipAll
		case err != nil:
		case !entry.IsDir():
			paths = append(paths, path)
		case !deep && path != top:
			return filepath.SkipDir
		}
		return nil
	})
	return paths
}

func indexBy[K comparable](paths []string, key func(path string) (K, bool)) map[K][]string {
	index := map[K][]string{}
	for _, path := range paths {
		if k, ok := key(path); ok {
			index[k] = append(index[k], path)
		}
	}
	return index
}

func inodeAt(path string) (uint64, bool) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, false
	}
	return statusOf(info).id.Inode, true
}

func idAt(path string) (string, bool) {
	file, err := elffile.Open(path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	return idKey(file.BuildID), file.BuildID != ""
}

// withID returns a file that has a build ID, or nil. likely are paths to try too.
func (f *Finder) withID(buildID string, likely []string) *elffile.File {
	for _, id := range spellings(buildID) {
		for file := range f.existing(chain(slices.Values(f.options.Binaries), slices.Values(likely), f.debugFilesByID(id))) {
			if sameID(buildID, file.BuildID) {
				return file
			}
		}
	}
	return nil
}

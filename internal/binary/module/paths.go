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
		for _, sub := range []string{dir, filepath.Join(dir, ".debug"), filepath.Join(systemDebugDir, dir)} {
			dirs = append(dirs, m.finder.underRoots(sub)...)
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

// existing yields, once each, the ELF files at the likely paths, and then those
// that a build ID leads to, cheapest first. The build ID may be empty.
func (f *Finder) existing(likely []string, buildID string) iter.Seq[*elffile.File] {
	return func(yield func(*elffile.File) bool) {
		var seen []*elffile.File
		stopsAt := func(path string) bool {
			file, err := f.open(path)
			if err != nil || slices.ContainsFunc(seen, file.Same) {
				return false
			}
			seen = append(seen, file)
			return !yield(file)
		}
		if slices.ContainsFunc(likely, stopsAt) || buildID == "" || slices.ContainsFunc(f.indexed(buildID, ""), stopsAt) {
			return
		}
		for _, dir := range f.options.DebugDirs {
			if slices.ContainsFunc(f.list(dir, true).byID()[idKey(buildID)], stopsAt) {
				return
			}
		}
		stopsAt(f.fetch(buildID, debuginfod.DebugInfo))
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
		visited++
		switch {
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
		for file := range f.existing(slices.Concat(f.options.Binaries, likely), id) {
			if sameID(buildID, file.BuildID) {
				return file
			}
		}
	}
	return nil
}

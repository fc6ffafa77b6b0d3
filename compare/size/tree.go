package size

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/module"
)

// trees are the two builds on disk.
type trees struct {
	roots   [2]string
	finders [2]*module.Finder
	release [2]func()
}

func newTrees(sides [2]Side) *trees {
	t := &trees{}
	for side, s := range sides {
		t.roots[side] = s.Path
		t.finders[side], t.release[side] = module.Borrow((*module.Finder)(s.Symbolizer), module.Options(s.Symbols))
	}
	return t
}

func (t *trees) close() {
	for _, release := range t.release {
		release()
	}
}

// An entry is a path on both sides.
type entry struct {
	// name is empty for the two files that the user named.
	name  string
	paths [2]string
}

// entries matches the files of two directories by their relative paths.
func (t *trees) entries() ([]entry, error) {
	var isDir [2]bool
	for side, root := range t.roots {
		info, err := os.Stat(root)
		if err != nil {
			return nil, err
		}
		isDir[side] = info.IsDir()
	}
	if isDir[base] != isDir[test] {
		return nil, fmt.Errorf("only one of %s and %s is a directory; give two files or two directories", t.roots[base], t.roots[test])
	}
	if !isDir[base] {
		return []entry{{paths: t.roots}}, nil
	}
	names := map[string]bool{}
	for _, root := range t.roots {
		if err := listFiles(root, names); err != nil {
			return nil, err
		}
	}
	var entries []entry
	for _, name := range slices.Sorted(maps.Keys(names)) {
		entries = append(entries, entry{filepath.ToSlash(name),
			[2]string{filepath.Join(t.roots[base], name), filepath.Join(t.roots[test], name)}})
	}
	return entries, nil
}

// listFiles passes over links within the tree, such as libz.so to libz.so.1,
// which would count a file twice.
func listFiles(root string, names map[string]bool) error {
	root, err := filepath.Abs(root)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		if d.Type()&fs.ModeSymlink != 0 {
			if target, err := filepath.EvalSymlinks(path); err == nil && strings.HasPrefix(target, root+string(filepath.Separator)) {
				return nil
			}
		}
		name, err := filepath.Rel(root, path)
		names[name] = true
		return err
	})
}

// findings are the measured files, and those left out.
type findings struct {
	pairs       []*pair
	missing     []Missing
	sections    [2]sectionSizes
	diagnostics diagnostic.List
}

func (f *findings) add(other *findings) {
	f.pairs, f.missing = append(f.pairs, other.pairs...), append(f.missing, other.missing...)
	f.diagnostics.Add(other.diagnostics...)
	for side := range f.sections {
		f.sections[side].add(other.sections[side])
	}
}

func (t *trees) measure(metric Metric) (*findings, error) {
	entries, err := t.entries()
	if err != nil {
		return nil, err
	}
	each := make([]findings, len(entries))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, e := range entries {
		workers.Go(func() error { return t.measureEntry(e, metric, &each[i]) })
	}
	err = workers.Wait()
	all := &findings{}
	for i := range each {
		all.add(&each[i])
	}
	for _, finder := range slices.Compact(slices.Clone(t.finders[:])) {
		all.diagnostics.Add(finder.Diagnostics()...)
	}
	return all, err
}

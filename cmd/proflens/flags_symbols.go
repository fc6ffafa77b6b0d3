package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/symbolize"
)

// symbolOptions are the flags of every command that resolves addresses.
type symbolOptions struct {
	// paths holds each side's flags, and under "" those for all sides.
	paths      map[string]*symbolize.Options
	noDemangle bool
}

// symbolFlags adds --binary, --debug-dir, --symfs, --buildid-dir and
// --no-demangle. Each side, such as "base", gets the first four with its prefix too.
func symbolFlags(cmd *cobra.Command, sides ...string) *symbolOptions {
	o := &symbolOptions{paths: map[string]*symbolize.Options{}}
	for _, side := range append([]string{""}, sides...) {
		paths := &symbolize.Options{}
		o.paths[side] = paths
		add := func(list *[]string, kind pathKind, name, usage string) {
			if side != "" {
				name, usage = side+"-"+name, fmt.Sprintf("as --%s, for the %s side alone", name, side)
			}
			cmd.Flags().Var(&pathList{list, kind}, name, usage)
		}
		add(&paths.Binaries, existingFile, "binary", "a binary that ran, or its debug file (repeatable)")
		add(&paths.DebugDirs, existingDir, "debug-dir", "search here for binaries, debug files and JIT maps (repeatable)")
		add(&paths.SymFS, existingDir, "symfs", "try the recorded paths under this root first (repeatable)")
		add(&paths.BuildIDDirs, anyDir, "buildid-dir", "the build-ID cache (repeatable) (default ~/.debug)")
	}
	cmd.Flags().BoolVar(&o.noDemangle, "no-demangle", false, "show C++ and Rust names as the linker has them")
	return o
}

// options returns the places for one side alone, or with "" those for all sides.
func (o *symbolOptions) options(side string) symbolize.Options { return *o.paths[side] }

// open makes the run's symbolizer, which the caller closes.
func (o *symbolOptions) open() *symbolize.Symbolizer { return symbolize.New(o.options("")) }

type pathKind uint8

const (
	existingFile pathKind = iota
	existingDir
	anyDir
	anyFile
)

// A pathList is a flag that repeats. It refuses a mistyped path, which would
// otherwise only show as missing names.
type pathList struct {
	paths *[]string
	kind  pathKind
}

func (l *pathList) String() string { return "" }

func (l *pathList) GetSlice() []string { return *l.paths }

func (l *pathList) Type() string {
	if l.kind == existingFile || l.kind == anyFile {
		return "FILE"
	}
	return "DIR"
}

func (l *pathList) Set(path string) error {
	switch info, err := os.Stat(path); {
	case l.kind == anyDir, l.kind == anyFile:
	case err != nil:
		return err
	case info.IsDir() && l.kind == existingFile:
		return fmt.Errorf("%s is a directory; --debug-dir takes one", path)
	case !info.IsDir() && l.kind == existingDir:
		return fmt.Errorf("%s is not a directory; --binary takes a file", path)
	}
	*l.paths = append(*l.paths, path)
	return nil
}

// namingFlag adds --binary to a command that needs binaries only for the names that .gcda files lack.
func namingFlag(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringArray("binary", nil, "the instrumented `BINARY`, which names the functions of .gcda files (repeatable)")
}

package countfile_test

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/instrumented/countfile"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile/merge"
)

var (
	llvmPrefix = flag.String("llvm", "", "what to put before clang++ and llvm-profdata, to try another release")
	gccPrefix  = flag.String("gcc", "", "what to put before g++ and gcov-dump")
	rustc      = flag.String("rustc", "rustc", "the Rust compiler")
)

// inCopyOfProgram changes to a directory with the sources of testdata, whose
// first argument chooses the field's work or the benchmark's, and second how much.
func inCopyOfProgram(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
}

// run runs a command line in which VARIABLE=VALUE may come first. Anything on its standard error fails the test.
func run(t *testing.T, line ...string) string {
	t.Helper()
	out := testenv.Run(t, ".", "sh", "-c", strings.Join(line, " ")+" 2>stderr || { cat stderr; false; }")
	if warnings := content(t, "stderr"); warnings != "" {
		t.Errorf("%s warns:\n%s", line, warnings)
	}
	return out
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func open(t *testing.T, path string, binaries ...string) countfile.File {
	t.Helper()
	f, err := countfile.Open(path)
	if err == nil {
		err = f.Name(path, binaries)
	}
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return f
}

// mergeInto gives each input the weight 1, and returns the absolute path of the result.
func mergeInto(t *testing.T, path string, options merge.Options, paths ...string) string {
	t.Helper()
	var inputs []merge.Input
	for _, path := range paths {
		inputs = append(inputs, merge.Input{Path: path, Weight: 1})
	}
	result, err := merge.Merge(inputs, options)
	if err == nil {
		err = countfile.Save(path, result.Write)
	}
	if err != nil {
		t.Fatal(err)
	}
	path, _ = filepath.Abs(path)
	return path
}

func sameRecords(t *testing.T, what string, got, want *instrumented.Profile) {
	t.Helper()
	records := func(p *instrumented.Profile) map[instrumented.Key]string {
		all := map[instrumented.Key]string{}
		for _, f := range p.Functions {
			all[p.Key(f)] = string(f.AppendContent(nil))
		}
		return all
	}
	if a, b := records(got), records(want); len(a) == 0 || !maps.Equal(a, b) || got.Kind != want.Kind {
		t.Errorf("%s: got the %s records %#v, want the %s records %#v", what, got.Kind, a, want.Kind, b)
	}
}

// largest is the largest count of the functions with part in their name.
func largest(p *instrumented.Profile, part string) (count uint64) {
	for _, f := range p.Functions {
		if strings.Contains(f.Name, part) {
			count = max(count, f.Largest())
		}
	}
	return count
}

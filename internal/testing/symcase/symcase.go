// Package symcase builds, for tests, recordings in which the hottest function is
// known by construction and a symbolizer is likely to get it wrong.
package symcase

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/testing/testenv"
)

//go:embed testdata
var sources embed.FS

// A Case is one kind of fault, or a harmless thing that resembles one.
type Case struct {
	Name string
	// Script writes perf.data, with the files of testdata and the functions of prelude.sh.
	Script string
	// Truth is the hottest function, or "" if no name can be trusted.
	Truth string
	// Inferred is set if the truth cannot be proven.
	Inferred bool
	// Warning is part of what the user must be told.
	Warning string
	// Line is the hottest source line, where that is at stake.
	Line int
	// Hints are what the user would pass, relative to the case's folder.
	Hints module.Options
}

// A Recording is a case that has been built.
type Recording struct {
	// Dir holds the programs. It is also HOME, with perf's cache in .debug.
	Dir string
	// Data is the path of perf.data.
	Data string
	// Options are the case's hints and its build-ID cache.
	Options module.Options
}

// Named returns one of All.
func Named(t testing.TB, name string) Case {
	t.Helper()
	all := All()
	i := slices.IndexFunc(all, func(c Case) bool { return c.Name == name })
	if i < 0 {
		t.Fatalf("no case %q", name)
	}
	return all[i]
}

// unsupported is the status with which a script says that this machine cannot run it.
const unsupported = 77

// Record builds the case's programs and records them with perf.
func (c Case) Record(t testing.TB) Recording {
	t.Helper()
	dir := Build(t, c.Script)
	within := func(paths []string) (joined []string) {
		for _, path := range paths {
			joined = append(joined, filepath.Join(dir, path))
		}
		return joined
	}
	return Recording{dir, filepath.Join(dir, "perf.data"), module.Options{
		Binaries:    within(c.Hints.Binaries),
		DebugDirs:   within(c.Hints.DebugDirs),
		SymFS:       within(c.Hints.SymFS),
		BuildIDDirs: within([]string{".debug"}),
	}}
}

// Build runs a script like a Case's in a new folder, and returns that.
func Build(t testing.TB, script string) string {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the programs are for Linux on x86-64")
	}
	for _, tool := range []string{"gcc", "perf", "objcopy", "mold", "eu-strip", "xz"} {
		testenv.Tool(t, tool)
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	files, subErr := fs.Sub(sources, "testdata")
	if err = errors.Join(err, subErr, os.CopyFS(dir, files)); err != nil {
		t.Fatal(err)
	}
	llvm := filepath.Dir(testenv.Tool(t, "ld.lld"))
	goCache := strings.TrimSpace(goCacheFor(t, script))
	cmd := exec.CommandContext(t.Context(), "bash", "-c", ". ./prelude.sh\n"+script)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "HOME="+dir, "PWD="+dir, "DEBUGINFOD_URLS=", "GOCACHE="+goCache, "PATH="+llvm+":"+os.Getenv("PATH"))
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState != nil && cmd.ProcessState.ExitCode() == unsupported {
		t.Skipf("this machine cannot run the case: %s", output)
	}
	if err != nil {
		t.Fatalf("%s\n%v\n%s", script, err, output)
	}
	return dir
}

// goCacheFor returns Go's build cache, which would otherwise move with HOME.
func goCacheFor(t testing.TB, script string) string {
	if !strings.Contains(script, "go build") {
		return ""
	}
	return testenv.Run(t, "", "go", "env", "GOCACHE")
}

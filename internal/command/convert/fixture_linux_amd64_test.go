package convert_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/internal/command/convert"
	"github.com/proflens/proflens/internal/record"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/symbolize"
)

// A bench is a folder in which testdata/program.c is built and recorded.
type bench struct {
	*testing.T
	dir string
}

func newBench(t *testing.T) bench {
	t.Parallel()
	b := bench{t, t.TempDir()}
	testenv.WriteFile(t, b.dir, "program.c", b.read("testdata/program.c"))
	return b
}

func (b bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b bench) read(path string) string {
	b.Helper()
	text, err := os.ReadFile(path)
	b.check(err)
	return string(text)
}

func (b bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b bench) run(tool string, args ...string) string {
	b.Helper()
	return testenv.Run(b, b.dir, tool, args...)
}

// runBoth returns a tool's standard output and error together.
func (b bench) runBoth(tool string, args ...string) string {
	b.Helper()
	return b.run("sh", append([]string{"-c", `HOME=$PWD "$@" 2>&1`, "sh", testenv.Tool(b, tool)}, args...)...)
}

func (b bench) clang(name string, flags ...string) {
	b.Helper()
	usual := []string{"-O2", "-gline-tables-only", "-fdebug-info-for-profiling", "-Wl,--build-id", "program.c", "-o", name}
	b.run("clang", append(usual, flags...)...)
}

// record runs a command of the folder, and returns the name of its recording.
func (b bench) record(options record.Options, command ...string) string {
	b.Helper()
	name := strings.Join(command, "-") + ".data"
	options.Command, options.Dir = append([]string{b.path(command[0])}, command[1:]...), b.dir
	options.Output, options.NoCache = b.path(name), true
	result, err := record.Run(b.Context(), options)
	b.check(err)
	if result.ExitStatus != 0 {
		b.Fatalf("%s: exit status %d", command, result.ExitStatus)
	}
	return name
}

// recordBranches tries again on a busy machine, where the budget buys few samples.
func (b bench) recordBranches(command ...string) (name string) {
	b.Helper()
	for range 5 {
		name = b.record(record.Options{Branches: true, BranchSource: "software", Overhead: 0.5}, command...)
		if _, counts := b.load(name); counts != nil && counts.Samples() >= 40 {
			break
		}
	}
	return name
}

func (b bench) symbolizer() *symbolize.Symbolizer {
	symbolizer := symbolize.New(symbolize.Options{BuildIDDirs: []string{b.path("no-cache")}})
	b.Cleanup(func() { symbolizer.Close() })
	return symbolizer
}

func (b bench) try(to convert.Target, binary string, recordings ...string) (*convert.Result, error) {
	options := convert.Options{To: to, Binary: b.path(binary), Reader: proflens.Reader{Symbolizer: b.symbolizer()}}
	for _, name := range recordings {
		options.Recordings = append(options.Recordings, b.path(name))
	}
	return convert.Run(options)
}

// convert also leaves the profile in a file named after the format.
func (b bench) convert(to convert.Target, binary string, recordings ...string) *convert.Result {
	b.Helper()
	result, err := b.try(to, binary, recordings...)
	b.check(err)
	testenv.WriteFile(b, b.dir, string(to), string(result.Profile))
	for _, account := range []lbr.Account{result.Samples, result.Branches, result.Ranges} {
		checkBalance(b.T, account)
	}
	return result
}

func (b bench) refuses(to convert.Target, binary, recording string, wants ...string) {
	b.Helper()
	_, err := b.try(to, binary, recording)
	if err == nil {
		b.Fatalf("--to %s --binary %s succeeded", to, binary)
	}
	b.contains(err.Error(), wants...)
}

func (b bench) contains(text string, wants ...string) {
	b.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			b.Errorf("no %q in:\n%s", want, text)
		}
	}
}

// lineOf returns the number of the line of program.c that holds text.
func (b bench) lineOf(text string) int {
	before, _, _ := strings.Cut(b.read(b.path("program.c")), text)
	return 1 + strings.Count(before, "\n")
}

package armvm_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/testing/armvm"
	"github.com/proflens/proflens/internal/testing/armvm/protocol"
	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/internal/testing/testenv"
)

const nobody = 65534

// A guest is a test's view of the machine. root is the host's copy of its files.
type guest struct {
	*testing.T
	machine *armvm.Machine
	root    string
	user    uint32
}

func TestEmulatedMachine(t *testing.T) {
	root, sources := t.TempDir(), filepath.Join(fixture.Root(), "internal/testing/armvm/testdata")
	testenv.Run(t, root, "mkdir", "bin", "work")
	testenv.Run(t, root, "aarch64-linux-gnu-gcc", "-O2", "-g", "-static", "-pthread", "-fno-optimize-sibling-calls",
		"-Wl,--emit-relocs,--build-id", "-o", "work/subject", filepath.Join(sources, "subject.c"))
	armvm.Go(t, "build", "-ldflags=-w", "-o", filepath.Join(root, "bin"), "./cmd/proflens", sources+"/watch", sources+"/app")
	machine := armvm.Boot(t, root)
	for _, c := range []struct {
		name string
		test func(guest)
	}{
		{"Branches", branches}, {"BranchesOfGo", branchesOfGo}, {"BranchesDoNoHarm", branchesDoNoHarm},
		{"HardwareEvents", hardwareEvents}, {"WholeMachine", wholeMachine}, {"Unprivileged", unprivileged},
		{"Counters", counters}, {"Multiplexing", multiplexing}, {"PeakMemory", peakMemory}, {"Watch", watching},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(guest{T: t, machine: machine, root: root}) })
	}
}

func (g guest) check(err error) {
	g.Helper()
	if err != nil {
		g.Fatal(err)
	}
}

// try splits a command at its spaces, and adds any more arguments.
func (g guest) try(status int, command string, more ...string) protocol.Reply {
	g.Helper()
	args := slices.Concat(strings.Fields(command), more)
	args[0] = "/bin/" + args[0]
	return g.machine.Ask(g.T, protocol.Request{Args: args, User: g.user}, status)
}

// A result has the keys that these tests read, of several commands.
type result struct {
	Event  string
	Events []struct {
		Name    string
		Samples float64
	}
	Rows []struct {
		Name, DSO string
		Share     float64
		From      struct{ Name string }
	}
	Samples     json.RawMessage
	Software    json.RawMessage
	Runs        []struct{ Scaled []string }
	Diagnostics diagnostic.List
	printed     string
}

func (g guest) ask(command string, more ...string) (r result) {
	g.Helper()
	g.check(json.Unmarshal(g.try(0, "proflens "+command+" --format json", more...).Output, &r))
	return r
}

func (g guest) record(arguments string) (r result) {
	g.Helper()
	r.printed = string(g.try(0, "proflens record -N --summary summary.json "+arguments).Output)
	g.check(json.Unmarshal(g.machine.ReadFile(g.T, "summary.json"), &r))
	return r
}

// fetch copies a file of the machine's working folder to the host's.
func (g guest) fetch(name string) {
	g.Helper()
	g.check(os.WriteFile(filepath.Join(g.root, "work", name), g.machine.ReadFile(g.T, name), 0o644))
}

func (g guest) onHost(tool string, args ...string) string {
	g.Helper()
	return testenv.Run(g.T, filepath.Join(g.root, "work"), tool, args...)
}

func (r result) share(function string) (share float64) {
	for _, row := range r.Rows {
		if row.Name == function || strings.HasPrefix(row.From.Name, function+"+") {
			share += row.Share
		}
	}
	return share
}

func (g guest) near(what string, got, want, tolerance float64) {
	g.Helper()
	g.Logf("%s: %.4g", what, got)
	if !(got >= want*(1-tolerance) && got <= want*(1+tolerance)) {
		g.Errorf("%s is %g, want %g", what, got, want)
	}
}

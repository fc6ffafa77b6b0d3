package armvm_test

import (
	"bytes"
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

const (
	nobody    = 65534
	libraries = "/usr/aarch64-linux-gnu/lib/"
)

// A guest is a test's view of the machine. root is the host's copy of its files, and proflens the host's program.
type guest struct {
	*testing.T
	machine        *armvm.Machine
	root, proflens string
	// user and capabilities are those of its commands.
	user         uint32
	capabilities []uintptr
}

func source(name string) string {
	return filepath.Join(fixture.Root(), "internal/testing/armvm/testdata", name)
}

func TestEmulatedMachine(t *testing.T) {
	root := t.TempDir()
	testenv.Run(t, root, "mkdir", "bin", "lib", "work")
	for name, flag := range map[string]string{"subject": "-static", "dynamic": "-Wl,--emit-relocs"} {
		testenv.Run(t, root, "aarch64-linux-gnu-gcc", "-O2", "-g", "-pthread", "-fno-optimize-sibling-calls", "-fno-ipa-icf",
			"-fomit-frame-pointer", "-Wl,--build-id", flag, "-o", "work/"+name, source("subject.c"))
	}
	testenv.Run(t, root, "cp", libraries+"ld-linux-aarch64.so.1", libraries+"libc.so.6", "lib")
	armvm.Go(t, "build", "-ldflags=-w", "-o", filepath.Join(root, "bin"), "./cmd/proflens", source("watch"), source("app"))
	g := guest{T: t, root: root, proflens: testenv.Proflens(t), machine: armvm.Boot(t, root)}
	for _, c := range []struct {
		name string
		test func(guest)
	}{
		{"Branches", branches}, {"BranchesOfGo", branchesOfGo}, {"BranchesDoNoHarm", branchesDoNoHarm},
		{"HardwareEvents", hardwareEvents}, {"Groups", groups}, {"Unwinding", unwinding}, {"WholeMachine", wholeMachine},
		{"Unprivileged", unprivileged}, {"Capabilities", capabilities},
		{"Counters", counters}, {"Multiplexing", multiplexing}, {"PeakMemory", peakMemory}, {"Watch", watching},
	} {
		g.run(c.name, c.test)
	}
}

func (g guest) run(name string, test func(guest)) {
	g.Run(name, func(t *testing.T) {
		own := g
		own.T = t
		test(own)
	})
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
	return g.machine.Ask(g.T, protocol.Request{Args: args, User: g.user, Capabilities: g.capabilities}, status)
}

// refuses expects proflens to fail with a message.
func (g guest) refuses(command, message string) {
	g.Helper()
	if reply := g.try(2, "proflens "+command); !strings.Contains(string(reply.Errors), message) {
		g.Errorf("%s: got %s, want %q", command, reply.Errors, message)
	}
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
	Samples        json.RawMessage
	CompleteStacks float64         `json:"complete_stacks"`
	BrokenStacks   json.RawMessage `json:"broken_stacks"`
	Software       json.RawMessage
	Runs           []struct{ Scaled []string }
	Diagnostics    diagnostic.List
	printed        string
}

func (g guest) ask(command string, more ...string) (r result) {
	g.Helper()
	g.check(json.Unmarshal(g.try(0, "proflens "+command+" --format json", more...).Output, &r))
	return r
}

func (g guest) record(arguments string) (r result) {
	g.Helper()
	reply := g.try(0, "proflens record -N --format json "+arguments)
	r.printed = string(reply.Output)
	g.check(json.Unmarshal(reply.Errors[max(bytes.Index(reply.Errors, []byte("{\n")), 0):], &r))
	return r
}

// analyze runs proflens on the machine's perf.data, but on the host, which is a hundred times as fast.
func (g guest) analyze(command string) string {
	g.Helper()
	g.check(os.WriteFile(filepath.Join(g.root, "work", "perf.data"), g.machine.ReadFile(g.T, "perf.data"), 0o644))
	return g.onHost(g.proflens, append(strings.Fields(command), "perf.data", "--symfs", g.root)...)
}

func (g guest) top(flags string) (r result) {
	g.Helper()
	g.check(json.Unmarshal([]byte(g.analyze("top -n 0 --format json "+flags)), &r))
	return r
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

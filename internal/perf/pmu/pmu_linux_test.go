package pmu_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/testing/pmutest"
	"github.com/proflens/proflens/internal/testing/testenv"
)

func TestEventsAreEncodedAsPerfEncodesThem(t *testing.T) {
	machine := pmutest.Intel(t, 0x8c)
	for _, name := range []string{
		"cycles:u", "instructions:k", "branch-misses:upp", "ref-cycles:uk", "cs:I", "faults", "task-clock:uD", "cycles:G",
		"LLC-load-misses", "L1-dcache-stores:u", "iTLB-loads", "branch-load-misses", "node-prefetches",
		"r20c4:uppp", "cpu/event=0xc4,umask=0x20/up", "cpu/event=0x3c,inv,cmask=2/", "cpu/config=0x1234/k", "br_inst_retired.near_taken:u",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			events, err := machine.Parse(name)
			if err != nil {
				t.Fatal(err)
			}
			got, want := events[0].Attr, pmutest.PerfAttr(t, machine, "-e", name)
			// perf's choice of guests varies with its version.
			const compared = pmutest.ModifierBits &^ unix.PerfBitExcludeGuest
			if got.Type != want.Type || got.Config != want.Config || got.Bits&compared != want.Bits&compared {
				t.Errorf("got %+v\nperf %+v", got, want)
			}
		})
	}
}

func TestTakenBranchEventsAreInPerfsTables(t *testing.T) {
	for _, model := range []int{0x1a, 0x2c, 0x2a, 0x3f, 0x4f, 0x5e, 0x5c, 0x7a, 0x6a, 0x8f} {
		t.Run(fmt.Sprintf("%#x", model), func(t *testing.T) {
			t.Parallel()
			machine := pmutest.Intel(t, model)
			events, taken := machine.BranchEvents()
			if !taken || len(events) != 1 {
				t.Fatalf("got %+v", events)
			}
			if want := pmutest.PerfAttr(t, machine, "-e", events[0].Name); events[0].Attr.Config != want.Config {
				t.Errorf("%s is %#x, but %#x to perf", events[0].Name, events[0].Attr.Config, want.Config)
			}
		})
	}
}

func describe(events []pmu.Event) string {
	var lines []string
	for _, e := range events {
		lines = append(lines, fmt.Sprintf("%s %d:%#x %v", e.Name, e.Attr.Type, e.Attr.Config, e.CPUs))
	}
	return strings.Join(lines, "; ")
}

func TestBranchEventOfEachKindOfCPU(t *testing.T) {
	for _, c := range []struct {
		machine pmu.Machine
		want    string
		taken   bool
	}{
		{pmutest.Hybrid(t, 0x97),
			"cpu_atom/br_inst_retired.near_taken/ 10:0xc0c4 [2 3]; cpu_core/br_inst_retired.near_taken/ 4:0x20c4 [0 1]", true},
		{pmutest.Hybrid(t, 0xcc),
			"cpu_atom/br_inst_retired.near_taken/ 10:0xfbc4 [2 3]; cpu_core/br_inst_retired.near_taken/ 4:0xfbc4 [0 1]", true},
		{pmutest.Intel(t, 0xdd), "cpu/br_inst_retired.near_taken/ 4:0xfbc4 []", true},
		{pmutest.Hybrid(t, 0xfe), "cpu_atom/cycles/ 0:0xa00000000 [2 3]; cpu_core/cycles/ 0:0x400000000 [0 1]", false},
		{pmutest.Intel(t, 0xfe), "cycles 0:0x0 []", false},
		{pmutest.AMD(t, false), "cpu/ex_ret_brn_tkn/ 4:0xc4 []", true},
		{pmutest.AMD(t, true), "cpu/branch-brs/ 4:0xc4 []", true},
		{pmutest.Arm(t), "armv8_pmuv3_0/br_retired/ 8:0x21 [0 1 2 3]", true},
	} {
		if events, taken := c.machine.BranchEvents(); describe(events) != c.want || taken != c.taken {
			t.Errorf("got %s (%v), want %s", describe(events), taken, c.want)
		}
	}
}

func TestLists(t *testing.T) {
	for _, c := range []struct {
		machine    pmu.Machine
		list, want string
	}{
		{pmutest.AMD(t, false), "cs,cpu/event=0x1c4,umask=1,name=mine/u, r1", "cs 1:0x3 []; mine 4:0x1000001c4 []; r1 4:0x1 []"},
		{pmutest.Hybrid(t, 0x97), "r1:u,cs,cpu_atom/instructions/",
			"cpu_atom/r1/u 10:0x1 [2 3]; cpu_core/r1/u 4:0x1 [0 1]; cs 1:0x3 []; cpu_atom/instructions/ 0:0xa00000001 [2 3]"},
		{pmutest.Hybrid(t, 0x97), "br_inst_retired.near_taken:u",
			"cpu_atom/br_inst_retired.near_taken/u 10:0xc0c4 [2 3]; cpu_core/br_inst_retired.near_taken/u 4:0x20c4 [0 1]"},
		{pmutest.Hybrid(t, 0x97), "cycles/period=5/u",
			"cpu_atom/cycles,period=5/u 0:0xa00000000 [2 3]; cpu_core/cycles,period=5/u 0:0x400000000 [0 1]"},
	} {
		parsed, err := c.machine.Parse(c.list)
		var events []pmu.Event
		for _, event := range parsed {
			events = append(events, c.machine.OnEachCore(event)...)
		}
		if err != nil || describe(events) != c.want {
			t.Errorf("%s: got %s, %v\nwant %s", c.list, describe(events), err, c.want)
		}
	}
}

func TestAGroupsModifiersGoToEachMember(t *testing.T) {
	events, err := pmutest.Intel(t, 0x8c).Parse("cs,{cycles, cpu/event=1,umask=2/,faults:k}:uD,{r1}")
	var got []string
	for _, event := range events {
		got = append(got, fmt.Sprint(event.Group, " ", event.Name))
	}
	if want := []string{"0 cs", "1 cycles:uD", "1 cpu/event=1,umask=2/u", "1 faults:ku", "2 r1"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBadEventsSayWhatIsWrong(t *testing.T) {
	machine := pmutest.Intel(t, 0x8c)
	for list, want := range map[string]string{
		"cylces": "unknown name", "cycles,": "unknown name", "cycles:x": "unknown modifier", "cycles:pppp": "highest precision",
		"{cycles,cs": "groups", "{cs,{cs}}": "groups", "{}": "unknown name", "{cs}u": "groups",
		"{cs}:x": "unknown modifier", "gpu/event=1/": "no PMU named", "cpu/event=0x100/": "does not fit", "cpu/evnt=1/": "unknown term",
		"cpu/event=x/": "needs a number", "cpu/event=1": "two slashes", "sched:sched_switch": "tracepoints",
	} {
		if _, err := machine.Parse(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", list, err, want)
		}
	}
	if _, err := pmu.ParseBranchFilter("any,user"); err == nil {
		t.Error("an unknown branch filter passed")
	}
}

func TestOpenCountsAndExplainsAMissingProcess(t *testing.T) {
	events, err := pmu.Host.Parse("task-clock")
	if err != nil {
		t.Fatal(err)
	}
	fd, err := events[0].Open(0, -1)
	if errors.Is(err, pmu.ErrForbidden) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	counter := os.NewFile(uintptr(fd), "counter")
	defer counter.Close()
	reading := make([]byte, 8)
	if _, err := counter.Read(reading); err != nil || slices.Max(reading) == 0 {
		t.Errorf("read %v, %v", reading, err)
	}

	child := exec.Command(testenv.Tool(t, "true"))
	if err := child.Run(); err != nil {
		t.Fatal(err)
	}
	if _, err := events[0].Open(child.Process.Pid, -1); !errors.Is(err, unix.ESRCH) || !strings.Contains(err.Error(), "no process") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	machine := pmutest.Hybrid(f, 0x97)
	f.Add("cycles:u,cpu_core/event=0xc4,umask=0x20,name='x'/pp,LLC-load-misses,{r20c4,cs}:u")
	f.Fuzz(func(t *testing.T, list string) {
		events, err := machine.Parse(list)
		if (err == nil) == (len(events) == 0) {
			t.Errorf("got %v and %v", events, err)
		}
		for _, event := range events {
			machine.OnEachCore(event)
		}
	})
}

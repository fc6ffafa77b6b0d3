package armvm_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/testing/armvm/protocol"
)

// A round of the subject's loops is about this many instructions. The emulated CPU takes a cycle for each.
const perRound = 12*16 + 8

func hardwareEvents(g guest) {
	if r := g.record("-F 20000 -g ./subject loops 100000"); r.Event != "cycles" {
		g.Errorf("by default: %+v", r)
	}
	top := g.top("")
	g.near("thrice over once, in cycles", top.share("thrice")/top.share("once"), 3, 0.3)

	r := g.record("-e instructions:u,cycles:u,r11:u,armv8_pmuv3/inst_retired/u -c 100003 ./subject loops 100000")
	for _, event := range r.Events {
		g.near(event.Name, event.Samples*100003, 100000*perRound, 0.1)
	}
	if len(r.Events) != 4 {
		g.Errorf("got %+v", r)
	}
	g.refuses("record --branch-source hardware ./subject loops 1", "branch records")
}

// copies returns events that all count instructions. The PMU has six counters for them.
func copies(first, count int) string {
	var events []string
	for i := range count {
		events = append(events, fmt.Sprintf("armv8_pmuv3/event=8,name=copy%d/u", first+i))
	}
	return strings.Join(events, ",")
}

func groups(g guest) {
	r := g.record("-e {cycles,instructions}:u -c 100003 ./subject loops 100000")
	if len(r.Events) != 2 {
		g.Errorf("got %+v", r)
	}
	for _, event := range r.Events {
		g.near(event.Name, event.Samples*100003, 100000*perRound, 0.03)
	}
	g.refuses("record -e {"+copies(0, 7)+"} ./subject loops 1", "split the group")
	g.refuses("bench --counters {"+copies(0, 7)+"} ./subject", "split the group")
}

func wholeMachine(g guest) {
	g.record("-a -F 10000 -g ./subject kernel 5000")
	top := g.ask("top perf.data")
	if row := top.Rows[0]; !strings.Contains(row.Name, "clear_user") || !strings.Contains(row.DSO, "kernel") {
		g.Errorf("reading zeros spends its time in %+v; %v", top.Rows[:3], top.Diagnostics)
	}
}

func (g guest) setParanoid(level int) {
	g.Helper()
	g.machine.Ask(g.T, protocol.Request{File: "/proc/sys/kernel/perf_event_paranoid", Content: []byte(strconv.Itoa(level))}, 0)
}

// A refusal must advise the highest level at which the command works.
func unprivileged(g guest) {
	g.user = nobody
	for _, c := range []struct {
		level        int
		flags, event string
	}{
		{-1, "-a -e cycles:u", "cycles:u"}, {0, "-a -e cycles:u", "cycles:u"}, {1, "", "cycles"}, {2, "", "cycles:u"},
		{3, "", "task-clock:u"}, // Debian's level forbids all events, which leaves the software sampler
	} {
		g.setParanoid(c.level)
		if r := g.record(c.flags + " ./subject loops 100000"); r.Event != c.event || g.top("").share("thrice") < 0.3 {
			g.Errorf("at level %d, want %s: %+v and %+v", c.level, c.event, r, g.top(""))
		}
		for highest, flags := range []string{"-a", "-e cycles:k", "-e instructions"} {
			if highest < c.level {
				g.refuses("record "+flags+" ./subject loops 1", fmt.Sprintf("perf_event_paranoid=%d'", highest))
			}
		}
	}
}

func capabilities(g guest) {
	const wholeMachine = "-a -e cycles:u ./subject loops 1"
	g.user = nobody
	g.setParanoid(2)
	g.refuses("record "+wholeMachine, "grant CAP_PERFMON")
	g.capabilities = []uintptr{unix.CAP_PERFMON}
	g.record(wholeMachine)
	g.setParanoid(3)
	g.refuses("record "+wholeMachine, "grant CAP_SYS_ADMIN")
	g.capabilities = []uintptr{unix.CAP_SYS_ADMIN}
	g.record(wholeMachine)
}

// bench returns the mean of each metric.
func (g guest) bench(flags, command string) (map[string]float64, result) {
	g.Helper()
	r, means := g.ask("bench --runs 2 --warmup-time 0s "+flags, command), map[string]float64{}
	var samples []struct {
		Metric string
		Mean   float64
	}
	g.check(json.Unmarshal(r.Samples, &samples))
	for _, sample := range samples {
		means[sample.Metric] = sample.Mean
	}
	g.Log(means, r.Diagnostics)
	return means, r
}

func counters(g guest) {
	means, _ := g.bench("", "./subject loops 100000")
	g.near("the default set's instructions", means["instructions"], 100000*perRound, 0.2)
	means, _ = g.bench("--counters instructions:u,cycles:u --counters r8:u", "./subject loops 100000")
	for _, event := range []string{"instructions:u", "cycles:u", "r8:u"} {
		g.near(event, means[event], 100000*perRound, 0.03)
	}
}

func multiplexing(g guest) {
	means, r := g.bench("--counters {"+copies(0, 3)+"},"+copies(3, 9), "./subject loops 600000")
	for i := range 12 {
		g.near(fmt.Sprint("copy", i), means[fmt.Sprint("copy", i)], 600000*perRound, 0.12)
	}
	// Only events that ran at the same times give the same estimate.
	if means["copy0"] != means["copy2"] || means["copy3"] == means["copy5"] {
		g.Errorf("the first three are a group: %v", means)
	}
	if len(r.Runs[0].Scaled) < 12 {
		g.Errorf("only these are marked as scaled: %v", r.Runs[0].Scaled)
	}
}

func peakMemory(g guest) {
	// A kernel's lazy count can give one page for this.
	if means, _ := g.bench("", "./subject loops 1"); means["max_rss"] < 200<<10 {
		g.Errorf("the smallest program: %v", means)
	}
	// One is smaller than proflens, and one larger.
	for _, megabytes := range []int{4, 64} {
		means, _ := g.bench("", fmt.Sprint("./subject memory ", megabytes))
		g.near("max_rss", means["max_rss"], (float64(megabytes)+0.6)*(1<<20), 0.15)
	}
}

func watching(g guest) {
	if got := string(g.try(0, "watch /work/subject loops 5 absent").Output); !strings.HasSuffix(got, "[once thrice] true\n") {
		g.Errorf("got %q", got)
	}
}

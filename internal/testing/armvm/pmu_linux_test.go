package armvm_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/testing/armvm/protocol"
)

// A round of the subject's loops is about this many instructions. The emulated CPU takes a cycle for each.
const perRound = 3*80 + 8

func hardwareEvents(g guest) {
	if r := g.record("-F 20000 -g ./subject loops 100000"); r.Event != "cycles" {
		g.Errorf("by default: %+v", r)
	}
	top := g.ask("top perf.data")
	g.near("thrice over once, in cycles", top.share("thrice")/top.share("once"), 3, 0.3)

	r := g.record("-e instructions:u,cycles:u,r11:u,armv8_pmuv3/inst_retired/u -c 100003 ./subject loops 100000")
	for _, event := range r.Events {
		g.near(event.Name, event.Samples*100003, 100000*perRound, 0.1)
	}
	if len(r.Events) != 4 {
		g.Errorf("got %+v", r)
	}
	if reply := g.try(2, "proflens record --branch-source hardware ./subject loops 1"); !strings.Contains(string(reply.Errors), "branch") {
		g.Errorf("without branch records: %s", reply.Errors)
	}
}

func wholeMachine(g guest) {
	g.record("-a -F 10000 -g ./subject kernel 5000")
	top := g.ask("top perf.data")
	if row := top.Rows[0]; !strings.Contains(row.Name, "clear_user") || !strings.Contains(row.DSO, "kernel") {
		g.Errorf("reading zeros spends its time in %+v; %v", top.Rows[:3], top.Diagnostics)
	}
}

func unprivileged(g guest) {
	g.user = nobody
	for _, level := range []int{-1, 0, 1, 2, 3} {
		g.machine.Ask(g.T, protocol.Request{File: "/proc/sys/kernel/perf_event_paranoid", Content: []byte(strconv.Itoa(level))}, 0)
		record := fmt.Sprintf("proflens record -N -o level%d.data --format json ", level)
		// Debian's level 3 forbids all events, which leaves the software sampler.
		want := map[int]string{-1: "cycles", 0: "cycles", 1: "cycles", 2: "cycles:u", 3: "task-clock:u"}[level]
		reply := g.try(0, record+"./subject loops 50000")
		if !strings.Contains(string(reply.Errors), fmt.Sprintf(`"event": %q`, want)) {
			g.Errorf("at level %d, want %s: %s", level, want, reply.Errors)
		}
		if top := g.ask(fmt.Sprintf("top level%d.data", level)); top.share("thrice") < 0.3 {
			g.Errorf("at level %d: %+v", level, top)
		}
		if level <= 0 {
			g.try(0, record+"-a ./subject loops 1")
		} else if reply := g.try(2, record+"-a ./subject loops 1"); !strings.Contains(string(reply.Errors), "perf_event_paranoid=") {
			g.Errorf("-a at level %d: %s", level, reply.Errors)
		}
	}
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

// The PMU has six counters, and one for cycles.
func multiplexing(g guest) {
	var events []string
	for i := range 12 {
		events = append(events, fmt.Sprintf("armv8_pmuv3/event=8,name=copy%d/u", i))
	}
	means, r := g.bench("--counters "+strings.Join(events, ","), "./subject loops 600000")
	for i := range events {
		g.near(events[i], means[fmt.Sprint("copy", i)], 600000*perRound, 0.12)
	}
	if len(r.Runs[0].Scaled) < len(events) {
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

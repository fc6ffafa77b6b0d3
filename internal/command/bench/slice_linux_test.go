package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/perf/proc"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// burnSource uses argv[1] milliseconds of CPU time in each of argv[2] threads, and prints when it began and ended.
const burnSource = `#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
static double ms(clockid_t clock) { struct timespec t; clock_gettime(clock, &t); return t.tv_sec * 1e3 + t.tv_nsec / 1e6; }
static void *burn(void *length) { while (ms(CLOCK_THREAD_CPUTIME_ID) < atoi(length)); return 0; }
int main(int argc, char **argv) {
	pthread_t threads[8];
	double begun = ms(CLOCK_MONOTONIC);
	for (int i = 0; i < atoi(argv[2]); i++) pthread_create(&threads[i], 0, burn, argv[1]);
	for (int i = 0; i < atoi(argv[2]); i++) pthread_join(threads[i], 0);
	printf("%f %f\n", begun, ms(CLOCK_MONOTONIC));
}
`

func buildBurn(t *testing.T) string {
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "burn.c", burnSource)
	testenv.Run(t, dir, "gcc", "-pthread", "-o", "burn", "burn.c")
	return filepath.Join(dir, "burn")
}

func codes(result *Result) []string {
	var all []string
	for _, d := range result.Diagnostics {
		all = append(all, d.Code)
	}
	return all
}

func TestSlicesCountThreadsAndChildrenOfEachCommandApart(t *testing.T) {
	burn := buildBurn(t)
	var labels []string
	var spans [][2]float64
	options := Options{Slice: DefaultSlice, Counters: []string{"task-clock"}, Output: func(label string, stdout io.Reader, _ string) {
		var span [2]float64
		if _, err := fmt.Fscan(stdout, &span[0], &span[1]); err != nil {
			t.Error(err)
		}
		labels, spans = append(labels, label), append(spans, span)
	}}
	result := mustRun(t, 2, options,
		shell("one", "exec "+burn+" 60 1"), shell("threads", "exec "+burn+" 60 2"), shell("children", burn+" 90 1 & "+burn+" 90 1; wait"))
	for label, want := range map[string]float64{"one": 0.06, "threads": 0.12, "children": 0.18} {
		if cpu := *sample(t, result, "cpu", label).Mean; cpu < want || cpu > want+0.04 {
			t.Errorf("%s: %v s of CPU time, want %v", label, cpu, want)
		}
		// The counter also runs while the host has the CPU, so it is only held below the sum of all.
		if clock := sample(t, result, "task-clock", label).Mean; clock != nil && (*clock < 0.9e9*want || label == "one" && *clock > 0.3e9) {
			t.Errorf("%s: a task clock of %v ns", label, *clock)
		}
	}
	if wall := sample(t, result, "wall", "one"); wall.Mean != nil || wall.Unavailable == "" || sample(t, result, "cpu", "one").Secondary {
		t.Errorf("wall is %+v", wall)
	}
	if got := strings.Join(labels[len(labels)-6:], " "); got != "one threads children children threads one" {
		t.Errorf("they started in the order %s", got)
	}
	last := spans[len(spans)-3:]
	if max(last[0][0], last[1][0], last[2][0]) > min(last[0][1], last[1][1], last[2][1]) {
		t.Errorf("they did not run at once: %v", last)
	}
}

func TestTurnsAreInProportionToThePace(t *testing.T) {
	paced := trial{runner: &runner{Options: Options{Slice: time.Millisecond}}, pace: []time.Duration{time.Second, 3 * time.Second}}
	null, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer null.Close()
	// Each times out after its own pace, which both must reach in the same cycle of turns.
	var lanes []*lane
	ended := make([]time.Time, 2)
	for i, pace := range paced.pace {
		p := &process{args: []string{"sleep", "100"}, streams: [3]*os.File{null, null, null}, timeout: pace / 5}
		lanes = append(lanes, &lane{process: p, weight: paced.weight(i), run: func() error {
			defer func() { ended[i] = time.Now() }()
			return p.run(t.Context())
		}})
	}
	begun := time.Now()
	if err := takeTurns(lanes, DefaultSlice, currentCPU()); err != nil || !strings.HasPrefix(lanes[1].process.failure, "timed out") {
		t.Fatal(err, lanes[1].process.failure)
	}
	if whole := time.Since(begun); whole < 800*time.Millisecond || ended[0].Sub(begun) < 600*time.Millisecond {
		t.Errorf("the briefer ended after %v of %v; with as many turns each it would have after 400ms of 800ms", ended[0].Sub(begun), whole)
	}
}

// lingering ends at once when it runs alone. After that it leaves a grandchild that
// outlives a hang-up, which is all that the kernel sends to an orphaned, stopped group.
func lingering(dir string) Options {
	script := `cd ` + dir + `; mkdir $0.alone && exit; trap '' HUP; sh -c 'sleep 100 & echo $! >$0.new; mv $0.new $0.pid; wait' $0; :`
	return Options{Slice: DefaultSlice, Commands: []Command{
		{Name: "a", Args: []string{"sh", "-c", script, "a"}}, {Name: "b", Args: []string{"sh", "-c", script, "b"}},
	}}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until " + what)
		}
	}
}

func TestNoProcessOutlivesSlices(t *testing.T) {
	if dir := os.Getenv("BENCH_TEST_DIR"); dir != "" {
		ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt)
		defer stop()
		if result, err := Run(ctx, lingering(dir)); err != nil || !result.Interrupted {
			t.Fatal(result, err)
		}
		return
	}
	for _, end := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL, syscall.SIGABRT} {
		dir := t.TempDir()
		runner := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		runner.Env = append(os.Environ(), "BENCH_TEST_DIR="+dir)
		if err := runner.Start(); err != nil {
			t.Fatal(err)
		}
		var pids [2]int
		for i, name := range []string{"a.pid", "b.pid"} {
			eventually(t, name+" is written", func() bool {
				text, _ := os.ReadFile(filepath.Join(dir, name))
				pids[i], _ = strconv.Atoi(strings.TrimSpace(string(text)))
				return pids[i] > 0
			})
			eventually(t, "a grandchild is stopped", func() bool { return proc.ReadStatus(pids[i]).State == 'T' })
		}
		if err := errors.Join(runner.Process.Signal(end), runner.Wait()); (err == nil) != (end == syscall.SIGINT) {
			t.Errorf("%v: %v", end, err)
		}
		for _, pid := range pids {
			eventually(t, "a grandchild has ended after "+end.String(), func() bool { return proc.ReadStatus(pid).Ended() })
		}
	}
}

func TestSlicesSayWhenCPUTimeIsTheWrongQuestion(t *testing.T) {
	burn, dir := buildBurn(t), t.TempDir()
	quiet := func(args string) string { return burn + " " + args + " >/dev/null" }
	// The third run waits for the fourth, which prints a line.
	meeting := "cd " + dir + "; echo >>log; [ $(wc -l <log) != 3 ] || until [ -e seen ]; do :; done; " +
		"[ $(wc -l <log) != 4 ] || { >seen; echo; }"
	for script, want := range map[string]string{
		quiet("60 1"):                         "",
		burn + " 30 1":                        "", // its output varies by itself
		"sleep 0.3":                           "slice-waits",
		quiet("100 4"):                        "slice-parallel",
		"setsid -w " + quiet("150 1") + "; :": "slice-strays",
		meeting:                               "slice-output-changes",
	} {
		got := codes(mustRun(t, 1, Options{Slice: DefaultSlice}, shell("a", script), shell("b", script)))
		got = slices.Compact(slices.DeleteFunc(got, func(code string) bool { return !strings.HasPrefix(code, "slice-") }))
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %q", script, got, want)
		}
	}
}

func TestWhatCannotBeSlicedOrLaidOutIsRefused(t *testing.T) {
	for want, options := range map[string]Options{
		"own clock":               {Slice: DefaultSlice, Score: "(.)"},
		"write the file":          {Slice: DefaultSlice, SameFiles: []string{"out"}},
		"a turn lasts":            {Slice: -time.Second},
		"give from 2":             {Layouts: 1},
		"both fill":               {Layouts: 2, Params: []Param{{"layout", []string{"a"}}}},
		"a round for each layout": {Layouts: 8, Budget: Budget{Runs: 4}},
	} {
		options.Commands = []Command{shell("a", "exit {layout}")}
		if _, err := Run(context.Background(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSlicesAreAdvisedOnlyWhereTheySuit(t *testing.T) {
	busy := usage{runs: 10, wall: time.Second, cpu: 990 * time.Millisecond, yielded: 10}
	for _, c := range []struct {
		usage   usage
		side    estimate
		advised bool
	}{
		{busy, estimate{halfWidth: 0.05}, true},
		{usage{runs: 10, wall: 3 * time.Second, cpu: time.Second, yielded: 10, preempted: 300}, estimate{halfWidth: 0.05}, true},
		{usage{runs: 10, wall: 3 * time.Second, cpu: time.Second, yielded: 300, preempted: 300}, estimate{halfWidth: 0.05}, false},
		{usage{runs: 10, wall: time.Second, cpu: 2 * time.Second}, estimate{halfWidth: 0.05}, false},
		{usage{runs: 1000, wall: time.Second, cpu: time.Second}, estimate{halfWidth: 0.05}, false},
		{busy, estimate{halfWidth: 0.005}, false},
		{busy, estimate{halfWidth: 0.05, gap: 0.7}, false},
		{busy, estimate{halfWidth: 0.05, units: 8, layoutSD: 0.05}, false},
	} {
		whole := trial{runner: &runner{Options: Options{Commands: make([]Command, 2)}}, usage: []usage{busy, c.usage}}
		if whole.adviseSlices([]estimate{c.side}); (len(whole.diagnostics) > 0) != c.advised {
			t.Errorf("%+v: %v", c, whole.diagnostics)
		}
	}
}

func TestEachLayoutIsSetUpAndRunAndIsOneObservation(t *testing.T) {
	dir := t.TempDir()
	options := Options{Layouts: 3, Score: `(\d+)`, Setup: [][]string{{"sh", "-c", "echo 10{layout} >" + dir + "/{layout}"}}}
	for _, runs := range []int{3, 12} {
		result := mustRun(t, runs, options, shell("a", "cat "+dir+"/{layout}"), shell("b", "echo 100"))
		c := result.Comparisons[slices.IndexFunc(result.Comparisons, func(c scores.Comparison) bool { return c.Metric == "score" })]
		if *c.Base.Mean != 102 || c.Base.Blocks != 3 || c.Layouts.Count != 3 || c.Significant ||
			!slices.Contains(codes(result), "one-layout") {
			t.Errorf("%d runs: %+v, %v", runs, c, codes(result))
		}
	}
}

func TestTheTimingStopsWhenItIsPreciseAndSaysSo(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	wobbling := func(name, level string) Command {
		return shell(name, fmt.Sprintf("echo >>%s; echo $((%s + $(wc -l <%[1]s) %% 7))", log, level))
	}
	for want, budget := range map[Reason]Budget{Precise: {Precision: 0.01}, Decided: {Decisive: true}, Planned: {Precision: 1e-9}} {
		result := mustRun(t, 24, Options{Score: `(\d+)`, Budget: budget}, wobbling("a", "1000"), wobbling("b", "1200"))
		stop := result.Stops[0]
		if stop.Reason != want || (stop.Rounds == 24) != (want == Planned) || *stop.Longer >= *stop.Precision/2 ||
			slices.Contains(codes(result), "precision-missed") != (want == Planned) {
			t.Errorf("want %s: %+v, %v", want, stop, codes(result))
		}
	}
}

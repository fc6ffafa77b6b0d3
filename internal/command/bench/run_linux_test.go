package bench

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/testing/testenv"
)

func shell(name, script string) Command {
	return Command{Name: name, Args: []string{"sh", "-c", script}}
}

func mustRun(t *testing.T, runs int, options Options, commands ...Command) *Result {
	t.Helper()
	options.Runs, options.Commands = runs, commands
	result, err := Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func sample(t *testing.T, result *Result, metric, label string) scores.Sample {
	t.Helper()
	for _, s := range result.Samples {
		if s.Metric == metric && s.Label == label {
			return s
		}
	}
	t.Fatalf("no %s of %s", metric, label)
	return scores.Sample{}
}

func TestPeakMemoryIsTheProgramsOwn(t *testing.T) {
	ballast := bytes.Repeat([]byte{1}, 60<<20)
	defer runtime.KeepAlive(ballast)
	result := mustRun(t, 2, Options{},
		Command{Name: "small", Args: []string{"true"}},
		shell("small child", "dd if=/dev/zero of=/dev/null bs=20M count=1; :"),
		shell("large child", "dd if=/dev/zero of=/dev/null bs=250M count=1; :"))
	if s := sample(t, result, "max_rss", "small"); s.UpperBound || *s.Mean > 8<<20 {
		t.Errorf("true: %v bytes, bound %v", *s.Mean, s.UpperBound)
	}
	if s := sample(t, result, "max_rss", "small child"); !s.UpperBound || *s.Mean < 20<<20 {
		t.Errorf("a child smaller than the runner: %v bytes, bound %v", *s.Mean, s.UpperBound)
	}
	if s := sample(t, result, "max_rss", "large child"); s.UpperBound || *s.Mean < 250<<20 {
		t.Errorf("a large child: %v bytes, bound %v", *s.Mean, s.UpperBound)
	}
}

func TestCounterSetsRunApartAndIncludeChildren(t *testing.T) {
	result := mustRun(t, 2, Options{Counters: []string{"page-faults", "context-switches:u"}},
		shell("A", ":"), shell("B", "sleep 0.001; sleep 0.001; sleep 0.001; :"))
	a, b := sample(t, result, "page-faults", "A"), sample(t, result, "page-faults", "B")
	if len(result.Runs) != 8 || a.N != 2 || *b.Mean < 2**a.Mean {
		t.Errorf("%d runs; faults %v and %v", len(result.Runs), *a.Mean, *b.Mean)
	}
	if switches := *sample(t, result, "context-switches:u", "B").Mean; switches < 3 {
		t.Errorf("three sleeps made %v switches", switches)
	}
}

func TestTracingDisturbsNeitherSignalsNorSanitizers(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "a.c", "int main(void) { return 0; }\n")
	testenv.Run(t, dir, "gcc", "-fsanitize=leak", "a.c")
	mustRun(t, 2, Options{}, shell("signal", `trap 'exit 0' USR1; kill -USR1 $$; exit 1`),
		Command{Name: "lsan", Args: []string{dir + "/a.out"}})
}

func TestInterruptKeepsFinishedBlocksAndKillsDescendants(t *testing.T) {
	dir := t.TempDir()
	script := "cd " + dir + `; echo >>log; [ $(wc -l <log) -lt 6 ] || { setsid sh -c 'echo $$ >new; mv new pid; exec sleep 100' & wait; }`
	ctx, cancel := context.WithCancel(t.Context())
	var pid []byte
	go func() {
		defer cancel()
		for ; len(pid) == 0 && ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			pid, _ = os.ReadFile(filepath.Join(dir, "pid"))
		}
	}()
	result, err := Run(ctx, Options{Commands: []Command{shell("A", script), shell("B", script)}, Budget: Budget{Runs: 10}})
	if err != nil || !result.Interrupted || len(result.Runs) != 4 {
		t.Fatalf("got %+v, %v", result, err)
	}
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		stat, err := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/stat")
		if err != nil || bytes.Contains(stat, []byte(") Z ")) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("still running: %s", stat)
		}
	}
}

func TestMultiplexedCountsAreScaled(t *testing.T) {
	if value, scaled := extrapolate([]reading{{100, 40, 10}}); *value != 400 || !scaled {
		t.Errorf("a quarter of the time: %v, %v", *value, scaled)
	}
	if value, scaled := extrapolate([]reading{{100, 40, 10}, {50, 40, 30}}); *value != 150 || scaled {
		t.Errorf("two kinds of core: %v, %v", *value, scaled)
	}
	if value, _ := extrapolate([]reading{{0, 40, 0}}); value != nil {
		t.Errorf("never counted: %v", *value)
	}
}

func TestRatesAreDerivedAcrossCounterSets(t *testing.T) {
	block := []scores.Run{
		{Label: "A", Values: map[string]*float64{"instructions": new(300.0)}},
		{Label: "B", Values: map[string]*float64{"cycles": new(1.0)}},
		{Label: "A", Values: map[string]*float64{"cycles": new(200.0)}},
	}
	if derive(block); *block[0].Values["ipc"] != 1.5 {
		t.Errorf("ipc = %v", *block[0].Values["ipc"])
	}
}

package investigate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/internal/command/bench"
	"github.com/proflens/proflens/internal/record"
	"github.com/proflens/proflens/internal/warn"
)

const (
	// The budget's shares. What is left is for the analysis.
	benchShare, measureShare = 0.55, 0.85
	// mostBenchRounds lets a quick workload end long before the budget does.
	mostBenchRounds = 200
	// A pair is recorded leastRuns times, and then until it has about
	// enoughTime of samples or mostRuns.
	leastRuns, mostRuns = 5, 30
	enoughTime          = 7 * time.Second
)

// measure makes the raw files that are missing. It notes in the plan why any still are.
func (v *investigation) measure(ctx context.Context) {
	ctx, cancel := context.WithDeadline(ctx, v.deadline(measureShare))
	defer cancel()
	pending := slices.DeleteFunc(slices.Clone(v.plan.Scores), func(m *measurement) bool { return m.Origin != "" || v.benchIsFinished(m) })
	for i, m := range pending {
		left := time.Duration(len(pending) - i)
		// A workload that is too slow for its share may take from the recordings' time.
		own, cancel := context.WithTimeout(ctx, time.Until(v.deadline(measureShare))/left)
		if err := v.bench(own, m, time.Until(v.deadline(benchShare))/left); err != nil {
			m.Problem = problem(ctx, err)
		}
		cancel()
	}
	v.recordAll(ctx)
}

func (v *investigation) deadline(share float64) time.Time {
	return v.start.Add(time.Duration(share * float64(v.MaxTime)))
}

// benchIsFinished reports whether a benchmark ran to its end, with enough
// blocks for a test. How its result looks has no say.
func (v *investigation) benchIsFinished(m *measurement) bool {
	var saved struct {
		Interrupted bool
		Runs        []struct{ Block int }
	}
	content, err := os.ReadFile(v.path(m.Path))
	return err == nil && json.Unmarshal(content, &saved) == nil && !saved.Interrupted &&
		slices.ContainsFunc(saved.Runs, func(run struct{ Block int }) bool { return run.Block > 1 })
}

func (v *investigation) bench(ctx context.Context, m *measurement, share time.Duration) error {
	share = max(share, time.Millisecond)
	warmup := min(time.Second, share/10)
	options := bench.Options{
		Name: m.Workload, Score: v.Score,
		Budget:   bench.Budget{WarmupTime: warmup, MinTime: share - 2*warmup, MaxTime: share - 2*warmup, MaxRounds: mostBenchRounds},
		Progress: func(string, int64, int64) { v.progress("timing " + m.Workload) },
	}
	for _, build := range v.plan.runnable() {
		options.Commands = append(options.Commands, bench.Command{Name: build.Name, Args: v.plan.workload(m.Workload).args(build.Binary)})
	}
	result, err := bench.Run(ctx, options)
	if failure, ok := errors.AsType[*bench.Failure](err); ok {
		return withStderr(failure.Summary, failure.Stderr)
	} else if err != nil {
		return err
	}
	if len(result.Runs) == 0 {
		return ctx.Err()
	}
	m.setDiagnostics(warn.Of(result.Warnings, result.Diagnostics))
	return v.writeJSON(m.Path, struct {
		Schema int `json:"schema"`
		*bench.Result
	}{1, result})
}

// A recorder is the state of one pair's recordings.
type recorder struct {
	*measurement
	runs int
	// each is how long its last run took, or 0 before the first.
	each time.Duration
}

// recordAll records the pairs in rounds, mirrored as a benchmark's are, so
// that drift and the end of the budget fall on all alike.
func (v *investigation) recordAll(ctx context.Context) {
	var recorders []*recorder
	for _, m := range v.plan.Recordings {
		if m.Origin == "" {
			runs, _ := proflens.Runs(v.path(m.Path))
			runs = slices.DeleteFunc(runs, func(run string) bool { return run == v.path(m.Path) })
			recorders = append(recorders, &recorder{measurement: m, runs: len(runs)})
		}
	}
	for round := range mostRuns {
		// The builds of one workload stop together.
		wanted := map[string]bool{}
		for _, r := range recorders {
			wanted[r.Workload] = wanted[r.Workload] || r.Problem == "" && r.wantsMore()
		}
		for _, r := range recorders {
			if r.Problem != "" || r.runs > round || !wanted[r.Workload] || r.isFinished() {
				continue
			}
			if err := v.record(ctx, r); err != nil &&
				(r.runs < leastRuns || ctx.Err() == nil && !errors.Is(err, context.DeadlineExceeded)) {
				r.Problem = problem(ctx, err)
			}
		}
		slices.Reverse(recorders)
	}
}

// isFinished is true of a pair that an earlier run gave its least runs, since
// that run went on for as long as it was worth it.
func (r *recorder) isFinished() bool { return r.runs >= leastRuns && r.each == 0 }

func (r *recorder) wantsMore() bool {
	return !r.isFinished() && (r.runs < leastRuns || time.Duration(r.runs)*r.each < enoughTime)
}

func (v *investigation) record(ctx context.Context, r *recorder) error {
	if time.Until(v.deadline(measureShare)) < r.each {
		return context.DeadlineExceeded
	}
	if err := errors.Join(ctx.Err(), os.MkdirAll(v.path(r.Path), 0o755)); err != nil {
		return err
	}
	v.progress(fmt.Sprintf("recording %s on %s", r.Build, r.Workload))
	// The hidden name keeps a run that was cut short from counting as a repeat.
	unfinished := filepath.Join(v.path(r.Path), ".unfinished")
	_ = os.Remove(unfinished)
	defer os.Remove(unfinished)
	var stderr lastBytes
	start := time.Now()
	result, err := record.Run(ctx, record.Options{
		Command: v.plan.workload(r.Workload).args(v.plan.build(r.Build).Binary), Stderr: &stderr,
		Output: unfinished, BuildIDDir: v.path(cacheDir), CallChains: v.CallChains,
	})
	if err != nil {
		return err
	} else if result.ExitStatus != 0 {
		return withStderr(fmt.Sprintf("the command exited with status %d", result.ExitStatus), string(stderr))
	}
	all := r.diagnostics()
	all.Add(result.Diagnostics...)
	r.setDiagnostics(all)
	r.runs, r.each = r.runs+1, time.Since(start)
	return os.Rename(unfinished, filepath.Join(v.path(r.Path), fmt.Sprintf("run-%03d.data", r.runs)))
}

// withStderr is an error of one line, which can stand in a sentence.
func withStderr(summary, stderr string) error {
	var end lastBytes
	_, _ = end.Write([]byte(strings.Join(strings.Fields(stderr), " ")))
	return errors.New(strings.TrimSuffix(summary+": "+strings.ToValidUTF8(string(end), ""), ": "))
}

// lastBytes keeps the end of what is written to it.
type lastBytes []byte

func (b *lastBytes) Write(p []byte) (int, error) {
	const most = 500
	*b = append(*b, p...)
	*b = (*b)[max(0, len(*b)-most):]
	return len(p), nil
}

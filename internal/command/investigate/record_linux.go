package investigate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/internal/record"
)

const (
	// A pair is recorded leastRuns times, and then until it has enough time of samples or mostRuns.
	leastRuns, mostRuns = 5, 60
	// enoughTime divides a gap of a tenth among the functions. A smaller one takes longer, and a larger one less.
	enoughTime = 7 * time.Second
	// startUp allows for the recorder's own work.
	startUp = 2 * time.Second
)

// A recorder is the state of one pair's recordings.
type recorder struct {
	*measurement
	runs int
	// each is how long its last run took, or 0 before the first.
	each   time.Duration
	enough time.Duration
}

// recordAll records the pairs in rounds, mirrored as a benchmark's are, so
// that drift and the end of the budget fall on all alike.
func (v *investigation) recordAll(ctx context.Context, gaps map[string]float64) {
	var recorders []*recorder
	for _, m := range v.plan.Recordings {
		if m.Origin == "" {
			runs, _ := proflens.Runs(v.path(m.Path))
			runs = slices.DeleteFunc(runs, func(run string) bool { return run == v.path(m.Path) })
			recorders = append(recorders, &recorder{measurement: m, runs: len(runs), enough: timeToDivide(gaps[m.Workload])})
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
			err := v.record(ctx, r)
			if err != nil && (r.runs < leastRuns || ctx.Err() == nil && !errors.Is(err, context.DeadlineExceeded)) {
				r.Problem = v.problem(ctx, err)
			}
		}
		slices.Reverse(recorders)
	}
}

func timeToDivide(gap float64) time.Duration {
	if gap == 0 {
		return enoughTime
	}
	return time.Duration(float64(enoughTime) * min(max(0.1/gap, 0.4), 3))
}

// isFinished is true of a pair that an earlier run gave its least runs, since
// that run went on for as long as it was worth it.
func (r *recorder) isFinished() bool { return r.runs >= leastRuns && r.each == 0 }

func (r *recorder) wantsMore() bool {
	return !r.isFinished() && (r.runs < leastRuns || time.Duration(r.runs)*r.each < r.enough)
}

func (v *investigation) record(ctx context.Context, r *recorder) error {
	if r.runs > 0 && time.Until(v.deadline(measureShare)) < r.each {
		return context.DeadlineExceeded
	}
	// A quick pair is recorded at least once, whatever the timing left: without it there are no causes.
	expected := v.plan.survey(r.Build, r.Workload).duration()
	ctx, cancel := v.within(ctx, expected+startUp, r.runs == 0 && expected < v.MaxTime/10)
	defer cancel()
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
		Command: v.plan.build(r.Build).firstArgs(*v.plan.workload(r.Workload)), Stderr: &stderr,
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
	r.runs, r.each, v.advanced = r.runs+1, time.Since(start), true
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

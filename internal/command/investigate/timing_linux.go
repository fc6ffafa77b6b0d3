package investigate

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/command/bench"
	"github.com/proflens/proflens/internal/command/investigate/outputs"
	"github.com/proflens/proflens/internal/warn"
)

// mostRounds lets a quick workload end long before the budget does.
const mostRounds = 400

// time adds runs to a workload's timing for about share, and returns the largest real gap that they show.
// A build that fails is left out, and the others are timed without it.
func (v *investigation) time(ctx context.Context, m *measurement, saved *timing, share time.Duration) (gap float64, err error) {
	builds, end := v.plan.runnable(), time.Now().Add(share)
	m.Failures = map[string]string{}
	for {
		share = max(time.Until(end), time.Millisecond)
		isPilot := 2*v.roundTime(m.Workload, saved, builds) > share
		gap, err = v.timeBuilds(ctx, m, saved, builds, share)
		if err == nil && isPilot && v.roundTime(m.Workload, saved, builds) < time.Until(end) {
			continue
		}
		failure, failed := errors.AsType[*bench.Failure](err)
		if !failed {
			return gap, err
		}
		left := slices.DeleteFunc(slices.Clone(builds), func(b Build) bool { return m.Failures[b.Name] != "" })
		if len(left) < 2 || len(left) == len(builds) || left[0] != builds[0] {
			return 0, withStderr(failure.Summary, failure.Stderr)
		}
		builds, saved = left, v.readTiming(m) // without the outputs of runs that were not kept
	}
}

func (v *investigation) timeBuilds(ctx context.Context, m *measurement, saved *timing, builds []Build, share time.Duration) (
	gap float64, err error,
) {
	masks := v.masks()
	options := bench.Options{
		Name: m.Workload, Score: v.Score, Slice: v.Slice, Layouts: v.Layouts,
		Progress: func(string, int64, int64) { v.progress("timing " + m.Workload) },
		Output: func(label string, stdout io.Reader, failure string) {
			if failure != "" {
				m.Failures[label] = failure
				return
			}
			saved.Outputs[label] = cmp.Or(saved.Outputs[label], &outputs.Tally{})
			err = errors.Join(err, saved.Outputs[label].Add(stdout, masks))
		},
	}
	options.Compare.Base = builds[0].Name
	round := v.roundTime(m.Workload, saved, builds)
	for _, build := range builds {
		options.Commands = append(options.Commands, bench.Command{Name: build.Name, Args: v.plan.workload(m.Workload).Args(build.Binary)})
	}
	if saved.blocks()%2 == 1 { // a block may be a single round, which has no mirror image
		slices.Reverse(options.Commands)
	}
	options.Budget = v.budget(share, round)
	limited, cancel := v.within(ctx, round, false)
	defer cancel()
	result, runErr := bench.Run(limited, options)
	if err = cmp.Or(runErr, err); err != nil {
		return 0, err
	}
	if len(result.Runs) == 0 {
		return 0, limited.Err()
	}
	saved.add(result.Sweep)
	saved.Interrupted, saved.MaxTime, saved.Threshold, v.advanced = ctx.Err() != nil, v.MaxTime, v.plan.threshold(), true
	saved.Sharp = len(result.Stops) > 0 && result.Stops[0].Reason != bench.Planned
	// Too few rounds this time may be enough with the saved ones.
	m.setDiagnostics(slices.DeleteFunc(warn.Of(result.Warnings, result.Diagnostics), func(d diagnostic.Diagnostic) bool {
		return d.Code == "few-rounds"
	}))
	for _, c := range result.Comparisons {
		if c.Significant && !c.Secondary && c.Ratio != nil {
			gap = max(gap, math.Abs(*c.Ratio-1))
		}
	}
	return gap, v.writeJSON(m.Path, saved)
}

// roundTime is how long it takes to run each build once in each layout: by the runs
// so far, or else by the surveys, which tracing may have slowed.
func (v *investigation) roundTime(workload string, saved *timing, builds []Build) (round time.Duration) {
	for _, build := range builds {
		each := v.plan.survey(build.Name, workload).duration()
		for _, run := range saved.Runs {
			if seconds := cmp.Or(run.Values["wall"], run.Values["cpu"]); run.Label == build.Name && seconds != nil {
				each = time.Duration(*seconds * float64(time.Second))
			}
		}
		round += each * time.Duration(max(v.Layouts, 1))
	}
	return round
}

// budget leaves out the warm-up of a slow workload, which its survey has warmed up already.
func (v *investigation) budget(share, round time.Duration) bench.Budget {
	budget := bench.Budget{MaxTime: share, MaxRounds: mostRounds, Precision: v.plan.threshold() / 2, Decisive: true}
	switch warmup := min(time.Second/2, share/10); {
	case 2*round > share:
		budget = bench.Budget{Runs: max(v.Layouts, 1)}
	case round < warmup:
		budget.WarmupTime, budget.MaxTime = warmup, share-warmup
	}
	return budget
}

func (v *investigation) masks() outputs.Masks {
	masks := outputs.Masks{Names: v.plan.ownNames()}
	for _, pattern := range []string{v.Score, v.IgnoreOutput} {
		if pattern != "" {
			masks.Patterns = append(masks.Patterns, regexp.MustCompile("(?m)"+pattern)) // the options were checked
		}
	}
	return masks
}

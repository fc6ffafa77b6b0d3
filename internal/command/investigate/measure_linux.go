package investigate

import (
	"context"
	"slices"
	"time"
)

// Timing may take up to benchShare of the budget, and stops sooner when its answer is sharp.
// Recording gets what is left of measureShare, and the analysis the rest.
const benchShare, measureShare = 0.6, 0.85

// measure makes the raw files that are missing. It notes in the plan why any still are.
func (v *investigation) measure(ctx context.Context) {
	var pending []*measurement
	timings := map[*measurement]*timing{}
	for _, m := range v.plan.Scores {
		if timings[m] = v.readTiming(m); m.Origin == "" && m.Problem == "" && !timings[m].isFinished(v.plan) {
			pending = append(pending, m)
		}
	}
	// What has least goes first, so that a budget too short for all still serves each in turn.
	slices.SortStableFunc(pending, func(a, b *measurement) int { return timings[a].blocks() - timings[b].blocks() })
	gaps := map[string]float64{}
	for i, m := range pending {
		gap, err := v.time(ctx, m, timings[m], time.Until(v.deadline(benchShare))/time.Duration(len(pending)-i))
		gaps[m.Workload] = gap
		if err != nil {
			m.Problem = v.problem(ctx, err)
		}
	}
	for _, workload := range v.plan.Workloads {
		for _, build := range v.plan.runnable()[min(1, len(v.plan.runnable())):] {
			watching, cancel := context.WithDeadline(ctx, v.deadline((benchShare+measureShare)/2))
			v.watchChanges(watching, build, workload)
			cancel()
		}
	}
	v.recordAll(ctx, gaps)
}

// within ends a step with the budget. It leaves room for one of the expected length if that is
// needed, and until something has been added to the folder, so that running again always gets further.
func (v *investigation) within(ctx context.Context, expected time.Duration, needed bool) (context.Context, context.CancelFunc) {
	const margin = 3
	left := time.Until(v.deadline(measureShare))
	if needed || !v.advanced {
		left = max(left, margin*expected)
	}
	return context.WithTimeout(ctx, left)
}

package bench

import (
	"context"
	"slices"

	"github.com/proflens/proflens/compare/scores"
)

// slicedRound runs the commands at once, in turns.
func (t *trial) slicedRound(ctx context.Context, round int, set counterSet) ([]scores.Run, error) {
	var executions []*execution
	for _, command := range order(len(t.Commands), round) {
		e, err := t.prepare(ctx, command, t.layoutOf(round), set)
		if err != nil {
			return nil, err
		}
		executions = append(executions, e)
	}
	var lanes []*lane
	for _, e := range executions {
		lanes = append(lanes, &lane{process: e.process, run: func() error { return e.count(ctx) }, weight: t.weight(e.command)})
	}
	if err := takeTurns(lanes, t.Slice, currentCPU()); err != nil {
		return nil, err
	}
	var runs []scores.Run
	for _, e := range executions {
		if err := t.conclude(e); err != nil {
			return nil, err
		}
		if e.run.Failure == "" {
			t.pace[e.command] += (e.process.cpu() - t.pace[e.command]) / 2
		}
		runs = append(runs, e.run)
	}
	for _, e := range executions {
		if err := t.refuseFailure(e, " (with the other commands running beside it, because of --slice)"); err != nil {
			return nil, err
		}
		if err := t.checkInterference(ctx, e); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// weight is how many times as long as the briefest a command takes. With so many times
// the turns all end together, and none has the machine to itself.
func (t *trial) weight(command int) float64 {
	const most = 1000
	return min(most, float64(max(t.pace[command], t.Slice))/float64(max(slices.Min(t.pace), t.Slice)))
}

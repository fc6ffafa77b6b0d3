package investigate

import (
	"slices"
	"time"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/command/investigate/outputs"
)

// leastBlocks is how many blocks make a test worth having. With fewer, the same command goes on timing.
const leastBlocks = 5

// A timing is the raw file of one workload's runs. It is also what bench writes, so scores reads it.
type timing struct {
	Schema int `json:"schema"`
	scores.Sweep
	Interrupted bool `json:"interrupted"`
	// MaxTime is the budget under which it last grew, and 0 in the first release's files.
	MaxTime time.Duration `json:"max_time"`
	// Sharp is set if it stopped because more runs would add little at Threshold.
	Threshold float64                   `json:"threshold"`
	Sharp     bool                      `json:"sharp"`
	Outputs   map[string]*outputs.Tally `json:"outputs"`
}

// readTiming returns an empty timing if there is none.
func (f folder) readTiming(m *measurement) *timing {
	t := &timing{}
	if m.Origin != "" || !f.readJSON(m.Path, t) {
		t = &timing{}
	}
	t.Schema = 1
	if t.Outputs == nil {
		t.Outputs = map[string]*outputs.Tally{}
	}
	return t
}

func (t *timing) blocks() (count int) {
	for _, run := range t.Runs {
		count = max(count, run.Block)
	}
	return count
}

// isFinished goes by how much was measured and how sharply, never by which build looks better.
func (t *timing) isFinished(p *plan) bool {
	if t.MaxTime == 0 {
		return !t.Interrupted && t.blocks() > 1
	}
	if t.Sharp {
		return p.threshold() >= t.Threshold
	}
	return !t.Interrupted && t.blocks() >= leastBlocks && p.MaxTime <= t.MaxTime
}

func (t *timing) add(sweep *scores.Sweep) {
	before := t.blocks()
	for i, metric := range sweep.Metrics {
		stoppedEarly := func(m scores.Metric) bool { return m.Name == metric.Name && m.Sequential }
		sweep.Metrics[i].Sequential = metric.Sequential || slices.ContainsFunc(t.Metrics, stoppedEarly)
	}
	t.Metrics, t.Params = sweep.Metrics, sweep.Params
	for _, run := range sweep.Runs {
		run.Block += before
		t.Runs = append(t.Runs, run)
	}
}

package compare

import (
	"github.com/proflens/proflens/internal/perf/stackends"
	"github.com/proflens/proflens/profile"
)

// Stacks says how many call stacks reach the start of their thread.
type Stacks struct {
	// CompleteStacks is a share of the weight. It is nil where that is not known.
	CompleteStacks *float64 `json:"complete_stacks"`
	// BrokenStacks lists why the others do not, the largest share first.
	BrokenStacks []StackBreak `json:"broken_stacks,omitempty"`
}

// A StackBreak is the share of the stacks that broke for one reason.
type StackBreak struct {
	Reason string  `json:"reason"`
	Share  float64 `json:"share"`
}

// stackEnds is nil unless every run's stacks were judged.
func stackEnds(runs []*selection) stackends.Tally {
	ends := stackends.Tally{}
	for _, run := range runs {
		if !run.event.JudgedStacks {
			return nil
		}
		for _, sample := range run.samples {
			ends[sample.Broken] += sample.Value
		}
	}
	return ends
}

func stacksOf(runs ...*selection) (stacks Stacks) {
	complete, breaks := stackEnds(runs).Shares()
	for _, b := range breaks {
		stacks.BrokenStacks = append(stacks.BrokenStacks, StackBreak(b))
	}
	stacks.CompleteStacks = complete
	return stacks
}

// brokenRoot is the entry under which a flame graph gathers the broken stacks.
var brokenRoot = entry{name: profile.BrokenStack}

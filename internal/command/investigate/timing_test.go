package investigate

import (
	"testing"

	"github.com/proflens/proflens/compare/scores"
)

func TestRunsThatAreAddedKeepTheirBlocksAndTheWiderInterval(t *testing.T) {
	var saved timing
	saved.add(&scores.Sweep{Metrics: []scores.Metric{{Name: "cpu", Sequential: true}, {Name: "user"}},
		Runs: []scores.Run{{Block: 1}, {Block: 2}}})
	saved.add(&scores.Sweep{Metrics: []scores.Metric{{Name: "cpu"}, {Name: "user"}}, Runs: []scores.Run{{Block: 1}, {Block: 1}}})
	if len(saved.Runs) != 4 || saved.Runs[2].Block != 3 || saved.blocks() != 3 {
		t.Errorf("the later runs share a block with earlier ones: %+v", saved.Runs)
	}
	if !saved.Metrics[0].Sequential || saved.Metrics[1].Sequential {
		t.Errorf("only cpu once stopped early: %+v", saved.Metrics)
	}
}

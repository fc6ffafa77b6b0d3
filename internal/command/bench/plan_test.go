package bench

import (
	"slices"
	"testing"
	"time"
)

func TestRoundsFollowTheBounds(t *testing.T) {
	const ms, s = time.Millisecond, time.Second
	for name, c := range map[string]struct {
		budget Budget
		each   time.Duration
		want   int
	}{
		"the default time":                  {Budget{}, 10 * ms, 300},
		"the default least rounds":          {Budget{}, s, 20},
		"the default most rounds":           {Budget{}, ms, 1000},
		"the default most time":             {Budget{}, 10 * s, 6},
		"most rounds beat least time":       {Budget{MinTime: 10 * s, MaxRounds: 7}, ms, 7},
		"most time beats least rounds":      {Budget{MaxTime: s, MinRounds: 100}, 100 * ms, 10},
		"most time beats runs":              {Budget{MaxTime: s, Runs: 100}, 100 * ms, 10},
		"least rounds beat a default":       {Budget{MinRounds: 30}, 10 * s, 30},
		"least time beats a default":        {Budget{MinTime: 5 * s}, ms, 5000},
		"runs are exact":                    {Budget{Runs: 5}, time.Hour, 5},
		"slower than the budget still runs": {Budget{MaxTime: s}, time.Hour, 1},
	} {
		if got := c.budget.rounds(c.each); got != c.want {
			t.Errorf("%s: %d rounds, want %d", name, got, c.want)
		}
	}
}

func TestContradictoryBoundsAreRefused(t *testing.T) {
	for _, budget := range []Budget{{MinTime: 2, MaxTime: 1}, {MinRounds: 5, MaxRounds: 4}, {Runs: 3, MinRounds: 4},
		{Runs: 5, MaxRounds: 4}, {WarmupTime: -1}} {
		if budget.validate() == nil {
			t.Errorf("%+v was accepted", budget)
		}
	}
}

func TestEveryCommandHasTheSameMeanPlaceInABlock(t *testing.T) {
	for commands := 1; commands <= 5; commands++ {
		for block := range 6 {
			sums := make([]int, commands)
			for position, command := range slices.Concat(order(commands, 2*block), order(commands, 2*block+1)) {
				sums[command] += position
			}
			if slices.Min(sums) != slices.Max(sums) {
				t.Errorf("%d commands, block %d: the positions add up to %v", commands, block, sums)
			}
		}
	}
}

func TestSplit(t *testing.T) {
	args, special, err := Split(`a 'b c' "d\"\e" f\ g '' '|' >`)
	if want := []string{"a", "b c", `d"\e`, "f g", "", "|", ">"}; err != nil || special != '>' || !slices.Equal(args, want) {
		t.Errorf("got %q, %c, %v", args, special, err)
	}
	if _, _, err := Split(`a 'b`); err == nil {
		t.Error("an open quote was accepted")
	}
}

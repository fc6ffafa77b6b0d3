package soft

import (
	"math"
	"testing"

	"github.com/proflens/proflens/internal/record/sampler"
	"github.com/proflens/proflens/internal/record/soft/emulate"
)

func TestCountersTellTheBranchesSinceAGlimpse(t *testing.T) {
	const glimpsedAt, stoppedAt, row = 1234, 40_100, 700
	for name, c := range map[string]struct {
		// registers are rax and rcx after so many branches.
		registers func(branches uint64) (uint64, uint64)
		want      float64
	}{
		"a counter":                  {func(n uint64) (uint64, uint64) { return 8 * n, 7 }, stoppedAt - glimpsedAt},
		"one that falls":             {func(n uint64) (uint64, uint64) { return 1e6 - n, n * n * 2654435761 }, stoppedAt - glimpsedAt},
		"rows as long as the burst":  {func(n uint64) (uint64, uint64) { return 8 * (n % row), n / row }, stoppedAt - glimpsedAt},
		"rows, with the first alone": {func(n uint64) (uint64, uint64) { return 8 * (n % row), 7 }, 0},
		"a loop that was left":       {func(n uint64) (uint64, uint64) { return n % 30_000, n / 30_000 }, 0},
		"counters that disagree":     {func(n uint64) (uint64, uint64) { return n % 30_000, n }, 0},
	} {
		var g glimpse
		g.registers[perfOrder[0]], g.registers[perfOrder[1]] = c.registers(glimpsedAt)
		var visits []emulate.Visit
		for taken := 0; taken < 1000; taken += 42 {
			v := emulate.Visit{Branches: taken}
			v.General[0], v.General[1] = c.registers(stoppedAt + uint64(taken))
			visits = append(visits, v)
		}
		if got := branchesSince(&g, visits); math.Abs(got-c.want) > c.want/50 {
			t.Errorf("%s: %g branches, want %g", name, got, c.want)
		}
	}
}

func TestMeasurementsCorrectALoopsEstimate(t *testing.T) {
	s := newScale()
	s.cyclesPerNanosecond = 1
	weigh := func(from uint64, b outcome) int {
		b.branches = make([]sampler.Branch, 1000)
		b.branches[0].From = from
		branches, _ := s.weigh(&b, 6000)
		return branches
	}
	for range 20 {
		weigh(2, outcome{instructions: 6000, age: 10_000})
	}
	for _, c := range []struct {
		name string
		loop uint64
		seen outcome
		want int
	}{
		{"by the estimate", 1, outcome{instructions: 6000}, 1000},
		{"a quarter as fast as that", 1, outcome{instructions: 6000, age: 10_000, before: 1250}, 250},
		{"the same loop, missing the caches", 1, outcome{instructions: 24_000}, 125},
		{"measured once in 21 tries", 2, outcome{instructions: 6000, age: 10_000, before: 1250}, 1000},
	} {
		if got := weigh(c.loop, c.seen); got != c.want {
			t.Errorf("%s: %d branches, want %d", c.name, got, c.want)
		}
	}
}

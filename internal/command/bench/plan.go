package bench

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"
)

// A Budget bounds the rounds. A bound of 0 takes its default, which gives way
// to every bound that is set.
type Budget struct {
	// WarmupTime is 0 for no warm-up.
	WarmupTime           time.Duration
	MinTime, MaxTime     time.Duration
	MinRounds, MaxRounds int
	// Runs fixes the number of rounds.
	Runs int
	// Precision, a fraction, ends the timing once the deciding metric's 95% interval is within
	// ± that much for every side. Until then it goes on, as far as MaxTime, MaxRounds and Runs allow.
	Precision float64
	// Decisive ends it early too where a gap is beyond doubt and known to a fifth of its size.
	// Neither ends it before a MinTime or MinRounds that is set, or before 20 rounds.
	Decisive bool
}

// The defaults of a Budget.
const (
	DefaultMinTime   = 3 * time.Second
	DefaultMaxTime   = time.Minute
	DefaultMinRounds = 20
	DefaultMaxRounds = 1000
)

func (b Budget) validate() error {
	switch {
	case min(b.WarmupTime, b.MinTime, b.MaxTime) < 0 || min(b.MinRounds, b.MaxRounds, b.Runs) < 0:
		return errors.New("a time or a number of rounds is negative")
	case !(b.Precision >= 0):
		return errors.New("--precision is negative")
	case b.MaxTime > 0 && b.MinTime > b.MaxTime:
		return fmt.Errorf("--min-time %v is more than --max-time %v", b.MinTime, b.MaxTime)
	case b.MaxRounds > 0 && b.MinRounds > b.MaxRounds:
		return fmt.Errorf("--min-rounds %d is more than --max-rounds %d", b.MinRounds, b.MaxRounds)
	case b.Runs > 0 && b.MinRounds > b.Runs:
		return fmt.Errorf("--min-rounds %d is more than --runs %d", b.MinRounds, b.Runs)
	case b.MaxRounds > 0 && b.Runs > b.MaxRounds:
		return fmt.Errorf("--runs %d is more than --max-rounds %d", b.Runs, b.MaxRounds)
	}
	return nil
}

// rounds plans the timed rounds from how long one takes, and from nothing else.
func (b Budget) rounds(each time.Duration) int {
	each = max(each, time.Microsecond)
	wholeBlocks := func(rounds int) int { return rounds + rounds%2 }
	filling := func(span time.Duration) int { return wholeBlocks(int((span + each - 1) / each)) }
	fitting := func(span time.Duration) int { return max(1, int(span/each)&^1) }

	rounds := min(max(DefaultMinRounds, filling(cmp.Or(b.MinTime, DefaultMinTime))), cmp.Or(b.MaxRounds, DefaultMaxRounds))
	if b.Precision > 0 {
		rounds = cmp.Or(b.MaxRounds, DefaultMaxRounds)
	}
	rounds = min(rounds, fitting(cmp.Or(b.MaxTime, DefaultMaxTime)))
	rounds = cmp.Or(b.Runs, max(rounds, wholeBlocks(b.MinRounds), filling(b.MinTime)))
	return min(rounds, cmp.Or(b.MaxRounds, math.MaxInt), fitting(cmp.Or(b.MaxTime, math.MaxInt64)))
}

// order is the commands' order in a round, counted from 0. Odd rounds mirror
// the round before. With more than two commands, each block starts one further
// on, so that every command takes every position.
func order(commands, round int) []int {
	shift := 0
	if commands > 2 {
		shift = round / 2
	}
	indexes := make([]int, commands)
	for position := range indexes {
		if round%2 == 0 {
			indexes[position] = (position + shift) % commands
		} else {
			indexes[position] = (commands - 1 - position + shift) % commands
		}
	}
	return indexes
}

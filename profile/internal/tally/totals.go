package tally

import (
	"fmt"
	"math"

	"github.com/proflens/proflens/profile"
)

// CheckTotals refuses a profile in which an event's weights overflow when they
// are added up, as every report will do.
func CheckTotals(p *profile.Profile) error {
	totals := make([]int64, len(p.Events))
	for _, s := range p.Samples {
		if s.Value >= math.MaxInt64-totals[s.Event] {
			return fmt.Errorf("the weights of %s add up to more than the limit of 2^63; the file is corrupt", p.Events[s.Event].Name)
		}
		totals[s.Event] += s.Value
	}
	return nil
}

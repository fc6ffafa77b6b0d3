// Package stackends sums up how many call stacks are complete, and why the others broke.
package stackends

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// notable is the share from which a reason is worth a warning.
const notable = 0.01

// A Tally holds the weight of the stacks by why they broke, and under "" that of the complete ones.
type Tally map[string]int64

// A Break is the share of the stacks that broke for one reason.
type Break struct {
	Reason string  `json:"reason"`
	Share  float64 `json:"share"`
}

// Shares returns the share that is complete, which is nil without any stack, and the breaks, largest first.
func (t Tally) Shares() (complete *float64, breaks []Break) {
	var total float64
	for _, weight := range t {
		total += float64(weight)
	}
	if total <= 0 {
		return nil, nil
	}
	for reason, weight := range t {
		if reason != "" && weight > 0 {
			breaks = append(breaks, Break{reason, float64(weight) / total})
		}
	}
	slices.SortFunc(breaks, func(a, b Break) int { return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.Reason, b.Reason)) })
	return new(float64(t[""]) / total), breaks
}

// Diagnostics warns of each reason that matters.
func (t Tally) Diagnostics() (list diagnostic.List) {
	_, breaks := t.Shares()
	for _, b := range breaks {
		if b.Share >= notable {
			list.Add(warn.BrokenStacks.New(warn.Share(b.Share), b.Reason))
		}
	}
	return list
}

// Sentence gives the share that is complete, and the commonest reason for a break.
func Sentence[B ~struct {
	Reason string  `json:"reason"`
	Share  float64 `json:"share"`
}](complete float64, breaks []B) string {
	text := words.Percent(complete) + " of the stacks are complete"
	if len(breaks) > 0 {
		text += fmt.Sprintf(" (%s broke: %s)", words.Percent(Break(breaks[0]).Share), Break(breaks[0]).Reason)
	}
	return text
}

package soft

import (
	"cmp"
	"slices"

	"github.com/proflens/proflens/internal/record/soft/emulate"
	"github.com/proflens/proflens/internal/warn"
)

func (tr *tracer) summarize() {
	stats := &tr.result.Stats
	stats.Budget, stats.BurstEnds = tr.pace.budget(), []BurstEnd{}
	total := 0
	for end, bursts := range tr.ends {
		total += bursts
		stats.BurstEnds = append(stats.BurstEnds, BurstEnd{end.String(), bursts})
	}
	if early := total - tr.ends[emulate.Complete]; total >= 10 && early > total/2 {
		tr.result.Diagnostics.Add(warn.ShortBursts.New(early, total))
	}
	slices.SortFunc(stats.BurstEnds, func(a, b BurstEnd) int {
		return cmp.Or(b.Bursts-a.Bursts, cmp.Compare(a.Reason, b.Reason))
	})
}

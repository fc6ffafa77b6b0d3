package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare/stats"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/command/bisect"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// Bisect describes a bisection on its own.
func Bisect(r *bisect.Result) render.Report {
	return render.Report{Result: r, Diagnostics: r.Diagnostics, Document: func() render.Document {
		return render.Document{Title: "Bisection from " + r.Good + " (good) to " + r.Bad + " (bad)", Blocks: Bisection(r)}
	}}
}

// Bisection is the conclusion, the culprits, the repair and the trials.
func Bisection(r *bisect.Result) []render.Block {
	blocks := []render.Block{render.Paragraph(strings.Join(BisectionSentences(r), " "))}
	blocks = slices.Concat(blocks, unlessEmpty(culpritTable(r)), repairBlocks(r))
	return append(blocks, unlessEmpty(trialTable(r))...)
}

// BisectionSentences are the conclusion: the gap, its cause and the repair.
func BisectionSentences(r *bisect.Result) []string {
	sentences := []string{gapSentence(r), culpritSentence(r), endingSentence(r), repairSentence(r)}
	return slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" })
}

// changeWithin words a ratio: "+5.2% (+4.1 to +6.3)".
func changeWithin(ratio float64, interval stats.Interval) string {
	return fmt.Sprintf("%+.1f%% (%+.1f to %+.1f)", 100*(ratio-1), 100*(interval[0]-1), 100*(interval[1]-1))
}

func gapSentence(r *bisect.Result) string {
	if r.Gap == nil {
		if r.Status == bisect.NoGap {
			return "There is no gap to bisect: the decider calls the bad profile good."
		}
		return ""
	}
	measured := fmt.Sprintf("the bad profile's build takes %s on %s", changeWithin(r.Gap.Ratio, r.Gap.RatioCI), r.Gap.Workload)
	switch {
	case r.Gap.Rounds == 0:
		return "There is no gap to bisect: both profiles give the same build, byte for byte."
	case r.Status == bisect.NoGap && r.Gap.RatioCI[1] < 1-r.MinGap:
		return "There is no gap to bisect: " + measured + ", so it is the faster one. Are --good and --bad swapped?"
	case r.Status == bisect.NoGap:
		return fmt.Sprintf("There is no gap to bisect: %s, and --min-gap is %s.", measured, words.Percent(r.MinGap))
	case r.Status == bisect.GapUnclear:
		return fmt.Sprintf("There is no gap to bisect so far: %s, which neither shows nor rules out a gap of %s.",
			measured, words.Percent(r.MinGap))
	}
	return fmt.Sprintf("The bad profile's build takes %s on %s.", changeWithin(r.Gap.Ratio, r.Gap.RatioCI), r.Gap.Workload)
}

func culpritName(c bisect.Culprit) string {
	names := make([]string, len(c.Functions))
	for i, name := range c.Functions {
		names[i] = symname.Demangle(name)
	}
	if c.Unresolved && len(names) > 1 {
		return "some of " + strings.Join(names, ", ")
	}
	return strings.Join(names, " with ")
}

func culpritSentence(r *bisect.Result) string {
	var names []string
	for _, c := range r.Culprits {
		names = append(names, culpritName(c))
	}
	records := "record"
	switch {
	case len(names) == 0:
		return ""
	case len(names) > 1 || len(r.Culprits[0].Functions) > 1:
		records = "records"
	}
	if r.ExplainedShareCI == nil {
		return fmt.Sprintf("The fault is in the %s of %s.", records, words.List(names, 5))
	}
	return fmt.Sprintf("%.0f%% of that (%.0f to %.0f) is in the %s of %s.",
		100**r.ExplainedShare, 100*r.ExplainedShareCI[0], 100*r.ExplainedShareCI[1], records, words.List(names, 5))
}

func endingSentence(r *bisect.Result) string {
	rest := "The gap"
	if len(r.Culprits) > 0 {
		rest = "The rest"
	}
	return map[bisect.Status]string{
		bisect.GapUnclear:   "The same command measures on; --slice helps on a noisy machine.",
		bisect.Spread:       rest + " is spread over many functions, none of which makes a clear difference alone.",
		bisect.Unclear:      rest + " could not be placed, because too many trials were skipped or stayed unclear.",
		bisect.Inconsistent: "The search stopped, because the decider kept changing its answers.",
		bisect.Elsewhere: rest + " is not in any function's record: it stays when all come from the good profile. " +
			"Look at the profiles' flags, symbol lists and sizes.",
		bisect.OutOfTime:   "The time ran out; the same command goes on from here.",
		bisect.Interrupted: "It was interrupted; the same command goes on from here.",
	}[r.Status]
}

func repairSentence(r *bisect.Result) string {
	repair := r.Repaired
	switch {
	case repair == nil && len(r.Candidates) > 0 && r.Status != bisect.OutOfTime && r.Status != bisect.Interrupted:
		return "No candidate for a repair loses less than the bad profile does."
	case repair == nil:
		return ""
	case len(repair.Checks) == 0:
		return "The decider calls " + repair.Path + " good."
	}
	first := repair.Checks[0]
	effects := []string{fmt.Sprintf("%s on %s against the good build", changeWithin(first.Ratio, first.RatioCI), first.Workload)}
	for _, guard := range repair.Checks[1:] {
		effects = append(effects, fmt.Sprintf("%s on %s against the bad one", changeWithin(guard.ToBad, guard.ToBadCI), guard.Workload))
	}
	takes := "it takes " + words.List(effects, len(effects)) + "."
	switch {
	case repair.Proven:
		return repair.Path + " closes the gap: " + takes
	case repair.Serves:
		return repair.Path + " seems to close the gap, though the intervals are too wide to prove it: " + takes
	}
	return "No candidate closes the gap at no cost. The best trade-off is " + repair.Path + ": " + takes
}

func wholePercent(share float64) render.Cell {
	return render.Number(share, fmt.Sprintf("%.0f%%", 100*share))
}

func ratioCell(ratio float64) render.Cell { return render.Change(ratio - 1) }

func culpritTable(r *bisect.Result) *render.Table {
	table := &render.Table{Title: "Culprits", Columns: []string{"of good profile", "of bad profile", "function"}}
	if r.Gap != nil {
		table.Columns = slices.Concat([]string{"of the gap", "time", "95% interval"}, table.Columns)
	}
	heat := func(share *float64) render.Cell {
		if share == nil {
			return render.Number(0, "absent")
		}
		return render.Percent(*share)
	}
	for _, c := range r.Culprits {
		for i, name := range c.Functions {
			figures := []render.Cell{render.Optional(c.Share, wholePercent), render.Optional(c.Ratio, ratioCell), changeInterval(c.RatioCI)}
			name = symname.Demangle(name)
			if i > 0 {
				figures, name = make([]render.Cell, len(figures)), "with "+name
			}
			table.Add(append(figures[:len(table.Columns)-3], heat(c.Heats[i].Good), heat(c.Heats[i].Bad), render.Text(name))...)
		}
	}
	return table
}

func repairBlocks(r *bisect.Result) []render.Block {
	table := &render.Table{
		Title: "Repair", Columns: []string{"profile", "workload", "against good", "95% interval", "against bad", "95% interval"},
	}
	add := func(name string, checks []bisect.Check) {
		for i, c := range checks {
			table.Add(render.Cell{Text: name, Ditto: i > 0}, render.Text(c.Workload),
				ratioCell(c.Ratio), changeInterval(&c.RatioCI), ratioCell(c.ToBad), changeInterval(&c.ToBadCI))
		}
	}
	if len(r.Candidates) > 1 || r.Repaired == nil {
		for _, candidate := range r.Candidates {
			add(repairName(candidate), candidate.Checks)
		}
	}
	if r.Repaired == nil {
		return unlessEmpty(table)
	}
	add(repairName(*r.Repaired)+", in fresh runs", r.Repaired.Checks)
	return append(unlessEmpty(table), render.Paragraph("To make it again, from these profiles or later ones:"),
		render.Code{r.Repaired.Command})
}

func repairName(repair bisect.Repair) string {
	if repair.Blend != nil {
		return fmt.Sprintf("%.0f:%.0f blend", 100-100**repair.Blend, 100**repair.Blend)
	}
	return "splice of " + words.Count(len(repair.Functions), "record")
}

func trialTable(r *bisect.Result) *render.Table {
	table := &render.Table{
		Title:   words.Count(r.Trials, "trial") + ", of " + words.Count(r.Builds, "profile"),
		Columns: []string{"trial", "for", "outcome", "against good", "95% interval", "gap closed", "taken from the good profile"},
	}
	if r.Gap == nil {
		table.Columns = slices.Delete(table.Columns, 3, 6)
	}
	for i, trial := range r.History {
		row := []render.Cell{render.Int(i + 1), render.Text(string(trial.Purpose)), render.Text(string(trial.Outcome))}
		if r.Gap != nil {
			row = append(row, render.Optional(trial.Ratio, ratioCell),
				changeInterval(trial.RatioCI), render.Optional(trial.Share, wholePercent))
		}
		if trial.Purpose == bisect.ForEnd {
			trial.Label = "(" + trial.Label + ")"
		}
		table.Add(append(row, render.Text(trial.Label))...)
	}
	return table
}

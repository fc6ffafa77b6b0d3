package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/perf/stackends"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// Diff describes how two profiles differ.
func Diff(result *compare.DiffResult) render.Report {
	return render.Report{Result: result, Diagnostics: result.Diagnostics, Document: func() render.Document {
		doc := render.Document{}
		base, test := diffSides(result)
		doc.Add(diffFacts(result), render.Paragraph(result.Reason))
		doc.Add(diffTable(result), diffCSV(result))
		doc.Add(cutRows(result.Pictures, len(result.Rows), result.RowCount)...)
		if notes := diffNotes(result); len(notes) > 0 {
			doc.Add(notes)
		}
		var explanations render.List
		for _, row := range result.Rows {
			doc.Add(append(labelNames(row.Label), row.Partners...))
			if row.Explanation != "" {
				explanations = append(explanations, row.Explanation+".")
			}
		}
		if len(explanations) > 0 {
			doc.Add(render.Heading("Explained by inlining"), explanations)
		}
		doc.Add(branchBlocks(result.Branches, base, test)...)
		if facts := measureFacts(result.Measures); len(facts) > 0 {
			doc.Add(render.Heading("Other measures"), facts)
		}
		return doc
	}, Page: func() render.Document { return diffPage(result, nil) }}
}

func diffSides(result *compare.DiffResult) (base, test string) {
	return sideNames(result.Base.Name, result.Test.Name)
}

func diffFacts(result *compare.DiffResult) render.Facts {
	facts := render.Facts{
		{Name: "from", Value: render.Text(sideText(result.Base))},
		{Name: "to", Value: render.Text(sideText(result.Test))},
		{Name: "distance", Value: render.Text(estimateText(result.Spacing, result.By))},
	}
	if inlining := result.Inlining; inlining != nil && result.By == compare.ByFunction {
		facts = append(facts, render.Fact{Name: "without inlining", Value: render.Text(estimateText(inlining.ByInline, compare.ByInline))})
	} else if inlining != nil {
		facts = append(facts, render.Fact{Name: "with inlining", Value: render.Text(estimateText(inlining.ByFunction, compare.ByFunction))})
	}
	return append(facts, render.Fact{Name: "verdict", Value: render.Text(string(result.Verdict))})
}

func sideText(side compare.SideSummary) string {
	parts := []string{side.Event}
	if side.Samples != nil {
		parts = append(parts, words.Count(*side.Samples, "sample"))
	}
	if side.Runs > 1 {
		parts = append(parts, words.Count(side.Runs, "run"))
	}
	text := fmt.Sprintf("%s (%s)", side.Name, strings.Join(parts, ", "))
	if side.Stacks != nil && side.CompleteStacks != nil {
		text += "; " + stackends.Sentence(*side.CompleteStacks, side.BrokenStacks)
	}
	return text
}

var noiseSources = map[compare.NoiseSource]string{
	compare.BetweenRuns:  "from the variation between runs",
	compare.WithinRun:    "a lower bound from within one run",
	compare.SampleCounts: "a lower bound from the sample counts",
}

func estimateText(s compare.DistanceEstimate, by compare.Grouping) string {
	text := fmt.Sprintf("%s by %s", distanceText(s), groupingNoun(by))
	if s.Distance != nil && s.Range != nil {
		text += fmt.Sprintf(" (%.3f to %.3f, given the unnamed samples)", s.Range[0], s.Range[1])
	}
	if s.NoiseFloor == nil {
		return text + "; noise floor n/a"
	}
	return fmt.Sprintf("%s; noise floor %.3f, %s", text, *s.NoiseFloor, noiseSources[s.NoiseSource])
}

func distanceText(s compare.DistanceEstimate) string {
	if s.Distance == nil {
		return fmt.Sprintf("%.3f to %.3f", s.Range[0], s.Range[1])
	}
	return fmt.Sprintf("%.3f", *s.Distance)
}

func diffTable(result *compare.DiffResult) *render.Table {
	type row = compare.DiffRow
	columns := allColumns(result.Rows, result.Pictures)
	base, test := diffSides(result)
	columns.add(base, func(r row) render.Cell { return shareOrBelow(r.BaseShare, r.BaseBelow) })
	columns.add(test, func(r row) render.Cell { return shareOrBelow(r.TestShare, r.TestBelow) })
	columns.add("change", func(r row) render.Cell { return toned(render.Optional(r.Delta, render.Change), r) })
	if slices.ContainsFunc(columns.rows, func(r row) bool { return r.DeltaCI != nil }) {
		columns.add("±", func(r row) render.Cell { return halfWidth(r.DeltaCI, render.Percent) })
	}
	if slices.ContainsFunc(columns.rows, func(r row) bool { return r.ValueDelta != nil }) {
		inUnit := func(value float64) render.Cell { return amount(value, result.Base.Unit) }
		columns.add("per run", func(r row) render.Cell { return render.Optional(r.ValueDelta, inUnit).Signed() })
		columns.add("±", func(r row) render.Cell {
			return render.Optional(r.ValueDeltaCI,
				func(i [2]float64) render.Cell { return inUnit(max(i[1]-*r.ValueDelta, *r.ValueDelta-i[0])) })
		})
	}
	columns.addUnlessBlank("real", func(r row) string {
		switch {
		case r.Undecided:
			return "?"
		case r.Significant != nil && *r.Significant:
			return "yes"
		}
		return ""
	})
	columns.add(groupingNoun(result.By), func(r row) render.Cell { return labelCell(r.Label, result.By) })
	return columns.table
}

func labelCell(label compare.Label, by compare.Grouping) render.Cell {
	if label.DSO != "" && label.DSO != label.Name && (label.Name == "[unknown]" || by == compare.ByAddress || label.SharesName) {
		label.Name += " in " + label.DSO
	}
	return render.Text(qualified(label.Name, label.Source, label.Aliases))
}

func shareOrBelow(share, below *float64) render.Cell {
	if below != nil {
		return render.Number(*below, "below "+render.Percent(*below).Text)
	}
	return render.Optional(share, render.Percent)
}

func toned(cell render.Cell, row compare.DiffRow) render.Cell {
	switch {
	case row.Significant == nil || !*row.Significant:
		return cell
	case *cmp.Or(row.ValueDelta, &cell.Value) > 0:
		return cell.In(render.Bad)
	}
	return cell.In(render.Good)
}

func halfWidth(interval *[2]float64, show func(float64) render.Cell) render.Cell {
	return render.Optional(interval, func(i [2]float64) render.Cell { return show((i[1] - i[0]) / 2) })
}

func diffNotes(result *compare.DiffResult) render.List {
	if !slices.ContainsFunc(result.Rows, func(r compare.DiffRow) bool { return r.Significant != nil }) {
		return nil
	}
	notes := render.List{"± is a 95% interval. Of the changes marked real, 5% at most are expected to be chance."}
	if result.Base.Runs < 2 || result.Test.Runs < 2 {
		notes[0] += " One recording cannot show how runs vary, so 10% of each share is assumed; record --repeat measures it."
	}
	if result.Common != nil {
		notes = append(notes, commonNote(result))
	}
	if slices.ContainsFunc(result.Rows, func(r compare.DiffRow) bool { return r.Undecided }) {
		notes = append(notes, "? marks a row whose share moved, but whose time changed only if the machine drifted.")
	}
	return notes
}

// commonNote gives the ratio in the words of the warning about it.
func commonNote(result *compare.DiffResult) string {
	common, rows := result.Common, "the rows together"
	if common.OfReference {
		rows = "the rows that kept their proportions"
	}
	base, test := diffSides(result)
	note := fmt.Sprintf("In these recordings, %s measured %.2f times as much in %s as in %s. ", rows, common.Ratio, test, base)
	switch {
	case common.Cause == compare.CauseCode:
		return note + "The runs were interleaved, so that is no drift: 'per run' is as measured, and 'real' is about it."
	case common.Cause == compare.CauseUnknown && common.Interleaved:
		return note + "The runs are too few, or vary too much, to tell that from the machine's drift; 'per run' is as measured."
	case common.Cause == compare.CauseUnknown:
		return note + "Only interleaved runs can tell the machine's drift from a change common to them all; 'per run' is as measured."
	case common.OfReference:
		return note + "That is within the noise, and is taken out of 'per run'."
	}
	return note + "That is within the noise; 'per run' is as measured."
}

func measureFacts(m compare.Measures) render.Facts {
	similarity := func(s float64) render.Cell { return render.Number(s, fmt.Sprintf("%.3f%%", 100*s)) }
	return slices.Concat(
		knownFact("Jensen-Shannon divergence", m.JensenShannon, threeDecimals),
		knownFact("hot set overlap", m.HotSetOverlap, render.Percent),
		knownFact("rank correlation", m.RankCorrelation, threeDecimals),
		knownFact("llvm-profdata similarity", m.LLVMSimilarity, similarity))
}

func threeDecimals(value float64) render.Cell { return render.Float(value, 3) }

func diffCSV(result *compare.DiffResult) *render.Table {
	table := csvTable(`name dso source base_share test_share delta delta_low delta_high base_value test_value value_delta
		p q significant base_below test_below explanation`)
	for _, r := range result.Rows {
		low, high := ends(r.DeltaCI)
		table.Add(slices.Concat([]render.Cell{render.Text(r.Name), render.Text(r.DSO), render.Text(r.Source)},
			exactCells(r.BaseShare, r.TestShare, r.Delta, low, high, r.BaseValue, r.TestValue, r.ValueDelta, r.P, r.Q),
			[]render.Cell{render.Optional(r.Significant, func(b bool) render.Cell { return render.Text(fmt.Sprint(b)) })},
			exactCells(r.BaseBelow, r.TestBelow), []render.Cell{render.Text(r.Explanation)})...)
	}
	return table
}

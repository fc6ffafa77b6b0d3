package view

import (
	"fmt"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/command/bench"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// Bench describes a benchmark. rows is the shape of its CSV.
func Bench(result *bench.Result, rows Rows) render.Report {
	notes := stopNotes(result.Stops)
	return render.Report{Result: result, Diagnostics: result.Diagnostics,
		Document: func() render.Document { return benchDocument(result, scoresBlocks(result.Result, rows, notes...)) },
		Page:     func() render.Document { return benchDocument(result, scoresPage(result.Result, notes...)) },
	}
}

func benchDocument(result *bench.Result, ofScores []render.Block) render.Document {
	var doc render.Document
	switch {
	case result.Interrupted && len(result.Runs) == 0:
		doc.Add(render.Paragraph("Interrupted before any block was finished."))
	case result.Interrupted:
		doc.Add(render.Paragraph("Interrupted: these are the blocks that were finished."))
	}
	if len(result.Mismatches) > 0 {
		doc.Add(render.Paragraph("The outputs differ, so the commands may not have done the same work."))
	} else if len(result.Compared) > 0 {
		doc.Add(render.Paragraph("The same in every run, byte for byte: " + words.List(result.Compared, 5) + "."))
	}
	if result.Slice > 0 {
		doc.Add(render.Paragraph(fmt.Sprintf("The commands shared one CPU in turns of %g ms, so their CPU time decides. "+
			"A gap that comes from cache misses can differ in whole runs.", 1e3*result.Slice)))
	}
	doc.Add(ofScores...)
	if len(result.Recordings) > 0 {
		var list render.List
		for _, r := range result.Recordings {
			list = append(list, fmt.Sprintf("%s: %s of %s", r.Dir, words.Count(r.Files, "recording"), r.Label))
		}
		doc.Add(render.Heading("Profiles, for proflens diff"), list)
	}
	return doc
}

// stopNotes say why the timing ended and what more would buy, if the configurations are few.
func stopNotes(stops []bench.Stop) (notes []string) {
	reasons := map[bench.Reason]string{
		bench.Planned: "as planned", bench.Precise: "when the precision was reached", bench.Decided: "when the gap was beyond doubt",
	}
	for _, stop := range stops {
		if stop.Precision == nil || *stop.Precision == 0 || len(stops) > 6 {
			continue
		}
		notes = append(notes, fmt.Sprintf("Timing ended %s, after %s, with %s known to ±%s. Four times as many would give about ±%s.",
			reasons[stop.Reason], words.Count(stop.Rounds, "round"),
			subjectText(scores.Subject{Benchmark: stop.Benchmark, Metric: stop.Metric}),
			words.Percent(*stop.Precision), words.Percent(*stop.Longer)))
	}
	return notes
}

package view

import (
	"fmt"

	"github.com/proflens/proflens/internal/command/bench"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// Bench describes a benchmark. rows is the shape of its CSV.
func Bench(result *bench.Result, rows Rows) render.Report {
	return render.Report{Result: result, Diagnostics: result.Diagnostics, Document: func() render.Document {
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
		doc.Add(scoresDocument(result.Result, rows).Blocks...)
		if len(result.Recordings) > 0 {
			var list render.List
			for _, r := range result.Recordings {
				list = append(list, fmt.Sprintf("%s: %s of %s", r.Dir, words.Count(r.Files, "recording"), r.Label))
			}
			doc.Add(render.Heading("Profiles, for proflens diff"), list)
		}
		return doc
	}}
}

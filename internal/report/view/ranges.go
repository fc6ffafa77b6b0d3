package view

import (
	"cmp"

	"github.com/proflens/proflens/internal/command/convert"
	"github.com/proflens/proflens/internal/report/render"
)

// MergedRanges describes a sum of ranges files that was written to output.
func MergedRanges(result *convert.MergedRanges, output string) render.Report {
	return render.Report{
		Result: struct {
			Output string `json:"output"`
			*convert.MergedRanges
		}{output, result},
		Diagnostics: result.Diagnostics,
		Document: func() render.Document {
			// A fleet's inputs are too many to list. JSON has them.
			return render.Document{Title: "Merged " + output, Blocks: []render.Block{render.Facts{
				{Name: "format", Value: render.Text(string(result.Format))},
				{Name: "binary", Value: render.Text(cmp.Or(result.Binary, "n/a"))},
				{Name: "build ID", Value: render.Text(cmp.Or(result.BuildID, "n/a"))},
				{Name: "inputs", Value: render.Int(len(result.Inputs))},
				{Name: "total", Value: render.Int(result.Total)},
			}}}
		},
	}
}

package view

import (
	"strconv"

	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile/merge"
)

// Merge describes a merged profile that was written to output.
func Merge(result *merge.Result, output string) render.Report {
	return render.Report{
		Result: struct {
			Output string `json:"output"`
			*merge.Result
		}{output, result},
		Diagnostics: warn.Of(result.Warnings, result.Diagnostics),
		Document: func() render.Document {
			inputs := &render.Table{Columns: []string{"effective share", "weight", "total", "survival", "input"}}
			for _, input := range result.Inputs {
				inputs.Add(render.Percent(input.EffectiveShare), render.Number(input.Weight, strconv.FormatFloat(input.Weight, 'f', -1, 64)),
					render.Int(input.Total), render.Optional(input.Survival, render.Percent), render.Text(input.Path))
			}
			return render.Document{Title: "Merged " + output, Blocks: []render.Block{mergeFacts(result), inputs}}
		},
	}
}

func mergeFacts(result *merge.Result) render.Facts {
	weights := "shares of the result"
	if result.Raw {
		weights = "multipliers of the counts"
	}
	facts := render.Facts{
		{Name: "format", Value: render.Text(string(result.Format))},
		{Name: "weights", Value: render.Text(weights)},
		{Name: "functions", Value: render.Int(result.Functions)},
		{Name: "total", Value: render.Int(result.Total)},
	}
	removed := func(name string, count *int) {
		if count != nil {
			facts = append(facts, render.Fact{Name: name, Value: render.Int(*count)})
		}
	}
	removed("folded functions dropped", result.FoldedFunctions)
	removed("cold functions dropped", result.ColdFunctions)
	removed("call targets stripped", result.StrippedTargets)
	return facts
}

package view

import (
	"slices"
	"strconv"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile/merge"
)

// Merge describes a merged profile that was written to output.
func Merge(result *merge.Result, output string) render.Report {
	return render.Report{
		Result: struct {
			Output string `json:"output"`
			*merge.Result
		}{output, result},
		Diagnostics: result.Diagnostics,
		Document: func() render.Document {
			inputs := &render.Table{Columns: []string{"effective share", "weight", "total", "survival", "input"}}
			for _, input := range result.Inputs {
				inputs.Add(render.Percent(input.EffectiveShare),
					render.Number(input.Weight, strconv.FormatFloat(input.Weight, 'f', -1, 64)),
					render.Int(input.Total), render.Optional(input.Survival, render.Percent), render.Text(input.Path))
			}
			return render.Document{Title: "Merged " + output,
				Blocks: append([]render.Block{mergeFacts(result), inputs}, spliceTable(result.Splice)...)}
		},
	}
}

func mergeFacts(result *merge.Result) render.Facts {
	weights := "shares of the result"
	if result.Raw {
		weights = "multipliers of the counts"
	}
	return slices.Concat(render.Facts{
		{Name: "format", Value: render.Text(string(result.Format))},
		{Name: "weights", Value: render.Text(weights)},
		{Name: "functions", Value: render.Int(result.Functions)},
		{Name: "total", Value: render.Int(result.Total)},
	},
		knownFact("folded functions dropped", result.FoldedFunctions, render.Int),
		knownFact("cold functions dropped", result.ColdFunctions, render.Int),
		knownFact("call targets stripped", result.StrippedTargets, render.Int))
}

func spliceTable(splice *merge.Splice) []render.Block {
	if splice == nil {
		return nil
	}
	const brief = 20
	table := &render.Table{
		Title: "Taken from " + splice.From, Columns: []string{"share before", "share there", "function"}, Brief: brief,
	}
	var names render.Names
	for _, record := range splice.Taken {
		names = append(names, symname.Demangle(record.Name))
		table.Add(render.Percent(record.Share), render.Percent(record.FromShare), render.Text(names[len(names)-1]))
	}
	return append([]render.Block{table, names[:min(len(names), brief)]},
		onlyIf(len(splice.Taken) > brief,
			render.Paragraph(words.Count(len(splice.Taken)-brief, "more function")+"; --format json lists all."))...)
}

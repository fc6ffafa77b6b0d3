package view

import (
	"fmt"
	"strconv"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/report/render"
)

// Matrix describes the distances between several profiles.
func Matrix(result *compare.MatrixResult) render.Report {
	return render.Report{Result: result, Diagnostics: result.Diagnostics, Document: func() render.Document {
		grid := &render.Table{Title: "Distances by " + groupingNoun(result.By), Columns: []string{"#"}}
		for i, side := range result.Profiles {
			grid.Columns = append(grid.Columns, strconv.Itoa(i+1))
			row := []render.Cell{render.Int(i + 1)}
			for range result.Profiles {
				row = append(row, threeDecimals(0))
			}
			grid.Add(append(row, render.Text(sideText(side)))...)
		}
		grid.Columns = append(grid.Columns, "profile")
		pairs := &render.Table{Columns: []string{"base", "test", "distance", "noise floor", "verdict"}}
		lowerBound := false
		for _, pair := range result.Pairs {
			cell := distanceCell(pair.Spacing)
			grid.Rows[pair.Base][pair.Test+1], grid.Rows[pair.Test][pair.Base+1] = cell, cell
			pairs.Add(render.Text(result.Profiles[pair.Base].Name), render.Text(result.Profiles[pair.Test].Name), cell,
				render.Optional(pair.NoiseFloor, threeDecimals), render.Text(string(pair.Verdict)))
			lowerBound = lowerBound || pair.NoiseIsLowerBound
		}
		summary := fmt.Sprintf("Verdict: %s, at a threshold of %g.", result.Verdict, result.Threshold)
		if lowerBound {
			summary += " Between single recordings the noise floor is a lower bound."
		}
		return render.Document{Blocks: []render.Block{grid, pairs, render.Paragraph(summary)}}
	}}
}

func distanceCell(s compare.DistanceEstimate) render.Cell {
	if s.Distance == nil {
		return render.Text(distanceText(s))
	}
	return threeDecimals(*s.Distance)
}

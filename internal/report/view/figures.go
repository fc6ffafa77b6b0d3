package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// figures are the pictures of two sides, and the heading of the table that follows them.
func (p pair) figures(pictures *compare.Pictures[compare.DiffRow], by compare.Grouping) []render.Block {
	if pictures == nil {
		return nil
	}
	return []render.Block{p.flameFigure(pictures), p.scatterFigure(pictures, by), tableHeading(by)}
}

func tableHeading(by compare.Grouping) render.Block {
	return render.OnlyHTML(render.Heading("Every " + groupingNoun(by)))
}

// mostPoints is about as many as a plot can tell apart. The rest lie in its corner.
const mostPoints = 2000

func (p pair) scatterFigure(pictures *compare.Pictures[compare.DiffRow], by compare.Grouping) render.Figure {
	plot := &render.Scatter{Sides: p.sides, Band: [][2]float64{}, Comparison: p.comparison()}
	for _, row := range pictures.Rows {
		if row.BaseShare != nil && row.TestShare != nil && *row.BaseShare+*row.TestShare > 0 {
			plot.Points = append(plot.Points, render.Point{
				Label: functionLabel(row.Label, by), Shares: [2]float64{*row.BaseShare, *row.TestShare}, Real: direction(row),
			})
		}
	}
	slices.SortStableFunc(plot.Points, func(a, b render.Point) int {
		return cmp.Compare(max(b.Shares[0], b.Shares[1]), max(a.Shares[0], a.Shares[1]))
	})
	caption := fmt.Sprintf("Each mark is one %s's own share, on square-root scales. ", groupingNoun(by))
	if pictures.Noise == nil {
		caption += "A side has no sample counts, so the noise is unknown and no change is tested."
	} else {
		plot.Band = noiseBand(pictures.Noise)
		caption += "Chance keeps a typical one within the band 19 times in 20. Whether a change is real comes from its own, stricter test."
	}
	if len(plot.Points) > mostPoints {
		caption += fmt.Sprintf(" The hottest %s of %s are drawn.", words.Number(mostPoints), words.Number(len(plot.Points)))
		plot.Points = plot.Points[:mostPoints]
	}
	if truncated(pictures.Rows) != [2]bool{} {
		caption += " Those that a truncated listing lacks are left out."
	}
	return render.Figure{Title: "Share against share", Caption: caption, Plot: plot}
}

// noiseBand takes its steps closest together where most rows lie.
func noiseBand(noise func(float64) float64) [][2]float64 {
	const steps = 80
	var band [][2]float64
	for step := range steps + 1 {
		share := math.Pow(float64(step)/steps, 4)
		half := noise(share) / 2
		band = append(band, [2]float64{max(share-half, 0), min(share+half, 1)})
	}
	return band
}

// truncated says which sides are listings that lack some of the rows.
func truncated(rows []compare.DiffRow) (sides [2]bool) {
	for _, row := range rows {
		sides = [2]bool{sides[0] || row.BaseShare == nil, sides[1] || row.TestShare == nil}
	}
	return sides
}

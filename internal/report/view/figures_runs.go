package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

const firstPanels = 12

// runsFigure has a panel for each metric of each benchmark, the main ones first.
func runsFigure(result *scores.Result) []render.Block {
	var main, secondary []render.Panel
	var subject scores.Subject
	var show quantity
	var panel *render.Panel
	find := comparisonOf(result)
	for _, s := range result.Samples {
		if s.Mean == nil || s.UpperBound {
			continue
		}
		if panel == nil || s.Subject != subject {
			subject, show = s.Subject, quantityFor(s.Unit, s.Mean)
			panels := &main
			if s.Secondary {
				panels = &secondary
			}
			*panels = append(*panels, render.Panel{Title: render.Printable(panelTitle(s.Subject)), Unit: render.Printable(show.unit)})
			panel = &(*panels)[len(*panels)-1]
		}
		panel.Series = append(panel.Series, series(s, show, find(s)))
	}
	if panel == nil {
		return nil
	}
	return []render.Block{render.Figure{
		Title: "Runs and intervals",
		Caption: "Each dot is one run. The diamond is the mean, and the bar its 95% interval. " +
			"An axis spans its own runs, and need not start at zero.",
		Plot: &render.Runs{Panels: slices.Concat(main, secondary), First: min(cmp.Or(len(main), firstPanels), firstPanels)},
	}}
}

func panelTitle(s scores.Subject) string {
	title := strings.TrimPrefix(givenName(s.Benchmark)+": "+s.Metric, ": ")
	if s.Better == "" || s.BetterAssumed {
		return title
	}
	return fmt.Sprintf("%s (%s is better)", title, s.Better)
}

func series(s scores.Sample, show quantity, c *scores.Comparison) render.Series {
	series := render.Series{
		Label: render.Printable(s.Label), Mean: *s.Mean * show.factor, Values: []float64{}, Summary: show.cell(s.Mean).Text,
	}
	for _, value := range s.Values {
		series.Values = append(series.Values, value*show.factor)
	}
	if s.CI != nil {
		series.Interval = &[2]float64{s.CI[0] * show.factor, s.CI[1] * show.factor}
		series.Summary += " " + show.interval(s.CI).Text
	}
	series.Summary += ", " + words.Count(s.N, "run")
	if c != nil {
		series.Summary += fmt.Sprintf("; %s, %s", changeCell(c, show).Text, c.Verdict)
	}
	return series
}

package view

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/compare/stats"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// A quantity shows all the values of one metric in the same unit and precision.
type quantity struct {
	unit     string
	factor   float64
	decimals int
}

// quantityFor suits a typical value. Only seconds and bytes get another prefix.
func quantityFor(unit string, typical *float64) quantity {
	q := quantity{unit: unit, factor: 1, decimals: 2}
	if typical == nil || *typical == 0 {
		return q
	}
	size := math.Abs(*typical)
	switch {
	case unit == "s" && size < 1e-3:
		q.unit, q.factor = "µs", 1e6
	case unit == "s" && size < 1:
		q.unit, q.factor = "ms", 1e3
	case unit == "B" && size >= 1<<19:
		q.unit, q.factor = "MiB", 1.0/(1<<20)
	}
	size *= q.factor
	if size >= 1e5 {
		q.decimals = 0
	} else if size < 10 {
		q.decimals = 3 - int(math.Floor(math.Log10(size)))
	}
	return q
}

func (q quantity) digits(value float64) string {
	value *= q.factor
	switch {
	case math.Abs(value) >= 1e15 || q.decimals > 9:
		return strconv.FormatFloat(value, 'g', 5, 64)
	case q.decimals == 0:
		return words.Number(int64(math.Round(value)))
	}
	return strconv.FormatFloat(value, 'f', q.decimals, 64)
}

func (q quantity) cell(value *float64) render.Cell {
	return render.Optional(value, func(value float64) render.Cell {
		return render.Number(value, strings.TrimSpace(q.digits(value)+" "+q.unit))
	})
}

func (q quantity) interval(interval *stats.Interval) render.Cell {
	return render.Optional(interval, func(bounds stats.Interval) render.Cell {
		half := bounds[1]/2 - bounds[0]/2
		return render.Number(half, "±"+q.digits(half))
	})
}

// changeCell is the relative change or, where there is no ratio, the difference.
func changeCell(c *scores.Comparison, show quantity) render.Cell {
	if c.Ratio != nil {
		return render.Change(*c.Ratio - 1)
	}
	return show.cell(c.Difference).Signed()
}

func changeInterval(ratio *stats.Interval) render.Cell {
	return render.Optional(ratio, func(bounds stats.Interval) render.Cell {
		high := render.Change(bounds[1] - 1).Text
		if bounds[1] > 1000 {
			high = "over 1000×"
		}
		return render.Number(bounds[0]-1, fmt.Sprintf("[%s, %s]", render.Change(bounds[0]-1).Text, high))
	})
}

func pCell(p *float64) render.Cell {
	return render.Optional(p, func(p float64) render.Cell {
		if p < 0.001 {
			return render.Number(p, strconv.FormatFloat(p, 'e', 1, 64))
		}
		return render.Float(p, 3)
	})
}

func verdictCell(c *scores.Comparison) render.Cell {
	cell := render.Text(string(c.Verdict))
	if c.Caveat != "" && c.Verdict == scores.NoDifference {
		return render.Text("unconfirmed (" + c.Caveat + ")")
	} else if c.Caveat != "" {
		cell.Text += " (" + c.Caveat + ")"
	}
	switch {
	case c.Verdict == scores.Improved:
		return cell.In(render.Good)
	case c.Verdict == scores.Worsened:
		return cell.In(render.Bad)
	case c.Verdict == scores.NoDifference && c.Detectable != nil:
		cell.Text += " (could show " + words.Percent(*c.Detectable) + ")"
	}
	return cell
}

package size

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

func summarize(found *findings, metric Metric) *Result {
	r := &Result{Metric: metric, Verdict: Same, Missing: append([]Missing{}, found.missing...), Rows: []*Row{}, Sections: []*Row{}}
	for _, p := range found.pairs {
		var sum Part
		for _, row := range p.rows {
			sum.add(row)
			r.addFunction(row)
		}
		file := &Row{Name: p.name}
		file.set(sum.Base, sum.Test)
		r.FileSummary.add(file)
		r.Files, r.Rows = append(r.Files, file), append(r.Rows, p.rows...)
	}
	var total Row
	total.set(r.Common.Base+r.Removed.Base, r.Common.Test+r.Added.Test)
	r.BaseTotal, r.TestTotal, r.Delta, r.Relative = total.Base, total.Test, total.Delta, total.Relative
	if r.Delta > 0 {
		r.Verdict = Regression
	} else if r.Delta < 0 {
		r.Verdict = Improvement
	}
	for i, kind := range sectionKinds {
		if found.sections != [2]sectionSizes{} {
			row := &Row{Name: kind}
			row.set(found.sections[base][i], found.sections[test][i])
			r.Sections = append(r.Sections, row)
		}
	}
	r.countMissing()
	r.Diagnostics.Add(found.diagnostics...)
	return r
}

func (r *Result) addFunction(row *Row) {
	r.FunctionSummary.add(row)
	switch row.Only {
	case sideNames[base]:
		r.Removed.add(row)
	case sideNames[test]:
		r.Added.add(row)
	default:
		r.Common.add(row)
		if row.Relative != nil {
			r.RelativeSum += *row.Relative
		}
	}
}

func (p *Part) add(row *Row) {
	p.Functions, p.Base, p.Test = p.Functions+1, tidy(p.Base+row.Base), tidy(p.Test+row.Test)
}

func (s *Summary) add(row *Row) {
	switch {
	case row.Delta > 0:
		s.Regressed++
	case row.Delta < 0:
		s.Improved++
	default:
		s.Unchanged++
	}
}

func (r *Result) countMissing() {
	left := map[string]bool{}
	for _, m := range r.Missing {
		left[m.Name] = true
		if m.Side == sideNames[base] {
			r.MissingBase++
		} else {
			r.MissingTest++
		}
	}
	r.FilesTotal = len(r.Files) + len(left)
	if len(left) > 0 {
		r.Diagnostics.Add(warn.SizeFilesMissing.New(
			words.Number(r.MissingBase), words.Number(r.MissingTest), words.Count(r.FilesTotal, "file"), describeMissing(r.Missing)))
	}
}

// rank orders and cuts the lists, and returns the functions that are in any.
func (r *Result) rank(limit int) []*Row {
	r.FileSummary.rank(r.Files, limit)
	r.FunctionSummary.rank(r.Rows, limit)
	r.Files = first(r.Files, limit, byChange)
	if r.Hot == nil {
		r.Rows = first(r.Rows, limit, byChange)
	} else {
		r.Rows = first(r.Rows, limit, func(a, b *Row) int { return cmp.Or(cmp.Compare(*b.Share, *a.Share), byChange(a, b)) })
	}
	s, seen := &r.FunctionSummary, map[*Row]bool{}
	listed := slices.Concat(r.Rows, s.Regressions, s.Improvements, s.RelativeRegressions, s.RelativeImprovements)
	return slices.DeleteFunc(listed, func(row *Row) (repeated bool) {
		repeated, seen[row] = seen[row], true
		return repeated
	})
}

func (s *Summary) rank(rows []*Row, limit int) {
	list := func(sign float64, order func(a, b *Row) int, oneSided bool) []*Row {
		var moved []*Row
		for _, row := range rows {
			if row.Delta*sign > 0 && (oneSided || row.Only == "" && row.Relative != nil) {
				moved = append(moved, row)
			}
		}
		return first(moved, limit, order)
	}
	s.Regressions, s.Improvements = list(+1, byChange, true), list(-1, byChange, true)
	// A function that came or went would always head a list of proportions.
	s.RelativeRegressions, s.RelativeImprovements = list(+1, byProportion, false), list(-1, byProportion, false)
}

func byChange(a, b *Row) int {
	if order := cmp.Or(cmp.Compare(math.Abs(b.Delta), math.Abs(a.Delta)), cmp.Compare(b.Test, a.Test)); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.File, b.File), strings.Compare(a.Source, b.Source))
}

func byProportion(a, b *Row) int {
	return cmp.Or(cmp.Compare(math.Abs(*b.Relative), math.Abs(*a.Relative)), byChange(a, b))
}

// first returns the first rows in an order, without sorting the rest.
func first(rows []*Row, limit int, order func(a, b *Row) int) []*Row {
	if limit == 0 || limit >= len(rows)/8 {
		slices.SortFunc(rows, order)
		return rows[:min(len(rows), cmp.Or(limit, len(rows)))]
	}
	var best []*Row
	for _, row := range rows {
		if len(best) < limit || order(row, best[limit-1]) < 0 {
			at, _ := slices.BinarySearchFunc(best, row, order)
			best = slices.Insert(best[:min(len(best), limit-1)], at, row)
		}
	}
	return best
}

package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// remarks gathers, for each remark, the things that it is true of.
type remarks struct {
	order []string
	about map[string][]string
	seen  map[[2]string]bool
}

func (r *remarks) add(remark, thing string) {
	if r.about == nil {
		r.about, r.seen = map[string][]string{}, map[[2]string]bool{}
	}
	if r.about[remark] == nil {
		r.order = append(r.order, remark)
	}
	if key := [2]string{remark, thing}; !r.seen[key] {
		r.about[remark], r.seen[key] = append(r.about[remark], thing), true
	}
}

func (r *remarks) list(most int) render.List {
	var list render.List
	for _, remark := range r.order {
		list = append(list, remark+": "+words.List(r.about[remark], most)+".")
	}
	return list
}

// scoreNotes says how the table was made, and what limits it.
func scoreNotes(result *scores.Result) render.List {
	var formats, directions, limits, lacks remarks
	for _, input := range result.Inputs {
		if input.Format != "" {
			formats.add("Read as "+input.Format, input.Path)
		}
	}
	for _, s := range result.Samples {
		switch {
		case s.Unavailable != "" && s.N == 0:
			directions.add("n/a, because "+s.Unavailable, s.Metric)
		case s.BetterAssumed:
			directions.add("Lower is assumed to be better, for want of a known unit (--better overrides it)", s.Metric)
		default:
			directions.add(capital(string(s.Better))+" is better", s.Metric)
		}
		if s.UpperBound {
			limits.add("≤ marks an upper bound, where the program's own peak could not be told from that of proflens", s.Metric)
		}
		if s.Scaled {
			limits.add("Counted for part of the time, and scaled to the whole", s.Metric)
		}
		if len(s.Outliers) > 0 && !s.Secondary {
			limits.add("Outliers, which are kept",
				fmt.Sprintf("%d of %d in %s (%s)", len(s.Outliers), s.N, shortLabel(s.Label, result.Labels), subjectText(s.Subject)))
		}
	}
	for _, c := range result.Comparisons {
		for _, note := range c.Notes {
			limits.add(capital(note), c.Benchmark+" ("+c.Metric+")")
		}
	}
	for _, m := range result.Missing {
		lacks.add("Missing from "+m.Label, strings.TrimSuffix(m.Benchmark+" ("+m.Metric+")", " ()"))
	}
	return slices.Concat(sideNotes(result), formats.list(4), methodNotes(result), directions.list(12), limits.list(4),
		lacks.list(len(result.Missing)))
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// sideNotes gives each side's full name and its pass and fail counts.
func sideNotes(result *scores.Result) render.List {
	var notes render.List
	for i, label := range result.Labels {
		var passed, failed int
		var failing []string
		for _, outcome := range result.Outcomes {
			if outcome.Label == label {
				passed, failed = passed+outcome.Passed, failed+outcome.Failed
				if outcome.Failed > 0 {
					failing = append(failing, outcome.Benchmark)
				}
			}
		}
		note := fmt.Sprintf("Side %d, %s", i+1, label)
		if i == 0 && len(result.Labels) > 1 {
			note += " (the base)"
		}
		note += fmt.Sprintf(": %s passed, %s failed", words.Number(passed), words.Number(failed))
		if failed > 0 {
			note += " and left out, in " + words.List(failing, 5)
		}
		notes = append(notes, note+".")
	}
	return notes
}

func methodNotes(result *scores.Result) render.List {
	names := map[scores.Test]string{
		scores.Welch: "Welch's t test", scores.Student: "Student's t test",
		scores.MannWhitney: "the Mann-Whitney U test", scores.Paired: "a paired t test",
	}
	var methods []string
	tested := map[bool]int{}
	for _, c := range result.Comparisons {
		if c.P == nil {
			continue
		}
		tested[c.Secondary]++
		method := names[c.Method]
		if c.Layouts != nil {
			method += " on the means of layouts"
		} else if c.Base.Blocks > 0 && c.Base.Blocks < c.Base.N {
			method += " on the means of blocks"
		}
		methods = words.AppendNew(methods, method)
	}
	if len(methods) == 0 {
		return nil
	}
	correction := "is not corrected for many comparisons"
	if result.Correction != scores.NoCorrection {
		name := map[scores.Correction]string{scores.Holm: "Holm's", scores.BenjaminiHochberg: "the Benjamini-Hochberg"}[result.Correction]
		correction = fmt.Sprintf("is corrected by %s method over %s", name, words.Count(tested[false], "comparison"))
		if tested[true] > 0 {
			correction += fmt.Sprintf(", and apart from that over %d of secondary metrics", tested[true])
		}
	}
	return render.List{
		fmt.Sprintf("p is from %s, and %s. A difference needs a corrected p below 0.05.", words.List(methods, 4), correction),
	}
}

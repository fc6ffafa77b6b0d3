package view

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/compare/size"
	"github.com/proflens/proflens/internal/cause"
	"github.com/proflens/proflens/internal/command/investigate"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/pattern"
)

// placeInFunction matches what a row's name has besides a function: ":+3", "+0x1c", " (0x1c)" or "a.c:7 in ".
var placeInFunction = pattern.Lazy(`^\S*[:+](?:0x)?[0-9a-f]+ in |(?::?\+(?:0x)?[0-9a-f]+| \(0x[0-9a-f]+\))$`)

// functionAt is the function in the name of a line or a branch.
func functionAt(place string) string { return placeInFunction().ReplaceAllString(place, "") }

// labelNames are the functions that a row's cell spells out.
func labelNames(label compare.Label) render.Names {
	aliases := otherNames(label.Name, label.Aliases)
	return append(render.Names{functionAt(label.Name)}, aliases[:min(len(aliases), mostAliases)]...)
}

// otherNames drops the aliases that read alike once demangled, as a constructor's variants do.
func otherNames(name string, aliases []string) (others []string) {
	for _, alias := range aliases {
		if alias != name {
			others = append(others, alias)
		}
	}
	return slices.Compact(others)
}

func causeNames(rows []cause.Row) (names render.Names) {
	for _, r := range rows {
		names = append(append(names, r.Name), r.Includes[:min(len(r.Includes), mostIncluded)]...)
		for _, d := range r.Decisions {
			names = append(names, d.Callee, d.Function)
		}
	}
	return names
}

func sizeNames(r *size.Result) (names render.Names) {
	s := r.FunctionSummary
	for _, row := range slices.Concat(r.Rows, s.Regressions, s.RelativeRegressions, s.Improvements, s.RelativeImprovements) {
		names = append(names, labelNames(compare.Label{Name: row.Name, Aliases: row.Aliases})...)
		outer := outerCallees(row)
		for _, callee := range outer[:min(len(outer), mostCallees)] {
			names = append(names, callee.Name)
		}
	}
	return names
}

// concludedNames are the functions that some of an investigation's sentences spell out.
func concludedNames(r *investigate.Result, said string) (names render.Names) {
	for _, d := range r.Diffs {
		if d.Causes != nil {
			names = append(names, causeNames(d.Causes.Rows)...)
		}
	}
	for _, f := range r.Judgement {
		names = append(names, f.Code.Ran...)
		for _, function := range f.Functions {
			names = append(names, function.Name)
		}
	}
	for _, c := range r.Crosschecks {
		for _, f := range c.Findings {
			names = append(names, f.Claimed, f.Actual)
		}
	}
	if r.Bisect != nil {
		names = append(names, r.Bisect.CulpritNames()...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(said, name) })
}

func rivalsNames(r *investigate.Result) render.Names {
	var said strings.Builder
	for _, f := range r.Judgement {
		for _, check := range f.Checks {
			said.WriteString(check.Evidence)
		}
	}
	return concludedNames(r, said.String())
}

// longestSideName is the most that the heading of a column of numbers can take.
const longestSideName = 16

var nameParts = pattern.Lazy(`[^/. ]+[/. ]*|[/. ]+`)

// sideNames calls two sides by what tells their paths apart: "old" and "new" for
// runs/old/perf.data and runs/new/perf.data. Failing that, they are base and test.
func sideNames(base, test string) (string, string) {
	base, test = strings.TrimRight(base, "/"), strings.TrimRight(test, "/")
	a, b := nameParts().FindAllString(base, -1), nameParts().FindAllString(test, -1)
	for len(a) > 1 && len(b) > 1 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	for len(a) > 1 && len(b) > 1 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	own := [2]string{strings.Trim(strings.Join(a, ""), "/. "), strings.Trim(strings.Join(b, ""), "/. ")}
	files := [2]string{filepath.Base(base), filepath.Base(test)}
	firstWord := func(name string) string { word, _, _ := strings.Cut(name, "-"); return word }
	for _, names := range [][2]string{own, files, {firstWord(own[0]), firstWord(own[1])}} {
		// A bare number would read as one of the table's.
		usable := func(name string) bool {
			return len(name) <= longestSideName && strings.Trim(name, "0123456789.-") != ""
		}
		if names[0] != names[1] && usable(names[0]) && usable(names[1]) {
			return names[0], names[1]
		}
	}
	return "base", "test"
}

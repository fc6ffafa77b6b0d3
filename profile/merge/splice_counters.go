package merge

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/instrumented/gcda"
	"github.com/proflens/proflens/internal/warn"
)

// A counterPair is two instrumented profiles. A function's record is its
// counters and value profiles, under each of its hashes. It has no copies.
type counterPair struct {
	base, from *instrumented.Profile
	format     Format
	// names leads from a function's full name to its record's, and otherNames back.
	names      map[string]string
	otherNames map[string][]string
	// multiples are what the two profiles were multiplied by, where only whole numbers will do.
	multiples []float64
}

func newCounterPair(base, from *source) (pair, error) {
	p := &counterPair{base: base.counters, from: from.counters, format: base.format}
	switch err := instrumented.Comparable(p.base, p.from); {
	case err != nil:
		return nil, err
	case (len(p.base.Layer(true)) > 0) != (len(p.from.Layer(true)) > 0), (len(p.base.Layer(false)) > 0) != (len(p.from.Layer(false)) > 0):
		return nil, errors.New("only one has both the plain and the context-sensitive counters, so a taken function would lose some")
	case !shareObjects(p.base, p.from):
		return nil, errors.New("no .gcda file has the same name in both; GCC names them after the paths of the objects, " +
			"so train one build, or build both with -fprofile-prefix-path")
	}
	shared := instrumented.Namings{}
	for _, side := range []*instrumented.Profile{p.base, p.from} {
		if side.Kind == instrumented.Arcs {
			shared.AddProfile(side)
		}
	}
	shared.Apply(p.base)
	shared.Apply(p.from)
	p.nameRecords()
	_, err := checkCounters(p.base, p.format)
	return p, err
}

func fullName(f *instrumented.Function) string {
	if f.Name == "" {
		return f.Label()
	}
	return f.Name
}

// nameRecords leaves the file out of a local function's name, unless another function has that name.
func (p *counterPair) nameRecords() {
	all := slices.Concat(p.base.Functions, p.from.Functions)
	namesakes := instrumented.Namesakes(all)
	p.names, p.otherNames = map[string]string{}, map[string][]string{}
	for _, f := range all {
		symbol, _ := f.Symbol()
		name := symbol
		if symbol == "" || namesakes[symbol] {
			name = fullName(f)
		}
		p.names[fullName(f)] = name
		if f.Name != "" {
			p.otherNames[name] = []string{symbol, f.Name}
		}
		if f.Name != "" && p.base.Kind == instrumented.Arcs {
			p.otherNames[name] = append(p.otherNames[name], f.Label())
		}
	}
}

func (p *counterPair) records() (base, from ledger) { return p.ledger(p.base), p.ledger(p.from) }

func (p *counterPair) ledger(side *instrumented.Profile) ledger {
	l := ledger{}
	var content []byte
	for _, f := range side.Functions {
		content = f.AppendContent(content[:0])
		l.add(p.names[fullName(f)], float64(f.Weight()), content)
	}
	return l
}

// scale rounds only LLVM's IR counters, whose reader takes a negative difference for 0. GCC
// calls such a profile corrupt, and clang's front end may wrap around to a huge count.
func (p *counterPair) scale(factor float64) {
	const tolerance = 0.1
	if p.base.Kind == instrumented.IR {
		for i, f := range p.from.Functions {
			p.from.Functions[i] = f.Scaled(scaleKeeping(factor))
		}
		return
	}
	_, sumMax := p.base.Runs()
	p.multiples = wholeFactors([]float64{1, factor}, tolerance, func(f []float64) bool { return f[0]*float64(sumMax) <= gcda.MostSumMax })
	for i, side := range []*instrumented.Profile{p.base, p.from} {
		var sum instrumented.Sum
		_, _ = sum.Add(side, toCount(p.multiples[i])) // the first always fits
		*side = sum.Profile
	}
}

// explain returns the factor that was applied, and what else a user should know.
func (p *counterPair) explain(base, from string, wanted float64) (factor float64, diagnostics diagnostic.List) {
	diagnostics, _ = checkCounters(p.base, p.format) // newCounterPair has reported any error
	diagnostics.Add(instrumented.FlowChanges(p.from, p.base, from, base)...)
	if p.multiples == nil {
		return wanted, diagnostics
	}
	if p.multiples[0] > 1 {
		diagnostics.Add(warn.CountsMultiplied.New(warn.Subject(base), toCount(p.multiples[0]), toCount(p.multiples[1])))
	}
	return p.multiples[1] / p.multiples[0], diagnostics
}

func (p *counterPair) write(w io.Writer, taken func(string) bool, _ bool) error {
	isTaken := func(f *instrumented.Function) bool { return taken(p.names[fullName(f)]) }
	spliced := *p.base
	spliced.Functions = slices.DeleteFunc(slices.Clone(p.base.Functions), isTaken)
	spliced.Objects, spliced.VTables = maps.Clone(p.base.Objects), instrumented.Union(p.base.VTables, p.from.VTables)
	runs, sumMax := p.base.Runs()
	for _, f := range p.from.Functions {
		if !isTaken(f) {
			continue
		}
		spliced.Functions = append(spliced.Functions, f)
		if _, known := spliced.Objects[f.Object]; !known && p.base.Kind == instrumented.Arcs {
			object := p.from.Objects[f.Object]
			object.Runs, object.SumMax = runs, sumMax
			spliced.Objects[f.Object] = object
		}
	}
	// GCC takes its threshold for hot code from the largest count, which each file states.
	before, after := p.base.Largest(), spliced.Largest()
	for path, object := range spliced.Objects {
		if after != before {
			object.SumMax = max(object.SumMax, before) - before + after
		}
		spliced.Objects[path] = object
	}
	if len(spliced.Functions) == 0 {
		return fmt.Errorf("the result would be empty: the splice removes all %d records", len(p.base.Functions))
	}
	return writeCounters(w, &spliced, p.format)
}

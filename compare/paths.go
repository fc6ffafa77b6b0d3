package compare

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
)

// The limits on the paths that a benchmark misses. docs/overfit.md has their calibration.
const (
	// mostMissedInOneBuild holds where every side ran the same code on the same kind of processor.
	mostMissedInOneBuild = 1 - leastCoverage
	// Between builds, instructions move from line to line, and some lines have none.
	doubtfulMissedAcrossBuilds = 0.25
	mostMissedAcrossBuilds     = 0.50
	// coldRatio is the part of the field's share below which the benchmark does not take a path.
	coldRatio = 0.1
	// bytesPerPath stands in for a line in a build without line tables.
	bytesPerPath = 64
)

// A pathTable holds the places within the functions of another table.
type pathTable struct {
	*table
	functions *table
	// functionOf leads from a row to that of its function.
	functionOf []int32
	oneBuild   bool
	// relative is set if lines count from their function's start, and so survive edits elsewhere.
	relative bool
	// counted is set if the places are counters, which mean the same in all runs but for the functions in otherFlows.
	counted    bool
	otherFlows map[string]bool
}

// A place is a line of a function, or within one build a block of one inlined copy of it.
type place struct {
	function int32
	line     int
	copy     string
}

// paths is nil where the sides' lines do not mean the same.
func (t *table) paths() *pathTable {
	first := t.sides[0].runs[0]
	for _, side := range t.sides {
		for _, run := range side.runs {
			// Time skips many lines that a compiler profile counts.
			if a, b := first.Feedback, run.Feedback; side.omitted > 0 || (a == nil) != (b == nil) || a != nil && a.Probes != b.Probes {
				return nil
			}
		}
	}
	p := &pathTable{table: &table{by: ByLine}, functions: t, oneBuild: t.oneBuild(), relative: t.knowsStartLines()}
	if t.allCounted() {
		p.counted, p.oneBuild, p.otherFlows = true, true, t.otherFlows()
	} else if slices.ContainsFunc(t.sides, func(side *tally) bool { return side.counters() != nil }) {
		return nil
	}
	if !p.oneBuild && t.by != ByInline {
		return nil
	}
	numbers := map[place]int32{}
	for _, side := range t.sides {
		fine := &tally{selectedSide: side.selectedSide}
		for _, run := range side.runs {
			rowOf := make([]int32, len(run.samples))
			for i, sample := range run.samples {
				rowOf[i] = p.number(numbers, run.leaf(sample), run.rowOf[i])
			}
			fine.runs = append(fine.runs, runTally{selection: run.selection, rowOf: rowOf})
		}
		p.sides = append(p.sides, fine)
	}
	for _, side := range p.sides {
		for n := range p.rows {
			side.rowOf = append(side.rowOf, int32(n))
		}
		side.sum(len(p.rows))
	}
	return p
}

// oneBuild reports whether all runs sampled one event, on one kind of processor, in the same files.
func (t *table) oneBuild() bool {
	first := t.sides[0].runs[0]
	builds := make([]map[string]float64, len(t.sides))
	for i, side := range t.sides {
		builds[i] = map[string]float64{}
		if side.event().Name != first.event.Name || side.runs[0].Host.CPU != first.Host.CPU {
			return false
		}
		side.eachSample(func(l *profile.Location, _ int32, share float64) { builds[i][buildOf(l)] += share })
	}
	var shared float64
	for build, share := range builds[0] {
		if build != "" && !slices.ContainsFunc(builds, func(of map[string]float64) bool { return of[build] == 0 }) {
			shared += share
		}
	}
	return shared >= leastCoverage
}

func buildOf(l *profile.Location) string {
	if l.Mapping == nil || l.Address == 0 {
		return ""
	}
	m := cmp.Or(l.Mapping.CopyOf, l.Mapping)
	return cmp.Or(m.Fingerprint, m.BuildID)
}

func (t *table) knowsStartLines() bool {
	return !slices.ContainsFunc(t.sides, func(side *tally) bool {
		var lacking float64
		side.eachSample(func(l *profile.Location, _ int32, share float64) {
			if len(l.Frames) > 0 && l.Frames[0].StartLine == 0 {
				lacking += share
			}
		})
		return side.runs[0].Feedback == nil && lacking > 1-leastCoverage
	})
}

func (p *pathTable) number(numbers map[place]int32, l *profile.Location, function int32) int32 {
	at := place{function: function}
	switch {
	case p.counted:
		at.line = int(l.Frames[0].Discriminator)
	case p.oneBuild && hasPosition(l):
		for _, f := range l.Frames {
			at.copy += fmt.Sprint(f.Function, f.Line, f.Discriminator, ";")
		}
	case p.oneBuild && l.Symbol != nil:
		at.line = int((l.LinkAddress - l.Symbol.Start) / bytesPerPath)
	case len(l.Frames) > 0 && p.relative:
		at.line = l.Frames[0].Line - l.Frames[0].StartLine
	case len(l.Frames) > 0:
		at.line = l.Frames[0].Line
	}
	n, known := numbers[at]
	if !known {
		n, numbers[at] = int32(len(p.rows)), int32(len(p.rows))
		r := p.functions.rows[function]
		r.names, r.aliases = []string{placeName(l, at)}, nil
		if p.counted {
			r.unknown = r.unknown || p.otherFlows[p.functions.rows[function].names[0]]
			r.names[0] = fmt.Sprint("counter ", at.line)
		}
		// Line 0 is the compiler's own, and says nothing of a path in another build.
		r.unknown = r.unknown || !p.oneBuild && !p.ofCompilerProfiles() && (len(l.Frames) == 0 || l.Frames[0].Line == 0)
		p.rows, p.functionOf = append(p.rows, r), append(p.functionOf, function)
	}
	return n
}

func (p *pathTable) ofCompilerProfiles() bool { return p.functions.sides[0].runs[0].Feedback != nil }

func placeName(l *profile.Location, at place) string {
	switch {
	case len(l.Frames) > 0 && l.Frames[0].File != "":
		return fmt.Sprintf("%s:%d", path.Base(l.Frames[0].File), l.Frames[0].Line)
	case l.LinkAddress != 0:
		return fmt.Sprintf("+%#x", at.line*bytesPerPath)
	}
	return fmt.Sprintf("+%d", at.line)
}

// missed returns the places that a benchmark leaves cold within its hot functions,
// and their share of the field less what sampling alone would leave so.
func (p *pathTable) missed(side int) (rows []int, share float64) {
	field, benchmark, functions := p.sides[0], p.sides[side], p.functions.pair(0, side)
	hotFunctions, hot := hotSet(functions.test.shares, compilerHotShare), hotSet(benchmark.shares, compilerHotShare)
	fieldDraws, benchmarkDraws := field.draws(), benchmark.draws()
	var variance float64
	for _, n := range descending(field.shares) {
		weight, f := field.shares[n], p.functionOf[n]
		if weight == 0 || p.rows[n].unknown || !hotFunctions[f] {
			continue
		}
		// The samples that a benchmark on the same paths would have here. The field's
		// first sample is left out, since it is only why the place has a row.
		expected := max(weight-1/fieldDraws, 0) * benchmarkDraws * min(functions.test.shares[f]/functions.base.shares[f], 1)
		chance := math.Exp(-expected)
		share, variance = share-weight*chance, variance+square(weight)*chance*(1-chance)
		if !hot[n] && benchmark.shares[n] < coldRatio*weight || benchmark.shares[n] == 0 {
			rows, share = append(rows, n), share+weight
		}
	}
	return rows, max(fraction(share-z95*math.Sqrt(variance), 1-functions.base.unnamedShare(p.functions.rows)), 0)
}

// revise overrules a verdict by function where the benchmark takes other paths.
func (p *pathTable) revise(fit *BenchmarkFit) {
	_, missed := p.missed(fit.side)
	fit.MissedPaths = &missed
	doubtful, most := doubtfulMissedAcrossBuilds, mostMissedAcrossBuilds
	if p.oneBuild {
		doubtful, most = mostMissedInOneBuild, mostMissedInOneBuild
	}
	if missed <= doubtful || fit.Verdict == FitOverfit {
		return
	}
	fit.byPaths, fit.remoteness = true, max(fit.remoteness, p.pair(0, fit.side).distance())
	fit.Reason = fmt.Sprintf("The benchmark runs the field's functions on other paths: "+
		"it leaves lines cold that hold %s of the field's weight.",
		words.Percent(missed))
	if missed > most && (p.oneBuild || p.relative) {
		fit.Verdict, fit.FieldCoverage = FitOverfit, new(max(*fit.FieldCoverage-missed, 0))
		return
	}
	fit.Verdict = FitInconclusive
	fit.Reason = fmt.Sprintf("Within functions that both run, the benchmark leaves lines cold that hold %s of the field's weight. "+
		"That is other paths, or another build or source; record one build on both workloads.", words.Percent(missed))
}

// missedRows lists each line once, however many blocks and copies it has.
func (p *pathTable) missedRows(side int, opts Options) []FitRow {
	numbers, _ := p.missed(side)
	rows, places := []FitRow{}, map[[2]string]int{}
	for _, n := range numbers {
		label := p.functions.label(int(p.functionOf[n]), opts)
		label.Name, label.HotLines = p.rows[n].names[0]+" in "+label.Name, nil
		key := [2]string{label.Name, label.DSO}
		if _, listed := places[key]; !listed {
			places[key], rows = len(rows), append(rows, FitRow{label, new(0.0), new(0.0)})
		}
		*rows[places[key]].FieldShare += p.sides[0].shares[n]
		*rows[places[key]].BenchmarkShare += p.sides[side].shares[n]
	}
	slices.SortStableFunc(rows, func(a, b FitRow) int { return cmp.Compare(*b.FieldShare, *a.FieldShare) })
	return limited(rows, opts.Limit)
}

// rareWay is the share of a branch's outcomes below which a compiler lays one out as cold.
const rareWay = 0.02

// reviseByBranches overrules a verdict where the same lines run, but the branches between them go the other way.
func (fit *BenchmarkFit) reviseByBranches(field, benchmark []lbr.Conditional) {
	if len(field) == 0 || len(benchmark) == 0 {
		return
	}
	var compared BranchResult
	compared.compareConditions(field, benchmark, Options{})
	var all, flipped, missed float64
	for _, branch := range field {
		all += float64(branch.Taken.Count + branch.NotTaken.Count)
	}
	for _, flip := range compared.Flipped {
		flipped += float64(flip.Base.Count)
		if flip.Base.OtherShare < rareWay {
			missed += math.Round(float64(flip.Base.Count) * flip.Base.Share)
		}
	}
	flipped, missed = fraction(flipped, all), fraction(missed, all)
	fit.MissedBranches = &missed
	switch {
	case missed > mostMissedInOneBuild && fit.Verdict != FitOverfit:
		fit.Verdict, fit.remoteness = FitOverfit, max(fit.remoteness, flipped)
		fit.Reason = fmt.Sprintf("%s of the field's conditional branches go a way that the benchmark all but never takes.",
			words.Percent(missed))
	case flipped > mostMissedInOneBuild && fit.Verdict == FitRepresentative:
		fit.Verdict, fit.remoteness = FitDrifted, max(fit.remoteness, flipped)
		fit.Reason = fmt.Sprintf("The benchmark runs the field's code, "+
			"but %s of the field's conditional branches mostly go the other way in it.",
			words.Percent(flipped))
	}
}

package merge

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile/internal/pproffile"
)

// pprofLimit bounds the sum of a sample type, whose values are signed.
const pprofLimit = 1 << 62

// A pprofBlend is the sum of pprof profiles. A first pass measures the inputs,
// because all their sample types must fit at the scale that one of them sets.
type pprofBlend struct {
	*merger
	types string
	// countsOnly leaves each input only its counts of samples.
	countsOnly bool
	column     int // the sample type that shares are of
	// sums are the totals of each sample type at the inputs' factors.
	sums []float64
	// heat is each sampled function's weight, likewise.
	heat map[string]float64

	parts   []*pprof.Profile // the sum so far, then the inputs that it lacks
	waiting int              // the samples of those inputs
}

func (m *merger) mergePprof() error {
	if m.StripTargets || m.FoldedCopies > 0 {
		return errors.New("--strip-indirect-calls and --drop-folded are for LLVM and GCC profiles, not for pprof")
	}
	first := m.first.pprof
	b := &pprofBlend{
		merger: m, types: typesOf(first), column: pproffile.DefaultType(first),
		sums: make([]float64, len(first.SampleType)), heat: map[string]float64{},
	}
	err := m.each(b.measure)
	if errors.Is(err, errCountsOnly) {
		b = &pprofBlend{merger: m, types: sampleCounts, countsOnly: true, sums: make([]float64, 1), heat: map[string]float64{}}
		m.result.Diagnostics.Add(warn.OnlySampleCounts.New())
		err = m.each(b.measure)
	}
	if err != nil {
		return err
	}
	scale, err := b.scale()
	if err != nil {
		return err
	}
	if err := b.keepHottest(); err != nil {
		return err
	}
	if err := m.each(func(i int, s *source) error { return b.add(i, s.pprof, scale*m.factor(i)) }); err != nil {
		return err
	}
	if err := b.compact(); err != nil {
		return err
	}
	merged := b.parts[0]
	for _, sample := range merged.Sample {
		m.result.Total += uint64(sample.Value[b.column])
	}
	m.result.Functions, m.result.write = len(b.heat), merged.Write
	if _, unnamed := b.heat[""]; unnamed {
		m.result.Functions--
	}
	return nil
}

func typesOf(p *pprof.Profile) string {
	var types []string
	for _, kind := range p.SampleType {
		types = append(types, kind.Type+"/"+kind.Unit)
	}
	return strings.Join(types, ", ")
}

// sampleCounts is the one sample type of a profile that convert made for Go.
const sampleCounts = "samples/count"

var errCountsOnly = errors.New("the profiles share only their counts of samples")

// shareOnlyCounts reports whether one list of types is the counts alone, and
// the other has them. Profiles of two different events do not qualify.
func shareOnlyCounts(a, b string) bool {
	has := func(types string) bool { return slices.Contains(strings.Split(types, ", "), sampleCounts) }
	return a == sampleCounts && has(b) || b == sampleCounts && has(a)
}

// keepSampleCounts drops the other sample types of a profile that has the counts.
func keepSampleCounts(p *pprof.Profile) {
	column := slices.Index(strings.Split(typesOf(p), ", "), sampleCounts)
	if column < 0 {
		return
	}
	p.SampleType, p.DefaultSampleType = p.SampleType[column:column+1], ""
	for _, sample := range p.Sample {
		sample.Value = sample.Value[column : column+1]
	}
}

// leafOf names the function that holds a sample's address, or is empty.
func leafOf(sample *pprof.Sample) string {
	if len(sample.Location) == 0 || len(sample.Location[0].Line) == 0 {
		return ""
	}
	lines := sample.Location[0].Line
	return lines[len(lines)-1].Function.Name
}

func (b *pprofBlend) measure(i int, s *source) error {
	if b.countsOnly {
		keepSampleCounts(s.pprof)
	}
	if types := typesOf(s.pprof); types != b.types {
		if shareOnlyCounts(types, b.types) {
			return errCountsOnly
		}
		return fmt.Errorf("its sample types are %s, and those of %s are %s; merge profiles of one kind", types, b.inputs[0].Path, b.types)
	}
	sums := make([]float64, len(b.sums))
	for _, sample := range s.pprof.Sample {
		for column, value := range sample.Value {
			if value < 0 {
				return errors.New("it has negative values, as a difference does; merge the profiles that it was made from")
			}
			sums[column] += float64(value)
		}
	}
	if err := b.setSize(i, sums[b.column], sums[b.column]); err != nil || b.inputs[i].Weight == 0 {
		return err
	}
	for column, sum := range sums {
		b.sums[column] += sum * b.factor(i)
	}
	for _, sample := range s.pprof.Sample {
		b.heat[leafOf(sample)] += float64(sample.Value[b.column]) * b.factor(i)
	}
	return nil
}

// scale is what turns the inputs' factors into those of the result.
func (b *pprofBlend) scale() (float64, error) {
	most := pprofLimit / slices.Max(b.sums)
	if b.Raw {
		if most < 1 {
			return 0, errors.New("the sums are too large for pprof's 63 bits; use smaller weights, or leave out --raw")
		}
		return 1, nil
	}
	total, _ := b.leastTotal()
	if total > most {
		b.warnTooWide(most)
	}
	return min(total, most), nil
}

func (b *pprofBlend) keepHottest() error {
	if b.Keep <= 0 {
		return nil
	}
	if _, unnamed := b.heat[""]; unnamed && len(b.heat) == 1 {
		return errors.New("--keep needs function names, and the profiles have none; add them with proflens convert --to pprof")
	}
	delete(b.heat, "")
	names := slices.SortedFunc(maps.Keys(b.heat), func(x, y string) int {
		return cmp.Or(cmp.Compare(b.heat[y], b.heat[x]), strings.Compare(x, y))
	})
	cold := names[min(b.Keep, len(names)):]
	for _, name := range cold {
		delete(b.heat, name)
	}
	b.result.ColdFunctions = new(len(cold))
	return nil
}

func (b *pprofBlend) add(i int, p *pprof.Profile, factor float64) error {
	if b.countsOnly {
		keepSampleCounts(p)
	}
	if typesOf(p) != b.types {
		return errors.New("it changed while it was being merged")
	}
	p.Sample = slices.DeleteFunc(p.Sample, func(sample *pprof.Sample) bool {
		_, hot := b.heat[leafOf(sample)]
		if !hot {
			b.tallies[i].kept -= float64(sample.Value[b.column])
		}
		return !hot
	})
	scaleSamples(p, factor)
	if p.PeriodType == nil {
		p.PeriodType = &pprof.ValueType{}
	}
	if len(b.parts) > 0 {
		p.PeriodType = b.parts[0].PeriodType // equal sample types are what matters
	}
	b.parts = append(b.parts, p)
	// Each round copies the sum, so wait for as many samples as it has.
	b.waiting += len(p.Sample) + len(p.Location) + 1
	if b.waiting < len(b.parts[0].Sample) {
		return nil
	}
	return b.compact()
}

func (b *pprofBlend) compact() error {
	merged, err := pprof.Merge(b.parts)
	b.parts, b.waiting = []*pprof.Profile{merged}, 0
	return err
}

// scaleSamples carries what rounding leaves over to the next sample. Most
// counts are 1, so rounding each alone would undo a factor such as 1.4.
func scaleSamples(p *pprof.Profile, factor float64) {
	whole, fraction := math.Modf(factor)
	if math.Abs(factor-math.Round(factor)) < 1e-12*factor {
		whole, fraction = math.Round(factor), 0
	}
	carried := make([]float64, len(p.SampleType))
	for _, sample := range p.Sample {
		for column, value := range sample.Value {
			if value != 0 {
				carried[column] += float64(value) * fraction
				extra := max(math.Round(carried[column]), 0)
				carried[column] -= extra
				sample.Value[column] = value*int64(whole) + int64(extra)
			}
		}
	}
}

package scores

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

type subjectKey struct{ benchmark, metric string }

// Compare tests each side against the base, for every metric of every benchmark
// that both have.
func Compare(data *Data, options Options) (*Result, error) {
	result := &Result{
		Correction: cmp.Or(options.Correction, Holm), Threshold: options.Threshold, Sweep: data.Sweep, Inputs: data.Inputs,
		Comparisons: []Comparison{}, Samples: []Sample{}, Diagnostics: warn.Of(data.Warnings, data.Diagnostics),
	}
	var err error
	result.Labels, err = labels(data.Series, options.Base)
	if err != nil {
		return nil, err
	}
	subjects, err := options.choose(data.Series)
	if err != nil {
		return nil, err
	}
	for _, sides := range subjects.all {
		slices.SortStableFunc(*sides, func(a, b *Series) int {
			return slices.Index(result.Labels, a.Label) - slices.Index(result.Labels, b.Label)
		})
		if err := result.addSubject(*sides, options); err != nil {
			return nil, err
		}
	}
	result.judge()
	result.examineBlocks()
	result.GeoMeans = geoMeans(result.Comparisons)
	result.Missing = missing(subjects, result.Labels)
	result.Outcomes = outcomes(data.Series)
	if len(result.Labels) > 1 && len(result.Comparisons) == 0 {
		result.Diagnostics.Add(warn.NoScoresCompared.New(result.Labels[0]))
	}
	if result.Threshold != nil {
		result.gate(*result.Threshold)
	}
	result.Warnings = result.Diagnostics.Messages()
	return result, nil
}

// maxSides bounds the work, which grows with sides × benchmarks.
const maxSides = 1000

// labels lists the sides, with the base first.
func labels(all []*Series, base string) ([]string, error) {
	var seen ordered[string, struct{}]
	for _, series := range all {
		seen.at(series.Label)
	}
	list := append([]string{}, seen.keys...)
	if len(list) > maxSides {
		return nil, fmt.Errorf("%s is more than the limit of %s; is the right column the label?", words.Count(len(list), "side"),
			words.Number(maxSides))
	}
	if base == "" {
		return list, nil
	}
	at := slices.Index(list, base)
	if at < 0 {
		return nil, fmt.Errorf("--base: no side is labelled %q; there are %s", base, words.List(list, 10))
	}
	return slices.Insert(slices.Delete(list, at, at+1), 0, base), nil
}

// choose groups the series that are to be compared.
func (o Options) choose(all []*Series) (*ordered[subjectKey, []*Series], error) {
	var metrics ordered[string, struct{}]
	subjects := &ordered[subjectKey, []*Series]{}
	for _, series := range all {
		if series.Metric == "" { // it only counts failures
			continue
		}
		metrics.at(series.Metric)
		if len(o.Metrics) == 0 || slices.Contains(o.Metrics, series.Metric) {
			sides := subjects.at(subjectKey{series.Benchmark, series.Metric})
			*sides = append(*sides, series)
		}
	}
	named := slices.Clone(o.Metrics)
	for name := range o.Better {
		named = append(named, name)
	}
	slices.Sort(named)
	for _, name := range named {
		if name != "" && metrics.values[name] == nil && len(all) > 0 {
			return nil, fmt.Errorf("no metric is named %q; there are %s", name, words.List(metrics.keys, 20))
		}
	}
	return subjects, nil
}

// addSubject describes the sides of one subject, and compares them if the base is among them.
func (r *Result) addSubject(sides []*Series, options Options) error {
	subject := r.subject(sides[0], options)
	var base Side
	for i, original := range sides {
		series, err := original.in(subject.Unit)
		if err != nil {
			return err
		}
		side := describe(series)
		r.Samples = append(r.Samples, Sample{subject, side})
		if i == 0 {
			base = side
		} else if base.Label == r.Labels[0] {
			c := Comparison{Subject: subject, Base: base, Test: side, Notes: []string{}, sequential: r.sequential(subject.Metric)}
			if err := c.run(sides[0], series, options.Test); err != nil {
				return fmt.Errorf("%s, %s: %w", subject.Benchmark, subject.Metric, err)
			}
			r.Comparisons = append(r.Comparisons, c)
		}
		if (original.Unit == "") != (subject.Unit == "") && side.N > 0 && base.N > 0 {
			r.Diagnostics.Add(warn.UnitAssumed.New(
				base.Label, side.Label, warn.Subject(subject.Metric), subject.Unit+original.Unit))
		}
	}
	return nil
}

func (r *Result) subject(s *Series, options Options) Subject {
	override, byUnit := cmp.Or(options.Better[s.Metric], options.Better[""]), s.sureDirection()
	if override == "" && byUnit != "" && s.Better != "" && byUnit != s.Better {
		r.Diagnostics.Add(warn.DirectionOverruled.New(
			s.Better, s.Unit, byUnit))
	}
	better := cmp.Or(override, byUnit, s.Better, nameDirection(s.Metric))
	return Subject{
		Benchmark: s.Benchmark, Metric: s.Metric, Unit: s.Unit, Better: cmp.Or(better, Lower), BetterAssumed: better == "",
		Secondary: s.Secondary && len(options.Metrics) == 0,
	}
}

// in returns the series in another unit.
func (s *Series) in(unit string) (*Series, error) {
	if s.Unit == unit || s.Unit == "" || unit == "" {
		return s, nil
	}
	factor, ok := conversion(s.Unit, unit)
	if !ok {
		return nil, fmt.Errorf("%s, %s: %s has it in %s, which does not convert to %s; choose other metrics with --metric",
			s.Benchmark, s.Metric, s.Label, s.Unit, unit)
	}
	converted := *s
	converted.Unit, converted.Values = unit, slices.Clone(s.Values)
	for i := range converted.Values {
		converted.Values[i] *= factor
	}
	if s.Summary != nil {
		converted.Summary = new(*s.Summary)
		converted.Summary.Mean *= factor
		converted.Summary.SD *= factor
	}
	return &converted, nil
}

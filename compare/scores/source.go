package scores

import (
	"cmp"
	"fmt"
	"math"

	"github.com/proflens/proflens/compare/stats"
	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/warn"
)

// A source is what one input holds. Its labels are empty if it names none.
type source struct {
	Input
	ReadOptions
	// format is the name of the one that was read.
	format string
	series ordered[seriesKey, Series]
	// sweep takes the place of series, for formats that hold whole runs.
	sweep *Sweep
	// packages holds the Go package of each benchmark, by its qualified name.
	packages    map[string]string
	diagnostics diagnostic.List
}

func (s *source) warn(d diagnostic.Diagnostic) { s.diagnostics.Add(warn.About(s.Path, d)...) }

func (s *source) at(key seriesKey) *Series {
	series := s.series.at(key)
	series.Benchmark, series.Metric, series.Label = key.benchmark, key.metric, key.label
	return series
}

// add appends values to a series, in the unit that the series began with.
func (s *source) add(key seriesKey, unit string, values ...float64) error {
	return s.at(key).absorb(&Series{Benchmark: key.benchmark, Metric: key.metric, Label: key.label, Unit: unit, Values: values})
}

// fail counts a run that gave no value of any metric.
func (s *source) fail(benchmark, label string) { s.at(seriesKey{benchmark, "", label}).Failed++ }

// failWhole makes the input one failed run.
func (s *source) failWhole(why string) {
	s.sweep = &Sweep{Runs: []Run{{Benchmark: defaultBenchmark, Failure: why, Values: map[string]*float64{}}}}
	s.format = ""
	s.warn(warn.ScoresRunFailed.New(why))
}

// defaultBenchmark is the name where a format has none.
const defaultBenchmark = "benchmark"

// all returns the series, whichever way they are held.
func (s *source) all() []*Series {
	if s.sweep != nil {
		return s.sweep.Data().Series
	}
	var list []*Series
	for _, series := range s.series.all {
		list = append(list, series)
	}
	return list
}

// rename changes the benchmark and label of everything in the source.
func (s *source) rename(change func(benchmark, label *string)) {
	for _, series := range s.series.all {
		change(&series.Benchmark, &series.Label)
	}
	if s.sweep != nil {
		for i := range s.sweep.Runs {
			change(&s.sweep.Runs[i].Benchmark, &s.sweep.Runs[i].Label)
		}
	}
}

func (s *Series) empty() bool { return len(s.Values) == 0 && s.Summary == nil && len(s.processes) == 0 }

// absorb pools another series into this one.
func (s *Series) absorb(other *Series) error {
	if !other.empty() {
		s.oneProcess = s.empty() && other.oneProcess
	}
	if s.empty() {
		s.Unit = cmp.Or(other.Unit, s.Unit)
	} else if (s.Unit == "") != (other.Unit == "") && !other.empty() {
		return fmt.Errorf("some values of %s are in %s and some have no unit; give a unit for all or for none", s.Metric, s.Unit+other.Unit)
	}
	other, err := other.in(s.Unit)
	if err != nil {
		return err
	}
	if s.Summary != nil || other.Summary != nil {
		s.Summary, s.Values = new(pool(s.summary(), other.summary())), nil
	} else {
		s.Values, s.Blocks = append(s.Values, other.Values...), append(s.Blocks, other.Blocks...)
	}
	s.processes, s.stated = append(s.processes, other.processes...), cmp.Or(s.stated, other.stated)
	s.Session += other.Session
	s.Failed += other.Failed
	s.Better, s.Unavailable = cmp.Or(s.Better, other.Better), cmp.Or(s.Unavailable, other.Unavailable)
	s.Secondary, s.Scaled, s.UpperBound = s.Secondary || other.Secondary, s.Scaled || other.Scaled, s.UpperBound || other.UpperBound
	return nil
}

// pool describes the values of two samples together.
func pool(a, b stats.Summary) stats.Summary {
	if a.N == 0 {
		return b
	} else if b.N == 0 {
		return a
	}
	n, m, gap := float64(a.N), float64(b.N), b.Mean-a.Mean
	squares := (n-1)*a.SD*a.SD + (m-1)*b.SD*b.SD + gap*gap*n*m/(n+m)
	return stats.Summary{N: a.N + b.N, Mean: a.Mean + gap*m/(n+m), SD: math.Sqrt(squares / (n + m - 1))}
}

// addSummary adds n values of which only the mean and the sample SD are known.
func (s *source) addSummary(key seriesKey, unit string, n, mean, sd float64) error {
	series, err := summarized(key, unit, n, mean, sd)
	if err != nil {
		return err
	}
	return s.at(key).absorb(series)
}

func summarized(key seriesKey, unit string, n, mean, sd float64) (*Series, error) {
	series := &Series{Benchmark: key.benchmark, Metric: key.metric, Label: key.label, Unit: unit}
	switch {
	case n < 1 || n > 1e12 || n != math.Trunc(n) || sd < 0 || finite(mean+sd) == nil:
		return nil, fmt.Errorf("%s has a count of %g and a deviation of %g", key.metric, n, sd)
	case n == 1:
		series.Values = []float64{mean}
	default:
		series.Summary = &stats.Summary{N: int(n), Mean: mean, SD: sd}
	}
	return series, nil
}

// deviationOf is the SD of n values whose mean has this margin at 99.9%, as JMH and BenchmarkDotNet print it.
func deviationOf(margin, n float64) float64 {
	return margin * math.Sqrt(n) / stats.TQuantile(0.9995, n-1)
}

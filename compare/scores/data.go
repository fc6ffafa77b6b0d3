// Package scores reads benchmark results from many tools and tests them for
// differences. [Read] gathers the sides, and [Compare] judges each against the first.
package scores

import (
	"github.com/proflens/proflens/compare/stats"

	"github.com/proflens/proflens/diagnostic"
)

// Data is the scores of every side, in the order in which they were met. The
// first label is the base.
type Data struct {
	Series []*Series
	// Sweep holds the whole runs, for the sources that have them. It may be nil.
	Sweep *Sweep
	// Inputs says how each file was read.
	Inputs      []InputFormat
	Warnings    []string
	Diagnostics diagnostic.List
}

// An InputFormat names the format, one of [Formats], in which a file was read.
type InputFormat struct {
	Path string `json:"path"`
	// Format is empty for a file that counts as a failed run.
	Format string `json:"format"`
}

// A Series is one side's values of one metric of one benchmark.
type Series struct {
	Benchmark, Metric, Label string
	Unit                     string
	// Better is what the source declares, if anything. The unit comes first.
	Better Direction
	// Secondary marks a metric that explains a result but does not decide it.
	Secondary bool
	// Values are finite.
	Values []float64
	// Blocks names each value's block, or is nil. The values of a block are not
	// independent, so a block counts as one observation.
	Blocks []string
	// Session says where the blocks were run. Two series are paired if they
	// have the same session and it is not empty.
	Session string
	// Summary stands in for the values where the source gives none.
	Summary *stats.Summary
	// Failed counts the runs that failed, and so have no value.
	Failed int
	// Unavailable says why the metric could not be measured.
	Unavailable string
	// Scaled marks counts that were extrapolated from part of a run, and
	// UpperBound values that the truth may lie anywhere below.
	Scaled, UpperBound bool

	// stated is a direction that the source spells out, which overrules the unit.
	stated Direction
	// processes holds the values by process until Read has them all. oneProcess marks values that share one.
	processes  []*Series
	oneProcess bool
}

type seriesKey struct{ benchmark, metric, label string }

func (s *Series) key() seriesKey { return seriesKey{s.Benchmark, s.Metric, s.Label} }

func (s *Series) summary() stats.Summary {
	if s.Summary != nil {
		return *s.Summary
	}
	return stats.Summarize(s.Values)
}

// An ordered is a map that remembers the order of its keys.
type ordered[K comparable, V any] struct {
	keys   []K
	values map[K]*V
}

// at returns the value of a key, which it adds if need be.
func (o *ordered[K, V]) at(key K) *V {
	if o.values[key] == nil {
		if o.values == nil {
			o.values = map[K]*V{}
		}
		o.keys, o.values[key] = append(o.keys, key), new(V)
	}
	return o.values[key]
}

func (o *ordered[K, V]) all(yield func(K, *V) bool) {
	for _, key := range o.keys {
		if !yield(key, o.values[key]) {
			return
		}
	}
}

package scores

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare/stats"
)

type jmhResult struct {
	Benchmark, Mode  string
	Threads          int
	Params           map[string]any
	PrimaryMetric    jmhMetric
	SecondaryMetrics map[string]jmhMetric
}

type jmhMetric struct {
	Score     any
	ScoreUnit string
	// RawData has each fork's iterations. In sample mode, RawDataHistogram has
	// pairs of a value and its count for each of those.
	RawData          [][]any
	RawDataHistogram [][][][2]float64
}

// jmhKey names a result's primary metric or one of its secondary ones, and makes its series.
func (s *source) jmhKey(result jmhResult, secondary string) seriesKey {
	name := result.Benchmark
	for _, param := range slices.Sorted(maps.Keys(result.Params)) {
		name += fmt.Sprintf(" %s=%v", param, result.Params[param])
	}
	if result.Threads > 1 {
		name += fmt.Sprintf(" threads=%d", result.Threads)
	}
	key := seriesKey{name, strings.TrimSpace(result.Mode + " " + secondary), ""}
	series := s.at(key)
	series.Secondary = secondary != ""
	// These profilers measure the JVM's overheads, of which even a rate is a cost.
	if profiler, _, _ := strings.Cut(strings.TrimPrefix(secondary, "·"), "."); isOneOf(profiler, "gc", "compiler", "class", "safepoints") {
		series.stated = Lower
	}
	return key
}

func (s *source) addJMH(result jmhResult) error {
	err := s.addJMHMetric(s.jmhKey(result, ""), result.PrimaryMetric)
	for _, metric := range slices.Sorted(maps.Keys(result.SecondaryMetrics)) {
		err = cmp.Or(err, s.addJMHMetric(s.jmhKey(result, metric), result.SecondaryMetrics[metric]))
	}
	return err
}

// addJMHMetric adds each fork as a process.
func (s *source) addJMHMetric(key seriesKey, metric jmhMetric) error {
	forks := metric.RawData
	for _, fork := range metric.RawDataHistogram {
		var means []any
		for _, histogram := range fork {
			var iteration stats.Summary
			for _, bin := range histogram {
				iteration = pool(iteration, stats.Summary{N: int(max(0, min(bin[1], 1e12))), Mean: bin[0]})
			}
			means = append(means, iteration.Mean)
		}
		forks = append(forks, means)
	}
	if len(forks) == 0 {
		forks = [][]any{{metric.Score}}
	}
	for _, fork := range forks {
		if err := s.addIterations(key, metric.ScoreUnit, s.numbersIn(key.metric, fork)); err != nil {
			return err
		}
	}
	return nil
}

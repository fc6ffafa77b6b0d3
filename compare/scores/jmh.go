package scores

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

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

func (s *source) addJMH(result jmhResult) error {
	name := result.Benchmark
	for _, param := range slices.Sorted(maps.Keys(result.Params)) {
		name += fmt.Sprintf(" %s=%v", param, result.Params[param])
	}
	if result.Threads > 1 {
		name += fmt.Sprintf(" threads=%d", result.Threads)
	}
	if err := s.addJMHMetric(seriesKey{name, result.Mode, ""}, result.PrimaryMetric); err != nil {
		return err
	}
	for _, metric := range slices.Sorted(maps.Keys(result.SecondaryMetrics)) {
		key := seriesKey{name, result.Mode + " " + metric, ""}
		if err := s.addJMHMetric(key, result.SecondaryMetrics[metric]); err != nil {
			return err
		}
		s.at(key).Secondary = true
	}
	return nil
}

// addJMHMetric makes each fork a block, because its iterations share one JVM's luck.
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
	series := s.at(key)
	for _, fork := range forks {
		block := strconv.Itoa(len(series.Values))
		if err := s.addJSON(key, metric.ScoreUnit, fork); err != nil {
			return err
		}
		for len(forks) > 1 && len(series.Blocks) < len(series.Values) {
			series.Blocks = append(series.Blocks, block)
		}
	}
	return nil
}

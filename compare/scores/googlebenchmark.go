package scores

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

type googleBenchmarkFile struct{ Benchmarks []googleBenchmarkRow }

// A googleBenchmarkRow has a key of its own for each of the user's counters.
type googleBenchmarkRow map[string]any

func (r googleBenchmarkRow) text(key string) string {
	text, _ := r[key].(string)
	return text
}

// metrics maps the row's measured keys to their units.
func (r googleBenchmarkRow) metrics() (names []string, units map[string]string) {
	time := cmp.Or(r.text("time_unit"), "ns")
	units = map[string]string{"real_time": time, "cpu_time": time, "bytes_per_second": "B/s", "items_per_second": "items/s"}
	names = []string{"real_time", "cpu_time"}
	for _, name := range slices.Sorted(maps.Keys(r)) {
		_, isNumber := r[name].(float64)
		if isNumber && !isOneOf(name, "real_time", "cpu_time", "iterations", "repetitions", "repetition_index", "threads", "family_index",
			"per_family_instance_index") {
			names = append(names, name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return r[name] == nil }), units
}

func (s *source) addGoogleBenchmark(file googleBenchmarkFile) error {
	measured := map[string]bool{}
	deviations := map[string]googleBenchmarkRow{}
	for _, r := range file.Benchmarks {
		name := cmp.Or(r.text("run_name"), r.text("name"))
		// Files from before run_type mark their aggregates only by name.
		stem := name[:max(0, strings.LastIndexByte(name, '_'))]
		switch {
		case r.text("aggregate_name") == "stddev":
			deviations[name] = r
		case r.text("run_type") == "aggregate", r["skipped"] == true, r["real_time"] == nil && r["error_occurred"] != true,
			r["run_type"] == nil && measured[stem] && isOneOf(name[len(stem):], "_mean", "_median", "_stddev", "_cv"):
		case r["error_occurred"] == true:
			s.fail(name, "")
		default:
			measured[name] = true
			names, units := r.metrics()
			for _, metric := range names {
				key := seriesKey{name, metric, ""}
				if err := s.addJSON(key, units[metric], r[metric]); err != nil {
					return err
				}
				s.at(key).Secondary = !strings.HasSuffix(metric, "_time")
			}
		}
	}
	for _, r := range file.Benchmarks {
		if name := r.text("run_name"); r.text("aggregate_name") == "mean" && !measured[name] && deviations[name] != nil {
			if err := s.addGoogleAggregates(name, r, deviations[name]); err != nil {
				return err
			}
		}
	}
	return nil
}

// addGoogleAggregates reads a benchmark of which only the aggregates were reported.
func (s *source) addGoogleAggregates(name string, means, deviations googleBenchmarkRow) error {
	n, _ := means["repetitions"].(float64)
	names, units := means.metrics()
	for _, metric := range names {
		mean, hasMean := means[metric].(float64)
		if sd, hasSD := deviations[metric].(float64); hasMean && hasSD {
			if err := s.addSummary(seriesKey{name, metric, ""}, units[metric], n, mean, sd); err != nil {
				return err
			}
		}
	}
	return nil
}

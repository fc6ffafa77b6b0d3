package scores

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/warn"
)

// A googleBenchmarkFile is one process's results. The console's text and CSV are brought to this form too.
type googleBenchmarkFile struct{ Benchmarks []googleBenchmarkRow }

func isGoogleJSON(o object) bool {
	return hasKeys("benchmarks", "context")(o) || listsWith("benchmarks", "real_time")(o) || listsWith("benchmarks", "error_occurred")(o)
}

// A googleBenchmarkRow has a key of its own for each of the user's counters.
type googleBenchmarkRow map[string]any

func (r googleBenchmarkRow) text(key string) string {
	text, _ := r[key].(string)
	return text
}

func (r googleBenchmarkRow) number(key string) float64 {
	number, _ := r[key].(float64)
	return number
}

func (r googleBenchmarkRow) metrics() []string {
	names := []string{"real_time", "cpu_time"}
	for _, name := range slices.Sorted(maps.Keys(r)) {
		if isFloat(r[name]) &&
			!isOneOf(name, "real_time", "cpu_time", "iterations", "repetitions", "repetition_index", "threads", "family_index",
				"per_family_instance_index") {
			names = append(names, name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return r[name] == nil })
}

func (r googleBenchmarkRow) unit(metric string) string {
	time := cmp.Or(r.text("time_unit"), "ns")
	return map[string]string{"real_time": time, "cpu_time": time, "bytes_per_second": "B/s", "items_per_second": "items/s"}[metric]
}

// A googleBenchmark is the rows of one registered benchmark.
type googleBenchmark struct {
	name       string
	runs       []googleBenchmarkRow
	aggregates map[string]googleBenchmarkRow
}

// markAggregates does for text, CSV and old JSON what run_type and its kin do in today's JSON.
func markAggregates(rows []googleBenchmarkRow) {
	named := map[string]googleBenchmarkRow{}
	for _, r := range rows {
		named[r.text("name")] = r
	}
	for _, r := range rows {
		name := r.text("name")
		cut := strings.LastIndexByte(name, '_')
		if cut < 0 || r["run_type"] != nil || r["aggregate_name"] != nil {
			continue
		}
		// An aggregate has the number of repetitions in place of the iterations.
		stem, mean, sd := name[:cut], named[name[:cut]+"_mean"], named[name[:cut]+"_stddev"]
		likeMean := mean != nil && sd != nil && r.number("iterations") == mean.number("iterations") &&
			sd.number("iterations") == mean.number("iterations")
		if likeMean || named[stem] != nil && isOneOf(name[cut+1:], "mean", "median", "stddev", "cv") {
			r["run_type"], r["run_name"], r["aggregate_name"], r["repetitions"] = "aggregate", stem, name[cut+1:], r["iterations"]
		}
	}
}

// groupGoogleRows keeps apart the benchmarks that were registered under one name.
func groupGoogleRows(rows []googleBenchmarkRow) (all []*googleBenchmark) {
	markAggregates(rows)
	latest := map[string]*googleBenchmark{}
	for _, r := range rows {
		name, isAggregate := cmp.Or(r.text("run_name"), r.text("name")), r.text("run_type") == "aggregate" || r["aggregate_name"] != nil
		id := fmt.Sprint(name, " ", r["family_index"], " ", r["per_family_instance_index"])
		b := latest[id]
		if b == nil || b.aggregates[r.text("aggregate_name")] != nil && r["family_index"] == nil ||
			!isAggregate && r["family_index"] == nil && (len(b.aggregates) > 0 || r["repetition_index"] == 0.0) {
			b = &googleBenchmark{name: name, aggregates: map[string]googleBenchmarkRow{}}
			all, latest[id] = append(all, b), b
		}
		if isAggregate {
			b.aggregates[r.text("aggregate_name")] = r
		} else if r["skipped"] != true && (r["real_time"] != nil || r["error_occurred"] == true) {
			b.runs = append(b.runs, r)
		}
	}
	return slices.DeleteFunc(all, func(b *googleBenchmark) bool { return len(b.runs) == 0 && b.aggregates["mean"] == nil })
}

func (s *source) addGoogleBenchmark(file googleBenchmarkFile) error {
	seen := namesakes{}
	for _, b := range groupGoogleRows(slices.DeleteFunc(file.Benchmarks, func(r googleBenchmarkRow) bool { return r == nil })) {
		name := seen.distinct(b.name)
		if name != b.name {
			s.warn(warn.BenchmarkNamesakes.New(b.name))
		}
		add := s.addGoogleRuns
		if len(b.runs) == 0 {
			add = s.addGoogleAggregates
		}
		if err := add(name, b); err != nil {
			return err
		}
	}
	for key, series := range s.series.all {
		series.Secondary = key.metric != "" && !strings.HasSuffix(key.metric, "_time")
	}
	return nil
}

func (s *source) addGoogleRuns(name string, b *googleBenchmark) error {
	var metrics ordered[string, Series]
	for _, r := range b.runs {
		if r["error_occurred"] == true {
			s.fail(name, "")
			continue
		}
		for _, metric := range r.metrics() {
			if err := metrics.at(metric).absorb(&Series{Unit: r.unit(metric), Values: s.numbersIn(metric, r[metric])}); err != nil {
				return err
			}
		}
	}
	for metric, series := range metrics.all {
		if err := s.addIterations(seriesKey{name, metric, ""}, series.Unit, series.Values); err != nil {
			return err
		}
	}
	return nil
}

// addGoogleAggregates reads a benchmark of which only the aggregates were reported.
func (s *source) addGoogleAggregates(name string, b *googleBenchmark) (err error) {
	means, deviations := b.aggregates["mean"], b.aggregates["stddev"]
	n := means.number("repetitions")
	for _, metric := range means.metrics() {
		switch key := (seriesKey{name, metric, ""}); {
		case !isFloat(means[metric]):
		case n >= 1 && isFloat(deviations[metric]):
			err = cmp.Or(err, s.addEstimate(key, means.unit(metric), n, means.number(metric), deviations.number(metric)))
		default:
			err = cmp.Or(err, s.addMean(key, means.unit(metric), means.number(metric)))
		}
	}
	return err
}

package scores

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

func isLNT(o object) bool {
	return hasKeys("machine", "run", "tests")(o) || hasKeys("Machine", "Run", "Tests")(o)
}

// An lntReport has an object for each test or, before format 2, for each metric of a test.
type lntReport struct{ Tests []map[string]any }

// lntSuffixes are the metrics as they end a test's name before format 2.
var lntSuffixes = map[string]string{
	"exec": "execution_time", "compile": "compile_time", "mem": "mem_bytes", "size": "size_bytes",
	"wall": "wall_time", "user": "user_time", "sys": "sys_time",
}

func (s *source) addLNT(report lntReport) error {
	var tests ordered[string, ordered[string, []any]]
	for _, test := range report.Tests {
		name, _ := cmp.Or(test["name"], test["Name"]).(string)
		if data := test["Data"]; data != nil {
			var metric string
			name, metric = splitLNTName(name)
			test = map[string]any{metric: data}
		}
		for _, metric := range slices.Sorted(maps.Keys(test)) {
			samples, isList := test[metric].([]any)
			if !isList {
				samples = []any{test[metric]}
			}
			if slices.ContainsFunc(samples, isFloat) && !isOneOf(metric, "id", "run_id", "test_id", "hash", "hash_status") {
				list := tests.at(name).at(metric)
				*list = append(*list, samples...)
			}
		}
	}
	for name, metrics := range tests.all {
		if err := s.addLNTTest(name, metrics); err != nil {
			return err
		}
	}
	return nil
}

// splitLNTName takes apart SUITE.TEST.METRIC, which ".status" may follow.
func splitLNTName(whole string) (name, metric string) {
	_, name, _ = strings.Cut(whole, ".")
	name, isStatus := strings.CutSuffix(name, ".status")
	dot := strings.LastIndexByte(name, '.')
	metric = cmp.Or(lntSuffixes[name[dot+1:]], name[dot+1:])
	if isStatus {
		metric = lntStatusOf(metric)
	}
	return name[:max(dot, 0)], metric
}

func lntStatusOf(metric string) string {
	if metric == "score" {
		return "execution_status"
	}
	stem, _, _ := strings.Cut(metric, "_")
	return stem + "_status"
}

func (s *source) addLNTTest(name string, metrics *ordered[string, []any]) error {
	failed := func(status any) bool { return status != nil && status != 0.0 }
	for metric, samples := range metrics.all {
		if strings.HasSuffix(metric, "_status") {
			if n := len(*samples) - len(slices.DeleteFunc(slices.Clone(*samples), failed)); n > 0 {
				outcome := s.at(seriesKey{name, "", ""})
				outcome.Failed = max(outcome.Failed, n)
			}
			continue
		}
		var statuses, passed []any
		if list := metrics.values[lntStatusOf(metric)]; list != nil {
			statuses = *list
		}
		// Unless each sample has a status, any of them may be the one that failed.
		for i, sample := range *samples {
			if len(statuses) == len(*samples) && !failed(statuses[i]) || !slices.ContainsFunc(statuses, failed) {
				passed = append(passed, sample)
			}
		}
		unit := map[string]string{"time": "s", "bytes": "B", "size": "B"}[metric[strings.LastIndexByte(metric, '_')+1:]]
		if err := s.addJSON(seriesKey{name, metric, ""}, unit, passed); err != nil {
			return err
		}
	}
	return nil
}

package investigate

import (
	"bytes"
	"cmp"
	"os"
	"slices"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// compareScores tests all the workloads together, so that one correction for
// many comparisons covers them.
func (v *investigation) compareScores() {
	all := &scores.Data{}
	var workloads []string
	for _, m := range v.plan.Scores {
		workloads = words.AppendNew(workloads, m.Workload)
	}
	for _, workload := range workloads {
		if data := v.readScores(workload); data != nil {
			all.Series = append(all.Series, data.Series...)
			v.result.Diagnostics.Add(warn.Of(data.Warnings, data.Diagnostics)...)
		}
	}
	if len(workloads) == 0 {
		v.result.skip(BenchStep, "", "it needs two binaries and a command to run, or --scores")
	}
	if len(all.Series) == 0 {
		return
	}
	v.series = all.Series
	options := scores.Options{Better: v.plan.Better}
	if len(v.plan.Builds) > 0 && slices.ContainsFunc(all.Series, func(s *scores.Series) bool { return s.Label == v.plan.Builds[0].Name }) {
		options.Base = v.plan.Builds[0].Name
	}
	var err error
	if v.result.Bench, err = scores.Compare(all, options); err != nil {
		v.result.skip(BenchStep, "", err.Error())
		return
	}
	v.result.Diagnostics.Add(warn.Of(v.result.Bench.Warnings, v.result.Bench.Diagnostics)...)
}

// readScores reads the files of one workload, or those that name their own.
func (v *investigation) readScores(workload string) *scores.Data {
	var inputs []scores.Input
	for _, m := range v.plan.Scores {
		if m.Workload != workload {
			continue
		}
		content, err := os.ReadFile(v.path(m.Path))
		if err != nil {
			v.result.skip(BenchStep, workload, cmp.Or(m.Problem, err.Error()))
			return nil
		}
		v.result.Diagnostics.Add(m.diagnostics()...)
		inputs = append(inputs, scores.Input{Path: cmp.Or(m.Origin, v.path(m.Path)), Label: m.Build, Reader: bytes.NewReader(content)})
	}
	data, err := scores.Read(inputs, scores.ReadOptions{})
	if err != nil {
		v.result.skip(BenchStep, workload, err.Error())
		return nil
	}
	several := slices.ContainsFunc(data.Series, func(s *scores.Series) bool { return s.Benchmark != data.Series[0].Benchmark })
	for _, series := range data.Series {
		if workload != "" && several {
			series.Benchmark = workload + "/" + series.Benchmark
		} else if workload != "" {
			series.Benchmark = workload
		}
	}
	return data
}

package investigate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/cause"
	"github.com/proflens/proflens/internal/command/investigate/judge"
	"github.com/proflens/proflens/internal/command/investigate/outputs"
)

// judge gathers the evidence on each build and workload, and has it judged.
func (v *investigation) judge() {
	r := v.result
	var trials []judge.Trial
	for _, c := range r.Headline() {
		t := v.trial(workloadOf(c), c.Base.Label, c.Test.Label)
		t.Benchmark, t.Score = c.Benchmark, v.score(c)
		if t.Score != nil && c.Metric == "wall" {
			t.Time = v.timeSplit(c)
		}
		trials = append(trials, t)
	}
	for _, workload := range v.plan.Workloads {
		for _, build := range v.plan.Builds[min(1, len(v.plan.Builds)):] {
			scored := slices.ContainsFunc(trials, func(t judge.Trial) bool { return t.Workload == workload.Name && t.Build == build.Name })
			// A workload that was only recorded, to judge a benchmark by, is no trial.
			if !scored && (workload.Command != "" || r.Bench == nil) {
				trials = append(trials, v.trial(workload.Name, v.plan.Builds[0].Name, build.Name))
			}
		}
	}
	for i := range trials {
		v.addFunctions(&trials[i])
	}
	r.Threshold = v.plan.threshold()
	r.Verdict, r.Judgement = judge.Trials(trials, r.Threshold)
}

func (p *plan) threshold() float64 { return cmp.Or(p.Threshold, DefaultThreshold) }

func (v *investigation) trial(workload, base, build string) judge.Trial {
	t := judge.Trial{Workload: workload, Benchmark: workload, Base: base, Build: build, Code: v.codeEvidence(build, workload)}
	t.Job.Output = judge.NotCompared
	for _, m := range v.plan.Scores {
		if m.Workload != workload || m.Origin != "" {
			continue
		}
		tallies := v.readTiming(m).Outputs
		t.Job = outputs.Compare(tallies[base], tallies[build])
		t.Job.BaseFailure, t.Job.BuildFailure = v.failure(m, base), v.failure(m, build)
	}
	return t
}

// failure says how a build failed. Timing stops at the first failure, so the survey speaks for the other builds.
func (v *investigation) failure(m *measurement, build string) string {
	if s := v.plan.survey(build, m.Workload); m.Failures[build] == "" && len(m.Failures) > 0 && s != nil && s.Failed {
		return "it failed too"
	}
	return m.Failures[build]
}

func (v *investigation) score(c scores.Comparison) *judge.Score {
	if c.PAdjusted == nil || c.Verdict == scores.TooFew {
		return nil
	}
	s := &judge.Score{
		Metric: c.Metric, P: *c.PAdjusted, Significant: c.Significant, Worse: c.Verdict == scores.Worsened,
		Interleaved: c.Method == scores.Paired && c.Base.Blocks > 0, Layouts: v.plan.Layouts,
	}
	if c.ByLoad != nil {
		s.Quiet, s.Busy = &c.ByLoad.Quiet, &c.ByLoad.Busy
	}
	if c.Ratio == nil || c.RatioCI == nil || *c.Ratio <= 0 {
		return s
	}
	s.Ratio = &judge.Estimate{Value: *c.Ratio, CI: *c.RatioCI}
	s.Loss = &judge.Estimate{Value: *c.Ratio - 1, CI: [2]float64{c.RatioCI[0] - 1, c.RatioCI[1] - 1}}
	if c.Better == scores.Higher {
		s.Loss = &judge.Estimate{Value: 1 / *c.Ratio - 1, CI: [2]float64{1/c.RatioCI[1] - 1, 1/c.RatioCI[0] - 1}}
	}
	return s
}

// addFunctions divides a trial's gap among the functions.
func (v *investigation) addFunctions(t *judge.Trial) {
	d := v.result.diffOf(t.Workload, t.Build)
	if d == nil || d.Base != t.Base {
		return
	}
	options := cause.Options{Filter: v.Filter, NoDemangle: v.NoDemangle}
	// One recording covers a whole suite, so it cannot explain one of its benchmarks.
	if t.Score != nil && t.Benchmark == t.Workload {
		options.Timing = v.cpuTiming(t)
	} else if d.Causes != nil {
		return
	}
	table, err := cause.Explain(v.compiled(t.Base, t.Workload), v.compiled(t.Build, t.Workload), options)
	if err != nil {
		v.result.skip(CausesStep, cell{t.Build, t.Workload}.String(), err.Error())
		return
	}
	d.Causes = table
	v.result.Diagnostics.Add(table.Diagnostics...)
	if options.Timing == nil {
		return
	}
	t.Functions = []judge.Function{}
	for _, row := range table.Rows {
		f := judge.Function{
			Name: row.Name, File: row.DSO, Loss: row.Loss, Significant: row.Significant, Kernel: row.Kernel, Unnamed: row.Unnamed,
			BaseHeat: string(row.BaseHeat), BuildHeat: string(row.TestHeat),
		}
		for _, d := range row.Decisions {
			decision := judge.Decision{Kind: string(d.Kind), Callee: d.Callee, Inlining: d.IsAboutCall(), Phrase: d.Phrase()}
			decision.InBase, decision.InBuild = d.States()
			f.Decisions = append(f.Decisions, decision)
		}
		t.Functions = append(t.Functions, f)
	}
}

// compiled is a build's recordings, with the profile of its name as what it was compiled with.
func (v *investigation) compiled(build, workload string) cause.Build {
	return cause.Build{Side: v.sides[cell{build, workload}], Symbolizer: v.symbolizer.With(v.symbols(build)), Profile: v.profiles[build]}
}

// Headline returns the comparisons that decide whether there is a gap: a
// benchmark's own score where it has one, and else its main metrics.
func (r *Result) Headline() []scores.Comparison {
	if r.Bench == nil {
		return nil
	}
	scored := map[string]bool{}
	for _, c := range r.Bench.Comparisons {
		scored[c.Benchmark] = scored[c.Benchmark] || c.Metric == "score"
	}
	return slices.DeleteFunc(slices.Clone(r.Bench.Comparisons), func(c scores.Comparison) bool {
		return c.Secondary || scored[c.Benchmark] && c.Metric != "score" || c.Base.Unavailable != ""
	})
}

// workloadOf undoes the naming of a suite's benchmarks as WORKLOAD/BENCHMARK.
func workloadOf(c scores.Comparison) string {
	workload, _, _ := strings.Cut(c.Benchmark, "/")
	return workload
}

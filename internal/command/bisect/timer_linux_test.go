package bisect

import (
	"context"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/command/bench"
	"github.com/proflens/proflens/internal/warn"
)

// A model is a machine on which a build is a copy of its profile.
type model struct {
	// cost is a run's true time. A negative one stands for a run that prints something else.
	cost  func(profile, workload string) float64
	noise float64
	runs  int
}

// simulate puts the model in place of the benchmark, so that no test depends on this machine's timing.
func (m *model) simulate(t *testing.T, seed uint64, o Options) Options {
	random := rand.New(rand.NewPCG(seed, 5))
	t.Cleanup(func() { runBench = bench.Run })
	runBench = func(_ context.Context, o bench.Options) (*bench.Result, error) {
		result := &bench.Result{Result: &scores.Result{Sweep: &scores.Sweep{}}}
		for _, command := range o.Commands {
			profile, err := os.ReadFile(command.Args[0])
			if err != nil {
				return nil, err
			}
			cost := m.cost(string(profile), command.Args[1])
			if cost < 0 {
				result.Mismatches = append(result.Mismatches, bench.Mismatch{Label: command.Name})
			}
			for round := range o.Runs {
				m.runs++
				seconds := math.Abs(cost) * (1 + m.noise*random.NormFloat64())
				result.Runs = append(result.Runs,
					scores.Run{Label: command.Name, Block: round/2 + 1, Values: map[string]*float64{"wall": &seconds}})
			}
		}
		return result, nil
	}
	o.Compile, o.Suspects = "echo >>built; cp {profile} {out}", []string{}
	o.Workloads = []bench.Workload{{Name: "benchmark", Command: "{} benchmark"}, {Name: "field", Command: "{} field"}}
	return o
}

func when(profile, text string, cost float64) float64 {
	if strings.Contains(profile, text) {
		return cost
	}
	return 0
}

func TestTimingFindsAndRepairs(t *testing.T) {
	m := &model{noise: 0.005, cost: func(profile, workload string) float64 {
		if workload == "field" {
			return 1.1 - when(profile, "mark9:", 0.1)
		}
		return 1 + when(profile, "mark3:", 0.06) + when(profile, "mark12:", 0.04)
	}}
	o := m.simulate(t, 1, planted(t, 3, 9, 12))
	o.Jobs = 2
	r := mustRun(t.Context(), t, o)
	if culpritsOf(r) != "f3 f12" || r.Status != Found || *r.ExplainedShare < 0.9 || math.Abs(*r.Culprits[0].Ratio-1.06) > 0.015 {
		t.Fatalf("got %q in %+v", culpritsOf(r), r)
	}
	const command = "proflens merge bad.prof --from 'good one.prof' --take f3 --take f12 -o repaired.prof"
	if field := r.Repaired.Checks[1]; !r.Repaired.Proven || r.Repaired.Command != command || math.Abs(field.Ratio-1/1.1) > 0.015 {
		t.Errorf("got %+v", r.Repaired)
	}
	built, runs := lines("built"), m.runs
	o.Suspects = []string{"f20"}
	if again := mustRun(t.Context(), t, o); built != r.Builds || lines("built") != built || m.runs != runs || again.Trials != r.Trials {
		t.Errorf("%d builds of %d profiles, then %d builds and %d more runs", built, r.Builds, lines("built"), m.runs-runs)
	}
}

func TestABlendOrATradeOff(t *testing.T) {
	for _, blendHelps := range []bool{true, false} {
		m := &model{noise: 0.005, cost: func(profile, workload string) float64 {
			if workload == "field" {
				return 1.05 - when(profile, "mark0:", 0.05)
			}
			record, _, _ := strings.Cut(profile[strings.Index(profile, "f0:"):], "\nf")
			if blendHelps {
				return 1.2 - when(record, " 1: ", 0.2)
			}
			return 1 + when(record, "mark0:", 0.2)
		}}
		r := mustRun(t.Context(), t, m.simulate(t, 2, planted(t, 0)))
		if r.Repaired == nil || r.Repaired.Serves != blendHelps || (r.Repaired.Blend != nil) != blendHelps || len(r.Candidates) < 2 {
			t.Fatalf("got %+v of %+v", r.Repaired, r.Candidates)
		}
		if slices.ContainsFunc(r.Candidates, func(c Repair) bool { return c.Checks[0].Ratio == r.Repaired.Checks[0].Ratio }) {
			t.Error("the runs that chose the repair also proved it")
		}
	}
}

func TestSpoiltTrialsAreSkipped(t *testing.T) {
	m := &model{noise: 0.005, cost: func(profile, _ string) float64 {
		if strings.Contains(profile, "mark30") { // quick, because it computes nonsense
			return -0.5
		}
		return 1 + when(profile, "mark1:", 0.1)
	}}
	o := m.simulate(t, 3, planted(t, 1))
	o.Compile = `echo >>built; n=$(wc -l <built); [ $n != 3 ] && cp {profile} {out} && { [ $n != 4 ] || echo mark30 >>{out}; }`
	r := mustRun(t.Context(), t, o)
	if culpritsOf(r) != "f1" || !strings.Contains(r.History[2].Reason, "log.txt") ||
		!strings.Contains(r.History[3].Reason, "prints something else") || !warn.TrialsSkipped.In(r.Diagnostics) {
		t.Errorf("got %q after %+v", culpritsOf(r), r.History)
	}
}

func TestNoGapIsNotBisected(t *testing.T) {
	for seed := range uint64(10) {
		m := &model{noise: 0.02, cost: func(profile, _ string) float64 { return 1 + when(profile, "extra", 0.005) }}
		if r := mustRun(t.Context(), t, m.simulate(t, seed, planted(t))); r.Status != NoGap || r.Trials != 2 || r.Repaired != nil {
			t.Errorf("seed %d: got %+v", seed, r)
		}
	}
}

// Three layouts that disagree show no gap, however often each runs.
func TestLayoutsAreTheUnit(t *testing.T) {
	m := &model{noise: 0.001, cost: func(profile, _ string) float64 { return 1 + when(profile, "extra", when(profile, "layout2", 0.15)) }}
	o := m.simulate(t, 4, planted(t))
	o.Compile, o.Layouts, o.Jobs = "{ cat {profile}; echo layout{layout}; } >{out}", 3, 2
	if r := mustRun(t.Context(), t, o); r.Status != GapUnclear || math.Abs(r.Gap.Ratio-1.05) > 0.005 {
		t.Errorf("got %s and %+v", r.Status, r.Gap)
	}
}

func TestRealRunsAreReadAndChecked(t *testing.T) {
	o := planted(t)
	o.Compile, o.Workloads, o.MinGap = "cp {profile} {out}", []bench.Workload{{Name: "a", Command: "cat {}"}}, 1000
	for _, o.Slice = range []time.Duration{0, bench.DefaultSlice} {
		if r := mustRun(t.Context(), t, o); r.Status != NoGap || r.Gap.Rounds < 10 || !warn.OutputNotCompared.In(r.Diagnostics) {
			t.Errorf("got %+v", r)
		}
	}
	o.Workloads = []bench.Workload{{Name: "a", Command: "cat {} missing"}}
	if _, err := Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), "missing") {
		t.Errorf("got %v", err)
	}
}

func TestIntervalsHoldTheTruth(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	const sheets = 400
	var shares, ratios int
	for range sheets {
		s := &sheet{}
		for enough := false; !enough; enough, _ = searchRule(s) {
			for range max(6-len(s.Blocks), len(s.Blocks)/3) {
				pace := 1 + random.Float64()
				time := func(cost float64) float64 { return pace * cost * (1 + 0.01*random.NormFloat64()) }
				s.Blocks = append(s.Blocks, block{1, [3]float64{time(1), time(1.05), time(1.02)}})
			}
		}
		if share, _ := s.share(); intervalOf(share).Contains(0.6) {
			shares++
		}
		if c, _ := s.check(""); c.RatioCI.Contains(1.02) {
			ratios++
		}
	}
	if min(shares, ratios) < 0.92*sheets {
		t.Errorf("of %d intervals of 95%%, %d hold the share and %d the ratio", sheets, shares, ratios)
	}
	t.Log(shares, ratios)
}

package scores

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func mustJudge(t *testing.T, data *Data, options Options) *Result {
	t.Helper()
	result, err := Compare(data, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAGatePassesOnlyWhatItChecked(t *testing.T) {
	series := func(benchmark, label string, failed int, values ...float64) *Series {
		return &Series{Benchmark: benchmark, Metric: "time", Label: label, Failed: failed, Values: values}
	}
	steady := func(benchmark, label string) *Series { return series(benchmark, label, 0, 100, 101, 99, 100, 102) }
	for _, c := range []struct {
		want string
		test []*Series
	}{
		{"", []*Series{steady("a", "new"), steady("b", "new")}},
		{"", []*Series{steady("a", "new"), steady("b", "new"), steady("added", "new")}},
		{"b is missing from new", []*Series{steady("a", "new")}},
		{"b failed in 5 runs of new", []*Series{steady("a", "new"), series("b", "new", 5)}},
		{"b failed in 1 run of new", []*Series{steady("a", "new"), series("b", "new", 1, 100, 101, 99)}},
		{"b of new has nothing that could be tested", []*Series{steady("a", "new"), series("b", "new", 0, 900)}},
		{"nothing was compared", []*Series{steady("other", "new")}},
		{"nothing was compared", nil},
	} {
		data := &Data{Series: append([]*Series{steady("a", "old"), steady("b", "old")}, c.test...)}
		if got := strings.Join(mustJudge(t, data, Options{Threshold: new(0.02)}).Unchecked, "; "); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	fromZero := &Data{Series: []*Series{series("a", "old", 0, 0, 0, 0, 0, 0), series("a", "new", 0, 3, 3, 3, 3, 3)}}
	if !mustJudge(t, fromZero, Options{Threshold: new(0.02)}).Regressed() {
		t.Error("a rise from 0 to 3 passed")
	}
}

func TestAnIntervalAndItsVerdictAgreeOrSayWhy(t *testing.T) {
	random, reasons := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	for trial := range 400 {
		var data Data
		n := 2 + random.IntN(5)
		for i := range 8 {
			s := &Series{Benchmark: "abcd"[i/2:][:1], Metric: "time", Label: "AB"[i%2:][:1]}
			level, spread := 1+random.Float64(), 0.3*random.Float64()
			for range n {
				s.Values = append(s.Values, level*math.Exp(spread*random.NormFloat64()))
			}
			data.Series = append(data.Series, s)
		}
		for _, c := range mustJudge(t, &data, Options{Test: []Test{Welch, Student, Paired, MannWhitney}[trial%4]}).Comparisons {
			if differ := c.RatioCI.Contains(1) == c.Significant; differ != (c.Caveat != "") {
				t.Fatalf("%v is %s, with the caveat %q", *c.RatioCI, c.Verdict, c.Caveat)
			}
			reasons[c.Caveat] = true
		}
	}
	if len(reasons) != 4 { // none, the correction, the ranks and the approximation
		t.Errorf("met %v", reasons)
	}
}

// sweepOf makes blocks of one run a side. times gets the block, counted from 0.
func sweepOf(blocks, layouts int, times func(block int) [2]float64) *Sweep {
	sweep := &Sweep{Metrics: []Metric{{Name: "cpu", Unit: "s"}}}
	for block := range blocks {
		for side, seconds := range times(block) {
			run := Run{Benchmark: "w", Label: "AB"[side:][:1], Block: block + 1, Values: map[string]*float64{"cpu": &seconds}}
			if layouts > 0 {
				run.Layout = block%layouts + 1
			}
			sweep.Runs = append(sweep.Runs, run)
		}
	}
	return sweep
}

// linked has 8 links a side, whose luck has an SD of 2%, and runs each in 4 blocks with 1% of noise.
func linked(random *rand.Rand, ratio float64, layouts int) *Sweep {
	var luck [8][2]float64
	for i := range luck {
		luck[i] = [2]float64{1 + 0.02*random.NormFloat64(), ratio * (1 + 0.02*random.NormFloat64())}
	}
	return sweepOf(32, layouts, func(block int) [2]float64 {
		return [2]float64{luck[block%8][0] * (1 + 0.01*random.NormFloat64()), luck[block%8][1] * (1 + 0.01*random.NormFloat64())}
	})
}

func TestLuckInTheLayoutIsNoDifference(t *testing.T) {
	const trials = 500
	random := rand.New(rand.NewPCG(4, 4))
	var alarms, naive, found, variance float64
	count := func(total *float64, sweep *Sweep) Comparison {
		c := mustJudge(t, sweep.Data(), Options{}).Comparisons[0]
		if c.Significant {
			*total += 1.0 / trials
		}
		return c
	}
	for range trials {
		variance += math.Pow(*count(&alarms, linked(random, 1, 8)).Layouts.SD, 2) / trials
		count(&naive, linked(random, 1, 0))
		count(&found, linked(random, 1.05, 8))
	}
	t.Logf("false alarms %.3f (by block %.3f), +5%% found %.3f, SD %.4f", alarms, naive, found, math.Sqrt(variance))
	if alarms > 0.075 || naive < 0.2 || found < 0.95 || math.Abs(math.Sqrt(variance)/(0.02*math.Sqrt2)-1) > 0.04 {
		t.Fail()
	}
}

func TestSavedLayoutsStayTheUnitOfTheTest(t *testing.T) {
	before := mustJudge(t, linked(rand.New(rand.NewPCG(1, 1)), 1, 8).Data(), Options{})
	text, _ := json.Marshal(before)
	data, err := Read([]Input{{Path: "saved.json", Reader: bytes.NewReader(text)}}, ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	was, is := before.Comparisons[0], mustJudge(t, data, Options{}).Comparisons[0]
	if is.Base.Blocks != 8 || *is.P != *was.P || *is.Layouts.SD != *was.Layouts.SD {
		t.Errorf("was %+v, is %+v", was, is)
	}
}

func TestAGapThatFollowsTheLoadIsToldFromOneSidesNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	noise := func(sd float64) float64 { return math.Exp(sd * random.NormFloat64()) }
	byLoad := func(times func(load float64) [2]float64) *ByLoad {
		sweep := sweepOf(30, 0, func(int) [2]float64 { return times(float64(random.IntN(2))) })
		return mustJudge(t, sweep.Data(), Options{}).Comparisons[0].ByLoad
	}
	got := byLoad(func(load float64) [2]float64 {
		return [2]float64{(1 + load/2) * noise(0.01), (1 + load/2) * (1.05 + 0.17*load) * noise(0.01)}
	})
	if got == nil || math.Abs(got.Quiet-1.05) > 0.02 || math.Abs(got.Busy-1.22) > 0.02 {
		t.Errorf("5%% when quiet and 22%% when busy: got %+v", got)
	}
	for name, times := range map[string]func(float64) [2]float64{
		"one noisy side": func(float64) [2]float64 { return [2]float64{noise(0.01), noise(0.2)} },
		"a steady gap": func(load float64) [2]float64 {
			return [2]float64{(1 + load) * noise(0.02), (1 + load) * 1.1 * noise(0.02)}
		},
	} {
		alarms := 0
		for range 300 {
			if byLoad(times) != nil {
				alarms++
			}
		}
		if alarms > 6 {
			t.Errorf("%s: %d false alarms in 300", name, alarms)
		}
	}
}

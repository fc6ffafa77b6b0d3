package cause

import (
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// costs are milliseconds a run, by function. The function "copy" lies in a library.
type costs map[string]float64

func (c costs) total() (total float64) {
	for _, cost := range c {
		total += cost
	}
	return total
}

// record draws runs with one sample a millisecond, on a machine that is slower by a factor.
func record(random *rand.Rand, c costs, runs int, slower float64) Build {
	var build Build
	for range runs {
		p := &profile.Profile{Events: []profile.Event{{Name: "cpu-clock", Unit: "nanoseconds"}}}
		for i, name := range slices.Sorted(maps.Keys(c)) {
			mapping := &profile.Mapping{Path: "/bin/program"}
			if name == "copy" {
				mapping.Path = "/lib/libcopy.so"
			}
			mean := c[name] * slower
			count := int64(max(math.Round(mean+random.NormFloat64()*math.Sqrt(mean)), 0))
			p.Locations = append(p.Locations, profile.Location{Mapping: mapping, Symbol: &profile.Symbol{Name: name}})
			p.Samples = append(p.Samples, profile.Sample{Stack: []int32{int32(i)}, Count: count, Value: count * 1e6})
		}
		build.Side.Runs = append(build.Side.Runs, p)
	}
	return build
}

func timed(base, test costs, ratio, halfWidth float64) *Timing {
	ratio *= test.total() / base.total()
	return &Timing{BaseSeconds: base.total() / 1000, Ratio: ratio, RatioCI: [2]float64{ratio - halfWidth, ratio + halfWidth}}
}

func explain(t *testing.T, base, test Build, options Options) *Table {
	t.Helper()
	table, err := Explain(base, test, options)
	if err != nil {
		t.Fatal(err)
	}
	for _, shown := range []*Table{table, table.Head(1)} {
		sum := shown.Unexplained
		for _, row := range shown.Rows {
			sum += row.Loss
		}
		if !(math.Abs(sum-table.Gap) < 1e-9) {
			t.Errorf("the rows add up to %g, and the gap is %g", sum, table.Gap)
		}
	}
	return table
}

func significant(table *Table) (names []string) {
	for _, row := range table.Rows {
		if row.Significant {
			names = append(names, row.Name)
		}
	}
	return names
}

var steady = costs{"a": 4000, "b": 3000, "c": 2000, "copy": 1000}

func TestLossesDoNotDependOnTheMachinesSpeed(t *testing.T) {
	for name, c := range map[string]struct {
		test costs
		want []string
	}{
		"most slow down":     {costs{"a": 6000, "b": 4500, "c": 3000, "copy": 1000}, []string{"a", "b", "c"}},
		"a gain and a loss":  {costs{"a": 3500, "b": 3000, "c": 3000, "copy": 1000}, []string{"c", "a"}},
		"a gain":             {costs{"a": 4400, "b": 2000, "c": 2000, "copy": 1000}, []string{"b", "a"}},
		"a library":          {costs{"a": 4000, "b": 3000, "c": 2000, "copy": 1500}, []string{"copy"}},
		"a function is new":  {costs{"a": 4000, "b": 3000, "c": 2000, "copy": 1000, "d": 500}, []string{"d"}},
		"nothing is changed": {steady, nil},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		table := explain(t, record(random, steady, 5, 1), record(random, c.test, 5, 1.4), Options{Timing: timed(steady, c.test, 1, 0.01)})
		if got := significant(table); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
		for _, row := range table.Rows {
			if want := (c.test[row.Name] - steady[row.Name]) / 1000; math.Abs(*row.TimeLost-want) > 0.12 {
				t.Errorf("%s: %s lost %g s, want %g", name, row.Name, *row.TimeLost, want)
			}
		}
	}
}

func TestIntervalsHoldTheLossAndFalseAlarmsAreRare(t *testing.T) {
	const trials, ratioError = 300, 0.02
	random, slower := rand.New(rand.NewPCG(3, 4)), costs{"a": 5000, "b": 3000, "c": 2000, "copy": 1000}
	var held, alarms int
	for range trials {
		noisy := func(test costs) Options {
			return Options{Timing: timed(steady, test, 1+ratioError*random.NormFloat64(), 1.96*ratioError*test.total()/steady.total())}
		}
		row := explain(t, record(random, steady, 3, 1), record(random, slower, 3, 1), noisy(slower)).Rows[0]
		if row.LossCI[0] <= 0.1 && 0.1 <= row.LossCI[1] {
			held++
		}
		if significant(explain(t, record(random, steady, 3, 1), record(random, steady, 3, 1), noisy(steady))) != nil {
			alarms++
		}
	}
	if held < trials*92/100 || alarms > trials*6/100 {
		t.Errorf("of %d trials, the interval held the loss in %d, and like builds gave an alarm in %d", trials, held, alarms)
	}
}

func TestWithoutTimingTheTotalsCountAndItSaysSo(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	table := explain(t, record(random, steady, 5, 1), record(random, steady, 5, 1.5), Options{})
	if math.Abs(table.Gap-0.5) > 0.03 || !warn.CausesUntimed.In(table.Diagnostics) || !warn.CausesBySymbol.In(table.Diagnostics) {
		t.Errorf("got a gap of %g with %v", table.Gap, table.Diagnostics)
	}
}

func TestWhatAFilterDropsIsUnexplained(t *testing.T) {
	random, test := rand.New(rand.NewPCG(7, 8)), costs{"a": 7000, "b": 3000, "c": 2000, "copy": 2000}
	table := explain(t, record(random, steady, 5, 1), record(random, test, 5, 1),
		Options{Filter: compare.Filter{DSOs: []string{"libcopy.so"}}, Timing: timed(steady, test, 1, 0.01)})
	if len(table.Rows) != 1 || math.Abs(table.Rows[0].Loss-0.1) > 0.01 || math.Abs(table.Unexplained-0.3) > 0.01 {
		t.Errorf("got %+v", table)
	}
}

func TestWeightsAreNoCost(t *testing.T) {
	build := record(rand.New(rand.NewPCG(9, 10)), steady, 1, 1)
	build.Side.Runs[0].Events[0].Weighted = true
	if _, err := Explain(build, build, Options{}); !errors.Is(err, compare.ErrNoCost) {
		t.Errorf("got %v", err)
	}
}

package bench

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/proflens/proflens/compare/scores"
)

// A noise gives the factor by which a machine slows each successive run.
type noise func(*rand.Rand) func() float64

func steady(random *rand.Rand) func() float64 {
	return func() float64 { return 1 + 0.03*random.NormFloat64() }
}

func drifting(random *rand.Rand) func() float64 {
	level, slope := 0.0, 0.004*random.NormFloat64()
	return func() float64 {
		level += slope + 0.01*random.NormFloat64()
		return math.Exp(level + 0.02*random.NormFloat64())
	}
}

// heavyTailed adds rare delays from a Pareto distribution to a drift.
func heavyTailed(random *rand.Rand) func() float64 {
	drift := drifting(random)
	return func() float64 {
		if random.Float64() < 0.1 {
			return drift() + 0.1*math.Pow(1-random.Float64(), -1/2.5)
		}
		return drift()
	}
}

// simulate compares a base with a command that takes ratio times as long.
func simulate(t *testing.T, next func() float64, rounds int, ratio float64, interleaved bool) scores.Comparison {
	sweep := scores.Sweep{Metrics: []scores.Metric{{Name: "wall", Unit: "s"}}}
	for i := range 2 * rounds {
		command, block := i/rounds, 0
		if interleaved {
			command, block = order(2, i/2)[i%2], i/4+1
		}
		seconds := next() * math.Pow(ratio, float64(command))
		sweep.Runs = append(sweep.Runs, scores.Run{Label: "AB"[command : command+1], Block: block,
			Values: map[string]*float64{"wall": &seconds}})
	}
	result, err := scores.Compare(sweep.Data(), scores.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result.Comparisons[0]
}

const (
	trials = 2000
	// margin is three standard errors of a rate of 5% over those trials.
	margin = 0.015
)

func rate(machine noise, holds func(next func() float64) bool) float64 {
	random, count := rand.New(rand.NewPCG(7, 1)), 0
	for range trials {
		if holds(machine(random)) {
			count++
		}
	}
	return float64(count) / trials
}

func TestFalseAlarmsAndCoverage(t *testing.T) {
	for name, machine := range map[string]noise{"steady": steady, "drifting": drifting, "heavy-tailed": heavyTailed} {
		for _, rounds := range []int{7, 20} {
			alarms := rate(machine, func(next func() float64) bool { return simulate(t, next, rounds, 1, true).Significant })
			covered := rate(machine, func(next func() float64) bool { return simulate(t, next, rounds, 1.1, true).RatioCI.Contains(1.1) })
			t.Logf("%s, %d rounds: %.1f%% false alarms, %.1f%% covered", name, rounds, 100*alarms, 100*covered)
			if alarms > 0.05+margin || covered < 0.95-margin || covered > 0.98 {
				t.Errorf("%s, %d rounds: out of bounds", name, rounds)
			}
		}
	}
}

// The drift must be one that would fool a plain benchmark, or the test above shows nothing.
func TestDriftFoolsRunsThatAreNotInterleaved(t *testing.T) {
	alarms := rate(drifting, func(next func() float64) bool { return simulate(t, next, 20, 1, false).Significant })
	if t.Logf("%.1f%% false alarms", 100*alarms); alarms < 0.3 {
		t.Fail()
	}
}

func TestTheDetectableChangeIsFoundFourTimesInFive(t *testing.T) {
	var sum float64
	rate(steady, func(next func() float64) bool { sum += *simulate(t, next, 20, 1, true).Detectable; return true })
	found := rate(steady, func(next func() float64) bool { return simulate(t, next, 20, 1+sum/trials, true).Significant })
	if t.Logf("%.1f%% found", 100*found); found < 0.72 || found > 0.86 {
		t.Fail()
	}
}

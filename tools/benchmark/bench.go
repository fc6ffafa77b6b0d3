package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strconv"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/compare/stats"
)

func init() { suites["bench"] = benchSuite }

// spinSource takes a time in proportion to its argument.
const spinSource = `#include <stdlib.h>
int main(int argc, char **argv) {
	unsigned long x = argc;
	for (long n = atol(argv[1]) * 100000; n > 0; n--) {
		x = x * 6364136223846793005 + 1;
		__asm__ volatile("" : "+r"(x));
	}
	return 0;
}
`

func benchSuite(s *session) {
	check(os.WriteFile(s.path("spin.c"), []byte(spinSource), 0o644))
	s.output(tool("gcc", "-O2", "-static", "-o", "spin", "spin.c"))
	s.benchOverhead()
	s.benchFalseAlarms()
	s.benchSlowdown()
}

// wallTimes runs a proflens command and returns its result for the wall time.
func (s *session) wallTimes(args ...string) scores.Result {
	var result scores.Result
	check(json.Unmarshal([]byte(s.output(s.ours(append(args, "--metric=wall", "--format=json")...))), &result))
	return result
}

// hyperfine is tested by Welch's test, as its users' scripts do.
func (s *session) hyperfine(runs int, commands ...string) scores.Result {
	s.output(tool("hyperfine",
		append([]string{"-N", "--warmup=5", "--runs=" + strconv.Itoa(runs), "--export-json=hyperfine.json"}, commands...)...))
	return s.wallTimes("scores", "hyperfine.json")
}

func (s *session) bench(runs int, commands ...string) scores.Result {
	return s.wallTimes(append([]string{"bench", "--warmup-time=100ms", "--runs=" + strconv.Itoa(runs)}, commands...)...)
}

func (s *session) benchOverhead() {
	var ours, theirs, ratios []float64
	for i := range 15 {
		theirs = append(theirs, *s.hyperfine(300, "true").Samples[0].Mean)
		ours = append(ours, *s.bench(300, "true").Samples[0].Mean)
		ratios = append(ratios, ours[i]/theirs[i])
	}
	figure("time of true, against hyperfine -N",
		fmt.Sprintf("%.2f× (%.0f µs against %.0f µs)", median(ratios), 1e6*median(ours), 1e6*median(theirs)),
		"within 20%", math.Abs(median(ratios)-1) <= 0.2)
}

func (s *session) benchFalseAlarms() {
	const trials, runs, same = 40, 30, "./spin 100"
	var ours, theirs, covered float64
	for range trials {
		c := s.bench(runs, same, same).Comparisons[0]
		ours, covered = ours+indicator(c.Significant), covered+indicator(c.RatioCI.Contains(1))
		theirs += indicator(s.hyperfine(runs, same, same).Comparisons[0].Significant)
	}
	// A true rate of 5% stays within two standard errors 19 times in 20.
	allowed := math.Floor(0.05*trials + 2*math.Sqrt(0.05*0.95*trials))
	figure("false alarms, one command against itself", fmt.Sprintf("%g of %d (hyperfine and Welch: %g)", ours, trials, theirs),
		fmt.Sprintf("5%%, so ≤ %g", allowed), ours <= allowed)
	figure("intervals that cover a ratio of 1", fmt.Sprintf("%g of %d", covered, trials),
		fmt.Sprintf("95%%, so ≥ %g", trials-allowed), covered >= trials-allowed)
}

func (s *session) benchSlowdown() {
	const trials = 10
	var found float64
	var ratios []float64
	for range trials {
		c := s.bench(100, "./spin 100", "./spin 110").Comparisons[0]
		found, ratios = found+indicator(c.Verdict == scores.Worsened), append(ratios, *c.Ratio)
	}
	figure("10% more work is found",
		fmt.Sprintf("%g of %d, as %+.1f%% on average", found, trials, 100*(stats.Summarize(ratios).Mean-1)), "≥ 9", found >= 9)
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

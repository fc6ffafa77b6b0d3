package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strconv"
	"time"

	"github.com/proflens/proflens/compare/scores"
)

// These take from 2 to 15 minutes each. $TRIALS and $TRIAL_SECONDS shorten them.
func init() {
	onRequest["slices-power"] = slicesPowerSuite
	onRequest["slices-alarms"] = slicesAlarmsSuite
	onRequest["slices-coverage"] = slicesCoverageSuite
	onRequest["slices-cache"] = slicesCacheSuite
}

// branchySource takes a time in proportion to its argument. It branches and loads
// unpredictably, so that a neighbour on the core slows it as it would an interpreter.
const branchySource = `#include <stdlib.h>
static unsigned table[4096];
int main(int argc, char **argv) {
	unsigned x = argc, sum = 0;
	for (long n = atol(argv[1]) * 1000; n > 0; n--) {
		x = x * 1664525 + 1013904223;
		unsigned *cell = &table[x >> 20];
		if (x >> 13 & 1) { sum += *cell; __asm__ volatile(""); } else sum ^= x;
		*cell += sum >> 3;
	}
	__asm__ volatile("" : : "r"(sum));
	return 0;
}
`

// chaseSource visits the cache lines of argv[1] KiB in a scattered order, argv[2] thousand times.
const chaseSource = `#include <stdlib.h>
int main(int argc, char **argv) {
	unsigned lines = atol(argv[1]) * 16, at = argc;
	unsigned (*memory)[16] = aligned_alloc(64, 64UL * lines);
	for (unsigned i = 0; i < lines; i++) memory[i][0] = i;
	for (long n = atol(argv[2]) * 1000; n > 0; n--)
		at = at * 1664525 + 1013904223 + 2 * memory[(unsigned long)at * lines >> 32][0] + n;
	__asm__ volatile("" : : "r"(at));
	return 0;
}
`

func setting(name string, otherwise int) int {
	return must(strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(otherwise))))
}

func (s *session) buildC(name, source string) {
	check(os.WriteFile(s.path(name+".c"), []byte(source), 0o644))
	s.output(tool("gcc", "-O2", "-static", "-o", name, name+".c"))
}

// verdict runs bench and returns the comparison that decides.
func (s *session) verdict(args ...string) scores.Comparison {
	var result scores.Result
	check(json.Unmarshal([]byte(s.output(s.ours(append([]string{"bench", "--format=json"}, args...)...))), &result))
	return result.Comparisons[0]
}

// sized is the last argument, a multiple of 100, with which a command takes so many seconds.
func (s *session) sized(command string, seconds float64) int {
	const probe = 2000
	took := func(size int) float64 {
		line := fmt.Sprintf("%s %d", command, size)
		return *s.wallTimes("bench", "--warmup-time=0", "--runs=2", line).Samples[0].Median
	}
	return 100 * max(1, int(probe*seconds/took(probe)/100))
}

// A duel is one trial by each tool, in the same wall time.
type duel struct{ ours, theirs scores.Comparison }

func (s *session) duel(seconds int, base, test string) duel {
	begun := time.Now()
	// The last block and the runs alone come on top of --max-time.
	limit := (time.Duration(seconds)*time.Second - 1500*time.Millisecond).String()
	ours := s.verdict("--slice", "--warmup-time=0", "--min-time="+limit, "--max-time="+limit, base, test)
	runs := max(2, int(math.Round(time.Since(begun).Seconds()/(*ours.Base.Mean+*ours.Test.Mean)))-1)
	s.output(tool("hyperfine", "-N", "--warmup=1", "--runs="+strconv.Itoa(runs), "--export-json=hyperfine.json", base, test))
	return duel{ours, s.wallTimes("scores", "hyperfine.json").Comparisons[0]}
}

// duels compares a workload of so many seconds with one that does percent more work.
func (s *session) duels(trials, seconds int, length float64, percent int) []duel {
	s.buildC("branchy", branchySource)
	size := s.sized("./branchy", length)
	trials, seconds = setting("TRIALS", trials), setting("TRIAL_SECONDS", seconds)
	var all []duel
	var narrower, widths, lengths []float64
	for range trials {
		d := s.duel(seconds, fmt.Sprint("./branchy ", size), fmt.Sprint("./branchy ", size+size/100*percent))
		all, narrower = append(all, d), append(narrower, halfWidth(d.theirs)/halfWidth(d.ours))
		widths, lengths = append(widths, halfWidth(d.ours)), append(lengths, *d.ours.Base.Mean)
	}
	note("trials", fmt.Sprintf("%d of %d s for each tool, on a workload of %.2f s, +%d%%", trials, seconds, median(lengths), percent))
	figure("the interval is narrower than hyperfine's",
		fmt.Sprintf("%.1f× (median; ours is ±%.2f%%)", median(narrower), 100*median(widths)),
		"≥ 5×", median(narrower) >= 5)
	return all
}

func halfWidth(c scores.Comparison) float64 { return math.Log(c.RatioCI[1]/c.RatioCI[0]) / 2 }

// countDuels counts the trials in which something holds, and judges our count.
func countDuels(name string, duels []duel, holds func(scores.Comparison) bool, least, most float64) {
	var ours, theirs float64
	for _, d := range duels {
		ours, theirs = ours+indicator(holds(d.ours)), theirs+indicator(holds(d.theirs))
	}
	share := ours / float64(len(duels))
	figure(name, fmt.Sprintf("%g of %d (hyperfine and Welch: %g)", ours, len(duels), theirs),
		fmt.Sprintf("%.0f%% to %.0f%%", 100*least, 100*most), least <= share && share <= most)
}

func slicesPowerSuite(s *session) {
	duels := s.duels(10, 20, 0.25, 1)
	countDuels("1% more work is found", duels, func(c scores.Comparison) bool { return c.Verdict == scores.Worsened }, 0.8, 1)
}

func slicesAlarmsSuite(s *session) {
	duels := s.duels(60, 5, 0.1, 0)
	countDuels("false alarms, one command against itself", duels, func(c scores.Comparison) bool { return c.Significant }, 0, 0.05)
}

func slicesCoverageSuite(s *session) {
	duels := s.duels(60, 5, 0.1, 5)
	countDuels("intervals that cover a planted 5%", duels, func(c scores.Comparison) bool { return c.RatioCI.Contains(1.05) }, 0.9, 1)
}

// slicesCacheSuite measures the worst case of shared caches. The test has twice the base's working set,
// and so evicts more than it suffers. Each figure is the ratio in turns over the ratio of whole runs.
func slicesCacheSuite(s *session) {
	s.buildC("chase", chaseSource)
	limit := strconv.Itoa(setting("TRIAL_SECONDS", 10)) + "s"
	for _, kib := range []int{setting("L2_KIB", 1024), setting("LLC_KIB", 32768) / 4, setting("LLC_KIB", 32768)} {
		size := s.sized(fmt.Sprint("./chase ", kib), 0.15)
		args := []string{"--warmup-time=0", "--min-time=" + limit, "--max-time=" + limit,
			fmt.Sprint("./chase ", kib/2, " ", size), fmt.Sprint("./chase ", kib, " ", size)}
		whole := s.verdict(args...)
		note(fmt.Sprintf("%d KiB against %d, whole runs", kib, kib/2), fmt.Sprintf("%.3f× ±%.1f%%", *whole.Ratio, 100*halfWidth(whole)))
		for _, turn := range []string{"2ms", "4ms", "10ms", "30ms"} {
			c := s.verdict(append(args, "--slice="+turn)...)
			note("  in turns of "+turn, fmt.Sprintf("%.3f× ±%.1f%%: a bias of %+.1f%% ±%.1f", *c.Ratio, 100*halfWidth(c),
				100*(*c.Ratio / *whole.Ratio - 1), 100*math.Hypot(halfWidth(c), halfWidth(whole))))
		}
	}
}

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/testing/fixture"
)

func init() {
	suites["diff-noise"] = diffOfEqualRuns
	suites["diff-planted"] = diffOfPlantedChange
	suites["diff-speed"] = diffAgainstProfdata
}

// samplesPerRun is three seconds at the default frequency.
const samplesPerRun = 12_000

// resultOf runs one of our commands and decodes its JSON.
func resultOf[T any](s *session, args ...string) T {
	var result T
	check(json.Unmarshal([]byte(s.output(s.ours(append([]string{args[0], "--format=json"}, args[1:]...)...))), &result))
	return result
}

// recordField records field.js unless that is done, and returns the recording's path.
func (s *session) recordField(name string, rounds int, program ...string) string {
	path := s.path(name)
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	s.unlessMade(path, s.ours(append(append([]string{"record", "-o", path, "--"}, program...),
		fixture.Workload("field.js"), strconv.Itoa(rounds))...))
	return path
}

// fieldRounds is how many rounds of field.js give samplesPerRun.
func (s *session) fieldRounds(duktape string) int {
	const pilot = 40
	return pilot * samplesPerRun / resultOf[struct{ Samples int }](s, "info", s.recordField("pilot.data", pilot, duktape)).Samples
}

func diffOfEqualRuns(s *session) {
	const pairs = 24
	s.keepIn("diff-noise")
	duktape := must(fixture.Duktape())
	rounds := s.fieldRounds(duktape)
	long, short := map[compare.Verdict]int{}, map[compare.Verdict]int{}
	var distances, floors []float64
	compared := func(name string, rounds int) compare.DiffResult {
		return resultOf[compare.DiffResult](s, "diff",
			s.recordField(name+"-a.data", rounds, duktape), s.recordField(name+"-b.data", rounds, duktape))
	}
	for pair := range pairs {
		diff := compared(fmt.Sprint("long", pair), rounds)
		long[diff.Verdict]++
		distances, floors = append(distances, *diff.Distance), append(floors, *diff.NoiseFloor)
		short[compared(fmt.Sprint("short", pair), rounds/12).Verdict]++
	}
	outOf := func(n int) string { return fmt.Sprintf("%d of %d pairs", n, pairs) }
	figure("one build, 12,000 samples: different", outOf(long[compare.Different]), "≤ 5%", 20*long[compare.Different] <= pairs)
	figure("one build, 12,000 samples: same", outOf(long[compare.Same]), "≥ 80%", 5*long[compare.Same] >= 4*pairs)
	note("median distance and noise floor", fmt.Sprintf("%.3f and %.3f", median(distances), median(floors)))
	note("one build, 1,000 samples", fmt.Sprint(short))
}

const plantedFunction = "duk_hobject_getprop"

// plantedDuktape builds an engine whose hottest function spins for $SPINS more
// iterations on every 64th call.
func (s *session) plantedDuktape() string {
	const start = plantedFunction + "(duk_hthread *thr, duk_tval *tv_obj, duk_tval *tv_key) {"
	const spin = `{ static unsigned calls; static int spins = -1;
		if (spins < 0) spins = atoi(getenv("SPINS"));
		if (++calls % 64 == 0) for (int i = 0, x = 1; i < spins; i++) __asm__ volatile("imul $3, %0, %0" : "+r"(x)); }`
	source := string(must(os.ReadFile(fixture.DuktapeSource)))
	if !strings.Contains(source, start) {
		check(fmt.Errorf("this Duktape has no %s", start))
	}
	check(os.WriteFile(s.path("planted.c"), []byte(strings.Replace(source, start, start+spin, 1)), 0o644))
	s.unlessMade(s.path("planted"), tool("clang", "-O2", "-gline-tables-only", "-I"+filepath.Dir(fixture.DuktapeSource),
		"planted.c", fixture.Workload("host.c"), "-lm", "-o", "planted"))
	return s.path("planted")
}

func diffOfPlantedChange(s *session) {
	const trials, runs, pilotSpins, gain = 6, 5, 1000, 0.03
	s.keepIn("diff-planted")
	duktape, rounds := s.plantedDuktape(), s.fieldRounds(must(fixture.Duktape()))
	diff := func(name string, spins int) (planted compare.DiffRow, others, rows int) {
		for run := range runs {
			s.recordField(fmt.Sprint(name, "/base/", run), rounds, "env", "SPINS=0", duktape)
			s.recordField(fmt.Sprint(name, "/test/", run), rounds, "env", fmt.Sprint("SPINS=", spins), duktape)
		}
		result := resultOf[compare.DiffResult](s, "diff", name+"/base", name+"/test", "-n", "0")
		for _, row := range result.Rows {
			if row.Name == plantedFunction {
				planted = row
			} else if *row.Significant {
				others++
			}
		}
		return planted, others, len(result.Rows) - 1
	}
	// The odds of a share grow in step with the time behind it.
	odds := func(share float64) float64 { return share / (1 - share) }
	// A second pilot allows for the part of a spin's cost that is fixed.
	spins := float64(pilotSpins)
	for i := range 2 {
		pilot, _, _ := diff(fmt.Sprint("pilot", i), int(spins))
		spins *= (odds(*pilot.BaseShare+gain) - odds(*pilot.BaseShare)) / (odds(*pilot.TestShare) - odds(*pilot.BaseShare))
	}
	for i := range trials {
		planted, others, rows := diff(fmt.Sprint("trial", i), int(spins))
		figure(fmt.Sprintf("planted gain of %.1f points, five runs a side", 100**planted.Delta),
			fmt.Sprintf("q = %.1g; %d of %d others flagged", *planted.Q, others, rows), "flagged", *planted.Significant)
	}
}

func diffAgainstProfdata(s *session) {
	for _, library := range []string{"libutils", "linker_arm64"} {
		base := fixture.Shared("corpus", "llvmprof", "android-"+library+"-2023-11.afdo")
		test := fixture.Shared("corpus", "llvmprof", "android-"+library+"-2024-03.afdo")
		s.race("diff of two "+library+" profiles", 31, s.ours("diff", base, test),
			tool("llvm-profdata", "overlap", "--sample", base, test), target{speedup: 1})
	}
}

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/testing/fixture"
)

func init() {
	onRequest["calibrate-duktape"] = func(s *session) { s.calibrate(duktapeSubject()) }
	onRequest["calibrate-json"] = func(s *session) { s.calibrate(cxxSubject("json", benchmarkShares)) }
	onRequest["calibrate-paths"] = func(s *session) { s.calibrate(cxxSubject("paths", []float64{0, 0, 0.5, 0.95, 1})) }
}

// benchmarkShares are the benchmark's shares of the training time. The first
// two are both all field, so the second shows what training again changes.
var benchmarkShares = []float64{0, 0, 0.15, 0.5, 0.8, 0.95, 0.99, 1}

const (
	trainingSeconds = 4
	timedSeconds    = 0.1
	timedRuns       = "120"
)

// A subject is a program with a field workload and a benchmark.
type subject struct {
	name   string
	shares []float64
	build  func(output string, flags ...string) command
	args   func(workload string, rounds int) []string
}

func duktapeSubject() subject {
	return subject{"duktape", benchmarkShares,
		func(output string, flags ...string) command {
			return command{args: append([]string{fixture.Workload("build"), output}, flags...)}
		},
		func(workload string, rounds int) []string {
			return []string{fixture.Workload(workload + ".js"), strconv.Itoa(rounds)}
		}}
}

func cxxSubject(name string, shares []float64) subject {
	source := filepath.Join(fixture.Root(), "tools", "benchmark", "testdata", name+".cc")
	return subject{name, shares,
		func(output string, flags ...string) command {
			return tool("clang++",
				append([]string{"-O2", "-gline-tables-only", "-fdebug-info-for-profiling", source, "-o", output}, flags...)...)
		},
		func(workload string, rounds int) []string { return []string{workload, strconv.Itoa(rounds)} }}
}

// calibrate trains a build on each mixture, and tabulates its loss on the field
// workload against each measure of how far its training was from the field.
func (s *session) calibrate(program subject) {
	s.keepIn(program.name)
	plain := s.path("plain")
	s.unlessMade(plain, program.build(plain))
	perRound := map[string]float64{}
	for _, workload := range []string{"field", "benchmark"} {
		const rounds = 20
		timed := resultOf[scores.Result](s, "bench", "--runs", "4", "--metric", "user",
			words.Shell(append([]string{plain}, program.args(workload, rounds)...)...))
		perRound[workload] = *timed.Samples[0].Mean / rounds
	}
	line := func(binary, workload string, seconds float64) string {
		return words.Shell(append([]string{binary}, program.args(workload, int(seconds/perRound[workload]+0.5))...)...)
	}
	bench := []string{"bench", "--runs", timedRuns, "--max-time", "10m", "--metric", "wall"}
	for i, share := range program.shares {
		name := strconv.Itoa(i)
		training := line(plain, "field", (1-share)*trainingSeconds) + "; " + line(plain, "benchmark", share*trainingSeconds)
		s.unlessMade(s.path(name+".data"), s.ours("record", "-o", name+".data", "--", "sh", "-c", training))
		s.unlessMade(s.path(name+".lbr"), s.ours("record", "-b", "--overhead", "20", "-o", name+".lbr", "--", "sh", "-c", training))
		s.unlessMade(s.path(name+".prof"), s.ours("convert", name+".lbr", "--binary", plain, "--to", "llvm", "-o", name+".prof"))
		s.unlessMade(s.path(name), program.build(s.path(name), "-fprofile-sample-use="+name+".prof"))
		bench = append(bench, line(s.path(name), "field", timedSeconds))
	}
	s.printCalibration(program.shares, resultOf[scores.Result](s, append(bench, line(plain, "field", timedSeconds))...).Comparisons)
}

// keepIn moves to a folder of $CALIBRATION_DIR, if that is set, so that a later run judges the same recordings.
func (s *session) keepIn(name string) {
	s.dir = filepath.Join(cmp.Or(os.Getenv("CALIBRATION_DIR"), s.dir), name)
	check(os.MkdirAll(s.dir, 0o755))
}

func (s *session) unlessMade(product string, c command) {
	if _, err := os.Stat(product); err != nil {
		s.output(c)
	}
}

// printCalibration takes each build's comparison with the first, and last the plain build's.
func (s *session) printCalibration(shares []float64, losses []scores.Comparison) {
	loss := func(c scores.Comparison) string {
		return fmt.Sprintf("%+.1f%% (%+.1f to %+.1f)", 100*(*c.Ratio-1), 100*(c.RatioCI[0]-1), 100*(c.RatioCI[1]-1))
	}
	fmt.Println("| benchmark's share | loss in the field | distance | Jensen-Shannon | hot set overlap | rank correlation |" +
		" field coverage | verdict | profile distance | LLVM similarity | profile coverage | profile verdict |")
	fmt.Println("|--:|--:|--:|--:|--:|--:|--:|---|--:|--:|--:|---|")
	for i := 1; i < len(shares); i++ {
		measure := func(extension string) (compare.Measures, compare.OverfitResult) {
			field, mixture := "0"+extension, strconv.Itoa(i)+extension
			return resultOf[compare.DiffResult](s, "diff", "--by", "inline", field, mixture).Measures,
				resultOf[compare.OverfitResult](s, "overfit", "--field", field, "--benchmark", mixture)
		}
		m, fit := measure(".data")
		profileMeasures, profileFit := measure(".prof")
		fmt.Printf("| %.0f%% | %s | %.2f | %.2f | %.2f | %.2f | %.2f | %s | %.2f | %.2f | %.2f | %s |\n",
			100*shares[i], loss(losses[i-1]),
			*fit.Distance, *m.JensenShannon, *m.HotSetOverlap, *m.RankCorrelation, *fit.FieldCoverage, fit.Verdict,
			*profileFit.Distance, *profileMeasures.LLVMSimilarity, *profileFit.FieldCoverage, profileFit.Verdict)
	}
	fmt.Printf("| no profile | %s |\n", loss(losses[len(losses)-1]))
}

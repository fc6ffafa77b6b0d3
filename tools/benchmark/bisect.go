package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/command/bisect"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/testing/fixture"
)

func init() {
	suites["bisect-exact"] = bisectExact
	suites["bisect-duktape"] = func(s *session) { s.bisectProgram(duktapeToBisect("-b")) }
	suites["bisect-go"] = func(s *session) { s.bisectProgram(goToBisect()) }
	suites["bisect-gcc"] = func(s *session) { s.bisectProgram(kernelsToBisect("gcc", "lower")) }
	suites["bisect-same"] = func(s *session) { s.bisectSame(kernelsToBisect("clang", "lower")) }
	suites["bisect-causes"] = bisectCauses
	onRequest["bisect-same-duktape"] = func(s *session) { s.bisectSame(duktapeToBisect("-b", "--overhead", "20")) }
}

// bisectExact plants culprits among 20,000 functions whose records all differ.
func bisectExact(s *session) {
	const functions = 20000
	for i, c := range []struct {
		name     string
		culprits [][]int
		most     int
	}{
		{"one hot function", [][]int{{11}}, 18},
		{"one cold function", [][]int{{17321}}, 30},
		{"three separate ones", [][]int{{340}, {9107}, {18854}}, 60},
		{"a pair that only hurts together", [][]int{{6502, 15013}}, 60},
	} {
		var faults, want []string
		for _, culprit := range c.culprits {
			var marks, names []string
			for _, f := range culprit {
				marks, names = append(marks, fmt.Sprintf("grep -q mark%d: {profile}", f)), append(names, fmt.Sprint("f", f))
			}
			slices.Sort(names)
			faults, want = append(faults, "{ "+strings.Join(marks, " && ")+"; }"), append(want, strings.Join(names, "+"))
		}
		for seed, path := range []string{"good.prof", "bad.prof"} {
			var text strings.Builder
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			for f := range functions {
				first, second := 1+random.IntN(1e8/(f+1)), 1+random.IntN(1e8/(f+1))
				fmt.Fprintf(&text, "f%d:%d:1\n 1: %d\n 2: %d\n", f, first+second, first, second)
				if seed == 1 && slices.Contains(slices.Concat(c.culprits...), f) {
					fmt.Fprintf(&text, " 3: 1 mark%d:1\n", f)
				}
			}
			check(os.WriteFile(s.path(path), []byte(text.String()), 0o644))
		}
		r := resultOf[bisect.Result](s, "bisect", "--good", "good.prof", "--bad", "bad.prof", "-o", fmt.Sprint(i),
			"--decider", "! { "+strings.Join(faults, " || ")+"; }")
		slices.Sort(want)
		exact := slices.Equal(culpritsOf(r), want)
		figure(c.name, fmt.Sprintf("%v in %d trials", culpritsOf(r), r.Trials), fmt.Sprint("exact, in ≤ ", c.most), exact &&
			r.Trials <= c.most)
	}
}

func culpritsOf(r bisect.Result) (all []string) {
	for _, c := range r.Culprits {
		all = append(all, strings.Join(slices.Sorted(slices.Values(c.Functions)), "+"))
	}
	slices.Sort(all)
	return all
}

// A bisected is a program with two workloads.
type bisected struct {
	// plain builds "plain", whose recordings convert makes into profiles of a format.
	plain, format string
	record        []string
	compile       string
	// args are a workload's arguments. A scale of 1 takes about a tenth of a second.
	args func(workload string, scale int) []string
}

// duktapeToBisect gets about 30,000 branches for a profile with the recorder's default budget.
func duktapeToBisect(record ...string) bisected {
	build := "PATH=" + words.Shell(filepath.Dir(must(fixture.Tool("clang")))) + ":$PATH " + words.Shell(fixture.Workload("build"))
	return bisected{
		plain: build + " plain", format: "llvm", record: record,
		compile: build + " {out} -fprofile-sample-use={profile}",
		args: func(workload string, scale int) []string {
			return []string{fixture.Workload(workload + ".js"), fmt.Sprint(4 * scale)}
		},
	}
}

// goToBisect is the demo's program.
func goToBisect() bisected {
	build := "CGO_ENABLED=0 GOCACHE=" + words.Shell(goCache()) + " go build -buildvcs=false "
	sources := words.Shell(must(filepath.Glob(filepath.Join(fixture.Root(), "internal/command/demo/program/*.go")))...)
	return bisected{
		plain: build + "-o plain " + sources, format: "go", record: []string{"-g"},
		// This is -pgo without compiling the standard library anew for each trial.
		compile: build + "-gcflags=-pgoprofile={profile} -o {out} " + sources,
		args:    func(workload string, scale int) []string { return []string{workload, fmt.Sprint(200 * scale)} },
	}
}

// kernelsToBisect has a field that never runs one function.
func kernelsToBisect(compiler, unused string) bisected {
	build := words.Shell(must(fixture.Tool(compiler)), "-O2", "-g", filepath.Join(fixture.Root(), "tools/benchmark/testdata/kernels.c"))
	p := bisected{
		plain: build + " -o plain", format: "llvm", record: []string{"-b", "--overhead", "20"},
		compile: build + " -Werror -fprofile-sample-accurate -fprofile-sample-use={profile} -o {out}",
		args: func(workload string, scale int) []string {
			return map[string][]string{"benchmark": {fmt.Sprint(3000 * scale)}, "field": {fmt.Sprint(3000 * scale), unused}}[workload]
		},
	}
	// GCC keeps the profile's hot calls inlined, and inlines no others of this size. Its clones would hide that.
	if compiler == "gcc" {
		p.plain += " -finline-limit=2000 --param inline-unit-growth=2000"
		p.format, p.compile = "gcc", build+" -Werror -fauto-profile={profile} -fno-ipa-cp-clone -o {out}"
	}
	return p
}

// train writes a workload's profile.
func (s *session) train(p bisected, workload, profile string) {
	s.unlessMade(s.path("plain"), command{args: []string{"sh", "-c", p.plain}})
	s.output(s.ours(slices.Concat([]string{"record", "-o", "training.data"}, p.record, []string{"--", "./plain"}, p.args(workload, 25))...))
	s.output(s.ours("convert", "training.data", "--binary", "plain", "--to", p.format, "-o", profile))
}

func (s *session) bisect(p bisected, dir string, workloads ...string) bisect.Result {
	args := []string{"bisect", "--good", "good.prof", "--bad", "bad.prof", "--slice", "--compile", p.compile, "-o", dir}
	for _, workload := range workloads {
		args = append(args, "--workload", workload+"={} "+words.Shell(p.args(workload, 1)...))
	}
	return resultOf[bisect.Result](s, args...)
}

func (s *session) bisectProgram(p bisected) {
	s.train(p, "benchmark", "good.prof")
	s.train(p, "field", "bad.prof")
	r := s.bisect(p, "out", "benchmark", "field")
	if r.Gap == nil || r.ExplainedShare == nil || r.Repaired == nil {
		check(fmt.Errorf("it ended as %s, with the gap %+v and no repair", r.Status, r.Gap))
	}
	functions := 0
	for _, c := range r.Culprits {
		functions += len(c.Functions)
	}
	note("gap", withInterval(r.Gap.Ratio, r.Gap.RatioCI))
	figure("culprits", fmt.Sprint(culpritsOf(r)), "≤ 5 functions", functions <= 5)
	figure("explained", words.Percent(*r.ExplainedShare), "≥ 70%", *r.ExplainedShare >= 0.7)
	figure("builds", fmt.Sprint(r.Builds), "≤ 14", r.Builds <= 14)
	note("repair", r.Repaired.Command)
	for _, c := range r.Repaired.Checks {
		ratio, interval := c.Ratio, c.RatioCI
		if c.ToBad > c.Ratio {
			ratio, interval = c.ToBad, c.ToBadCI
		}
		figure("repaired against the better build, on "+c.Workload, withInterval(ratio, interval), "≤ +1.5%", ratio <= 1.015)
	}
}

func withInterval(ratio float64, interval [2]float64) string {
	return fmt.Sprintf("%+.1f%% (%+.1f to %+.1f)", 100*(ratio-1), 100*(interval[0]-1), 100*(interval[1]-1))
}

// bisectSame bisects pairs of profiles of one workload, each from a recording of its own.
func (s *session) bisectSame(p bisected) {
	const pairs = 10
	right := 0
	s.train(p, "benchmark", "bad.prof")
	for i := range pairs {
		check(os.Rename(s.path("bad.prof"), s.path("good.prof")))
		s.train(p, "benchmark", "bad.prof")
		r := s.bisect(p, "out", "benchmark")
		if r.Status == bisect.NoGap {
			right++
		}
		if r.Gap != nil {
			note(fmt.Sprint("pair ", i+1),
				fmt.Sprintf("%s: %s in %d rounds", r.Status, withInterval(r.Gap.Ratio, r.Gap.RatioCI), r.Gap.Rounds))
		}
	}
	figure("no gap to bisect", fmt.Sprintf("%d of %d", right, pairs), "all", right == pairs)
}

// bisectCauses compares the first row of the causes with the function that bisection proves.
func bisectCauses(s *session) {
	root, agree, cases := s.dir, 0, 0
	for _, compiler := range []string{"clang", "gcc"} {
		s.dir = filepath.Join(root, compiler)
		check(os.Mkdir(s.dir, 0o755))
		for _, unused := range []string{"scan", "lower", "route", "emit"} {
			p := kernelsToBisect(compiler, unused)
			s.train(p, "benchmark", "good.prof")
			s.train(p, "field", "bad.prof")
			first, proved := s.firstCause(p), culpritsOf(s.bisect(p, unused, "benchmark"))
			note(compiler+", "+unused+" never ran in training", fmt.Sprintf("causes: %s; bisect: %v", first, proved))
			if cases++; slices.Equal(proved, []string{first}) {
				agree++
			}
		}
	}
	note("the first cause is the proved function", fmt.Sprintf("%d of %d", agree, cases))
}

func (s *session) firstCause(p bisected) string {
	for _, end := range []string{"good", "bad"} {
		s.output(command{args: []string{"sh", "-c", strings.NewReplacer("{profile}", end+".prof", "{out}", end).Replace(p.compile)}})
		check(os.RemoveAll(s.path(end + ".runs")))
		s.output(s.ours(slices.Concat([]string{"record", "--repeat", "5", "-o", end + ".runs", "--", "./" + end},
			p.args("benchmark", 2))...))
	}
	r := resultOf[struct{ Causes []struct{ Name string } }](s, "diff", "good.runs", "bad.runs",
		"--base-profile", "good.prof", "--test-profile", "bad.prof")
	if len(r.Causes) == 0 {
		return "none"
	}
	return r.Causes[0].Name
}

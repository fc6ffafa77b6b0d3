package main

import (
	"encoding/json"
	"fmt"
	"os"
	"sync"

	"github.com/proflens/proflens/internal/testing/fixture"
)

func init() {
	suites["convert-probes"] = convertProbes
	onRequest["pipelines"] = pipelineGains
}

// probeFlags have -g because llvm-profgen finds no static function's probes without the linkage names.
var probeFlags = []string{"-g", "-fno-debug-info-for-profiling", "-fpseudo-probe-for-profiling"}

func duktapeWithProbes() string {
	return must(fixture.Duktape(append(probeFlags, "-fno-omit-frame-pointer")...))
}

func convertProbes(s *session) { s.raceProfgen(duktapeWithProbes()) }

// pipelineGains trains Duktape on field.js through each pipeline, and times it on the same.
func pipelineGains(s *session) {
	script := fixture.Workload("field.js")
	build := func(name string, flags ...string) { check(fixture.BuildDuktape(s.path(name), flags...)) }
	use := func(profile string) string { return "-fprofile-sample-use=" + s.path(profile) }
	convert := func(recording, binary string, flags ...string) {
		s.output(s.ours(append([]string{"convert", recording, "--binary", binary}, flags...)...))
	}
	const branches = 3_000_000
	plain := must(fixture.Duktape())
	together(func() {
		convert(s.branchRecording(plain, branches), plain, "--to", "llvm", "-o", "lines.prof")
		build("lines", use("lines.prof"))
	}, func() {
		counting := must(fixture.Duktape("-fprofile-generate"))
		s.output(command{args: []string{"env", "LLVM_PROFILE_FILE=counts.profraw", counting, script}})
		s.output(tool("llvm-profdata", "merge", "counts.profraw", "-o", "counts.profdata"))
		build("instrumented", "-fprofile-use="+s.path("counts.profdata"))
	}, func() {
		probed := duktapeWithProbes()
		recording := s.branchRecording(probed, branches, "-g")
		convert(recording, probed, "--to", "llvm", "-o", "probes.prof")
		convert(recording, probed, "--to", "llvm", "--context", "-o", "contexts.prof")
		note("profile with contexts over one without, in bytes", fmt.Sprintf("%.1f×",
			float64(must(os.Stat(s.path("contexts.prof"))).Size())/float64(must(os.Stat(s.path("probes.prof"))).Size())))
		probes := func(name string, flags ...string) {
			build(name, append([]string{"-fno-debug-info-for-profiling", "-fpseudo-probe-for-profiling"}, flags...)...)
		}
		together(func() { probes("probes", use("probes.prof")) }, func() {
			contexts := []string{use("contexts.prof"), "-ffunction-sections", "-fuse-ld=lld"}
			probes("contexts", append(contexts, "-fbasic-block-address-map", "-Wl,--emit-relocs")...)
			recording := s.branchRecording(s.path("contexts"), branches)
			convert(recording, "contexts", "--to", "bolt", "-o", "fdata")
			s.output(tool("llvm-bolt", "contexts", "-data", "fdata", "-reorder-blocks=ext-tsp", "-reorder-functions=cdsort",
				"-split-functions", "-split-all-cold", "-o", "bolt"))
			convert(recording, "contexts", "--to", "propeller", "-o", "clusters", "--order", "order")
			probes("propeller", append(contexts, "-fbasic-block-sections=list="+s.path("clusters"),
				"-Wl,--symbol-ordering-file="+s.path("order"), "-Wl,--fatal-warnings")...)
		})
	})

	work := " " + script + " 5"
	args := []string{"bench", "--format", "json", "--slice", "--same-output", "--runs", "100", "--name", "plain", plain + work}
	for _, name := range []string{"lines", "probes", "contexts", "propeller", "bolt", "instrumented"} {
		args = append(args, "--name", name, s.path(name)+work)
	}
	var result struct {
		Comparisons []struct {
			Metric string
			Test   struct{ Label string }
			Ratio  float64
			CI     [2]float64 `json:"ratio_ci"`
		}
	}
	check(json.Unmarshal([]byte(s.output(s.ours(args...))), &result))
	for _, c := range result.Comparisons {
		if c.Metric == "cpu" {
			note("CPU time over that of -O2: "+c.Test.Label, ratio{c.Ratio, c.CI[0], c.CI[1]}.String())
		}
	}
}

// together runs steps at once, and fails as the first of them that does.
func together(steps ...func()) {
	var group sync.WaitGroup
	stops := make([]any, len(steps))
	for i, step := range steps {
		group.Go(func() {
			defer func() { stops[i] = recover() }()
			step()
		})
	}
	group.Wait()
	for _, stop := range stops {
		if stop != nil {
			panic(stop)
		}
	}
}

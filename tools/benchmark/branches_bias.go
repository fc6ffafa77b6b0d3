package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/proflens/proflens/internal/record/soft"
	"github.com/proflens/proflens/internal/testing/fixture"
)

func init() { suites["branches-bias"] = branchBias }

const pythonWork = `import collections, difflib, fractions, heapq, json, re, textwrap
words = [format(i * 7919 % 10007, "x") for i in range(6000)]
text = " ".join(words)
for _ in range(3):
    textwrap.fill(text)
    collections.Counter(re.findall(r"[a-f]\w", text)).most_common(9)
    json.loads(json.dumps([{"word": w, "n": len(w)} for w in words]))
    list(heapq.merge(sorted(words), sorted(words, key=len)))
    difflib.SequenceMatcher(None, text[:1500], text[700:2200], False).ratio()
    sum(fractions.Fraction(1, n) for n in range(1, 900))
`

// branchBias judges the sampler on programs that none of its constants was chosen on.
func branchBias(s *session) {
	check(os.Setenv("PYTHONHASHSEED", "0"))
	python, cc1 := must(fixture.Tool("/usr/bin/python3")), strings.TrimSpace(s.output(tool("gcc", "-print-prog-name=cc1")))
	numeric, pointers := s.compiled("gcc", "numeric.c", "-lm"), s.compiled("g++", "pointers.cc", "-static-libstdc++")
	check(os.WriteFile(s.path("input"), must(os.ReadFile(fixture.DuktapeSource))[:600_000], 0o644))
	s.output(tool("gcc", "-E", "-P", "-o", "numeric.i", benchmarkSource("numeric.c")))

	s.judgeBranches("CPython", python, python, "-S", "-c", pythonWork)
	s.judgeBranches("xz", "/usr/lib/x86_64-linux-gnu/liblzma.so.5", must(fixture.Tool("xz")), "-c", "input")
	s.judgeBranches("numeric kernels", numeric, numeric)
	s.judgeBranches("pointer chasing", pointers, pointers)
	s.judgeBranches("GCC", cc1, cc1, "-quiet", "-O2", "numeric.i", "-o", "numeric.s")
}

func benchmarkSource(name string) string {
	return filepath.Join(fixture.Root(), "tools", "benchmark", "testdata", name)
}

func (s *session) compiled(compiler, source string, flags ...string) string {
	source = benchmarkSource(source)
	return must(fixture.Cached("kernels", string(must(os.ReadFile(source))), func(path string) error {
		s.output(tool(compiler, append([]string{"-O2", "-o", path, source}, flags...)...))
		return nil
	}))
}

// judgeBranches records a program again and again, for as many stops as half a minute gives by default.
func (s *session) judgeBranches(name, binary string, program ...string) {
	const stops = 800
	text := s.readText(binary)
	exact, sampled, halves := s.exactBranches(text, program), tally{}, [2]tally{{}, {}}
	var stats soft.Stats
	for run := 0; stats.Stops < stops; run++ {
		s.output(s.recordBranches(program, "--overhead", "20", "-N"))
		text.addSampled(sampled, s.path("branches.data"))
		text.addSampled(halves[run%2], s.path("branches.data"))
		stats.Add(&s.branchSummary().Software)
	}
	functions := text.byFunction(exact).overlap(text.byFunction(sampled))
	figure(name+", overlap of functions", fmt.Sprintf("%.3f", functions), "≥ 0.90", functions >= 0.9)
	note("  of single branches", fmt.Sprintf("%.3f", exact.overlap(sampled)))
	// Halves differ twice as much as the whole does from an endless recording.
	note("  what chance alone would leave", fmt.Sprintf("%.3f", (1+text.byFunction(halves[0]).overlap(text.byFunction(halves[1])))/2))
	note("  from", fmt.Sprintf("%d stops in %.1f CPU-seconds, %d of measured speed", stats.Stops, stats.CPUSeconds, stats.MeasuredBursts))
}

type branchSummary struct {
	Branches float64    `json:"branch_entries"`
	Software soft.Stats `json:"software"`
}

func (s *session) branchSummary() *branchSummary {
	summary := new(branchSummary)
	check(json.Unmarshal(must(os.ReadFile(s.path("summary.json"))), summary))
	return summary
}

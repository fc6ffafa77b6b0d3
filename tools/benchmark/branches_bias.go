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

func init() {
	suites["branches-bias"] = branchBias
	onRequest["branches-tuning"] = branchTuning
}

const perlWork = `my (%seen, @words);
for my $round (1 .. 6) {
	@words = map { sprintf "%x-%d", $_ * 7919 % 10007, $_ % 97 } 1 .. 9000;
	my $text = join " ", sort { length $a <=> length $b or $a cmp $b } @words;
	$seen{$1}++ while $text =~ /([a-f]\w)-\d/g;
	(my $copy = $text) =~ s/(\d+)/$1 + $round/ge;
	$seen{uc reverse $_} .= substr $_, 1, 2 for split / /, $copy;
}
`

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
	check(os.Setenv("PERL_HASH_SEED", "0"))
	perl, clang := must(fixture.Tool("perl")), must(fixture.Tool("clang"))
	solvers, graphs := s.compiled("gcc", "solvers.c", "-lm"), s.compiled("gcc", "graphs.c")
	check(os.WriteFile(s.path("input"), must(os.ReadFile(fixture.DuktapeSource))[:1_500_000], 0o644))

	s.judgeBranches("Perl", perl, perl, "-e", perlWork)
	s.judgeBranches("bzip2", "/usr/lib/x86_64-linux-gnu/libbz2.so.1", must(fixture.Tool("bzip2")), "-c", "input")
	s.judgeBranches("numeric solvers", solvers, solvers)
	s.judgeBranches("linked structures", graphs, graphs)
	s.judgeBranches("LLVM", "/usr/lib/x86_64-linux-gnu/libLLVM.so.19.1", clang, "-O2", "-S", benchmarkSource("solvers.c"))
}

// branchTuning judges it on the programs that its costs were chosen on.
func branchTuning(s *session) {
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

// judgeBranches records a program again and again, until chance hides little of its bias.
func (s *session) judgeBranches(name, binary string, program ...string) {
	const leastStops, mostStops, leastByChance = 2000, 30_000, 0.97
	text := s.readText(binary)
	exact, sampled, halves := s.exactBranches(text, program), tally{}, [2]tally{{}, {}}
	var stats soft.Stats
	// Halves differ twice as much as the whole does from an endless recording.
	byChance := func() float64 { return (1 + text.byFunction(halves[0]).overlap(text.byFunction(halves[1]))) / 2 }
	for run := 0; stats.Stops < leastStops || stats.Stops < mostStops && (run%32 != 0 || byChance() < leastByChance); run++ {
		s.output(s.recordBranches(program, "--overhead", "20", "-N"))
		text.addSampled(sampled, s.path("branches.data"))
		text.addSampled(halves[run%2], s.path("branches.data"))
		stats.Add(&s.branchSummary().Software)
	}
	functions := text.byFunction(exact).overlap(text.byFunction(sampled))
	figure(name+", overlap of functions", fmt.Sprintf("%.3f", functions), "≥ 0.90", functions >= 0.9)
	note("  of single branches", fmt.Sprintf("%.3f", exact.overlap(sampled)))
	note("  what chance alone would leave", fmt.Sprintf("%.3f", byChance()))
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

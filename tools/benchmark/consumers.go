package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/gcc"
)

func init() {
	onRequest["convert-gcc"] = gccAccepts
	onRequest["convert-clang"] = clangsAccept
	onRequest["convert-layouts"] = layoutToolsAccept
}

var (
	madeUpFlags = []string{"-g", "-std=c++20", "-fopenmp", filepath.Join(fixture.Root(), "internal/command/convert/testdata/madeup.cc")}
	jsonSource  = filepath.Join(fixture.Root(), "tools/benchmark/testdata/json.cc")
	jsonFlags   = []string{"-O2", jsonSource}
)

var complaint = regexp.MustCompile(`(?im)^.*(warning:|error:|invalid \(possibly stale\)).*$`)

// accepts runs the consumer of one of our files, and returns all that it said.
func (s *session) accepts(name string, c command) string {
	said := s.output(command{args: append([]string{"sh", "-c", `"$@" 2>&1 || echo "error: exit status $?"`, "sh"}, c.args...)})
	complaints := complaint.FindAllString(said, 3)
	figure(name+", warnings", cmp.Or(strings.Join(complaints, "\n"), "none"), "none", complaints == nil)
	return said
}

func (s *session) recordProgram(binary string, flags []string, args ...string) string {
	s.output(s.ours(slices.Concat([]string{"record", "-b", "--overhead", "50", "-o", binary + ".data"}, flags,
		[]string{"--", "./" + binary}, args)...))
	return binary + ".data"
}

func (s *session) recordJSON(binary string, flags ...string) string {
	return s.recordProgram(binary, flags, "field", "400")
}

func (s *session) convert(recording, binary, to, output string, flags ...string) {
	s.output(s.ours(append([]string{"convert", recording, "--binary", binary, "--to", to, "-o", output}, flags...)...))
}

// gccAccepts has each release build a program, and then read the profile of it.
func gccAccepts(s *session) {
	for _, release := range []string{"11", "13", "15", "16"} {
		name, compiler := "GCC "+release, filepath.Join(conda("gxx="+release), "g++")
		s.output(tool(compiler, slices.Concat(madeUpFlags, []string{"-O3", "-o", "app"})...))
		s.convert(s.recordProgram("app", nil), "app", "gcc", "app.afdo")
		use := []string{"-O3", "-Wall", "-c", "-fauto-profile=app.afdo", "-fdump-ipa-afdo-blocks-details=dump" + release}
		if release == "16" {
			use = append(use, "-Wauto-profile")
		}
		s.accepts(name, tool(compiler, slices.Concat(madeUpFlags, use)...))
		f, _, err := gcc.ReadFeedback(bytes.NewReader(must(os.ReadFile(s.path("app.afdo")))))
		check(err)
		loops := loopsAnnotated(f, string(must(os.ReadFile(s.path("dump"+release)))))
		figure(name+", loops that got our count", fmt.Sprint(loops), fmt.Sprint(len(madeUpLoops)), loops == len(madeUpLoops))
		if release == "16" {
			entries, body := hottestLine(f, "_Z5scale")
			trips := float64(body) / float64(max(entries, 1))
			figure(name+", trips of a vectorized loop", fmt.Sprintf("%.1f", trips), "67 ± 10%", trips > 60 && trips < 74)
		}
	}
}

// clangsAccept gives each kind of sample profile of nlohmann/json to clang.
func clangsAccept(s *session) {
	probed := slices.Concat(jsonFlags, probeFlags, []string{"-fno-omit-frame-pointer", "-o", "probed"})
	s.output(tool("clang++", probed...))
	recording := s.recordJSON("probed", "-g")
	s.convert(recording, "probed", "llvm", "probes.prof")
	s.convert(recording, "probed", "llvm-binary", "contexts.prof", "--context")
	s.clangAccepts("clang 19, probes", "clang++", "probes.prof", probed)
	s.clangAccepts("clang 19, contexts", "clang++", "contexts.prof", probed)
	for name, positions := range map[string]string{"lines": "-fdebug-info-for-profiling", "probes": "-fpseudo-probe-for-profiling"} {
		flags := slices.Concat(jsonFlags, []string{"-g", positions, "-o", name})
		s.output(tool("clang++-22", flags...))
		s.convert(s.recordJSON(name), name, "llvm-binary", "app.prof")
		s.clangAccepts("clang 22, "+name, "clang++-22", "app.prof", flags)
	}
}

// madeUpLoops has the start of each function's name in madeup.cc, and the multiplier in its loop.
var madeUpLoops = map[string]string{
	"operator()": "69069", "_ZZ4main": "40503", "_Z7numbers": "1664525", "_Z6spread": "22695477", "_Z5scale": "134775813",
}

func hottestLine(f *profile.Feedback, prefix string) (entries, count uint64) {
	feedback.WalkAll(f, func(function *profile.Function) {
		for _, line := range function.Body {
			if strings.HasPrefix(function.Name, prefix) && line.Count > count {
				entries, count = function.Head, line.Count
			}
		}
	})
	return entries, count
}

// loopsAnnotated reads GCC's dump, which gives a count for each statement since GCC 16, and for each block before.
func loopsAnnotated(f *profile.Feedback, dump string) (loops int) {
	for prefix, multiplier := range madeUpLoops {
		statement := `.* \* ` + multiplier + `;`
		found := regexp.MustCompile(`count (\d+) in stmt` + statement).FindStringSubmatch(dump)
		for block := range strings.SplitSeq(dump, ";;   basic block ") {
			if found == nil {
				found = regexp.MustCompile(`^\d+, loop depth \d+, count (\d+) \(auto FDO(?s:.*)` + statement).FindStringSubmatch(block)
			}
		}
		// A loop's test runs once more than its body.
		if _, ours := hottestLine(f, prefix); found != nil && ours > 0 {
			if share := must(strconv.ParseFloat(found[1], 64)) / float64(ours); share > 0.9 && share < 1.1 {
				loops++
			}
		}
	}
	return loops
}

// clangAccepts also counts the remarks, since clang is silent about a profile that matches nothing.
func (s *session) clangAccepts(name, clang, profile string, flags []string) {
	said := s.accepts(name, tool(clang, append(flags, "-fprofile-sample-use="+profile, "-Rpass-analysis=sample-profile",
		"-fno-caret-diagnostics")...))
	applied := strings.Count(said, "samples from profile")
	figure(name+", counts applied", fmt.Sprint(applied), "≥ 100", applied >= 100)
}

// layoutToolsAccept gives our other files for nlohmann/json to the tools that read them.
func layoutToolsAccept(s *session) {
	sections := slices.Concat(jsonFlags, []string{"-g", "-ffunction-sections", "-funique-internal-linkage-names"})
	s.output(tool("clang++", append(sections, "-fbasic-block-address-map", "-c")...))
	s.output(tool("clang++", "json.o", "-fuse-ld=lld", "-Wl,--build-id,--emit-relocs", "-o", "json"))
	recording := s.recordJSON("json")
	want := s.output(tool(s.path("json"), "field", "2"))
	works := func(name, binary string) {
		same := s.output(tool(s.path(binary), "field", "2")) == want
		figure(name+", the same output", fmt.Sprint(same), "true", same)
	}

	s.convert(recording, "json", "propeller", "clusters", "--order", "order")
	s.accepts("Propeller in clang and lld", tool("clang++", append(sections, "-fbasic-block-sections=list=clusters",
		"-fuse-ld=lld", "-Wl,--symbol-ordering-file=order", "-o", "propelled")...))
	works("Propeller", "propelled")
	s.placedInOrder("lld", "propelled")

	for _, to := range []string{"bolt", "bolt-yaml"} {
		s.convert(recording, "json", to, to)
		s.accepts(to+" in llvm-bolt", tool("llvm-bolt", "json", "-data", to, "-reorder-blocks=ext-tsp", "-reorder-functions=cdsort",
			"-split-functions", "-update-debug-sections", "-o", "bolted"))
		works(to, "bolted")
	}

	s.convert(recording, "absent/json", "ranges", "ranges")
	s.accepts("ranges in llvm-profgen", tool("llvm-profgen", "--unsymbolized-profile", "ranges", "--binary", "json", "--output", "theirs"))
	s.convert("ranges", "json", "llvm", "ours")
	overlap := s.similarity("ours", "theirs")
	figure("ranges, overlap with llvm-profgen's profile", fmt.Sprintf("%.3f%%", overlap), "≥ 99%", overlap >= 99)

	s.convert(recording, "json", "mold", "renames")
	s.accepts("the order in objcopy", tool("objcopy", "@renames", "json.o"))
	for _, mold := range []string{must(fixture.Tool("mold")), filepath.Join(conda("mold"), "mold")} {
		name := strings.Join(strings.Fields(s.output(tool(mold, "--version")))[:2], " ")
		s.accepts("the order in "+name, tool("clang++", "json.o", "--ld-path="+filepath.Dir(mold)+"/ld.mold", "-o", "molded"))
		works(name, "molded")
		s.placedInOrder(name, "molded")
	}
}

// placedInOrder compares a binary with the file "order".
func (s *session) placedInOrder(linker, binary string) {
	want := strings.Fields(string(must(os.ReadFile(s.path("order")))))
	got := strings.Fields(s.output(tool("llvm-nm", "--numeric-sort", "--just-symbol-name", binary)))
	got = slices.DeleteFunc(got, func(name string) bool { return !slices.Contains(want, name) })
	figure(linker+", functions in our order", fmt.Sprintf("%v, of %d", slices.Equal(got, want), len(want)), "true", slices.Equal(got, want))
}

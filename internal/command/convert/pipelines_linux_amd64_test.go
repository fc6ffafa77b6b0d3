package convert_test

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/internal/command/convert"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/record"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/llvm"
	"github.com/proflens/proflens/profile/load"
	"github.com/proflens/proflens/profile/merge"
)

const probes = "-fpseudo-probe-for-profiling"

// newShapes is newBench for testdata/shapes.
func newShapes(t *testing.T) bench {
	b := newBench(t)
	for _, name := range []string{"main.cc", "other.cc"} {
		testenv.WriteFile(t, b.dir, name, b.read("testdata/shapes/"+name))
	}
	return b
}

// shapes builds them, and fails at any warning.
func (b bench) shapes(name string, flags ...string) string {
	b.Helper()
	usual := []string{"-O2", "-g", "-Werror", "-fuse-ld=lld", "-Wl,--build-id,--fatal-warnings", "main.cc", "other.cc", "-o", name}
	return b.runBoth("clang++", append(usual, flags...)...)
}

func (b bench) recordChains(name string) string {
	return b.record(record.Options{Branches: true, BranchSource: "software", CallChains: true, Overhead: 0.5}, name)
}

func (b bench) byContext(binary, recording string) (*convert.Result, error) {
	return convert.Run(convert.Options{To: convert.LLVM, Context: true, Binary: b.path(binary),
		Recordings: []string{b.path(recording)}, Reader: proflens.Reader{Symbolizer: b.symbolizer()}})
}

func (b bench) staleness(profileName, binary string) *lbr.Staleness {
	b.Helper()
	p, err := load.File(b.path(profileName), profile.ReadOptions{})
	b.check(err)
	s, err := lbr.MeasureStaleness(b.symbolizer(), p, b.path(binary))
	b.check(err)
	return s
}

func TestProbesAreCountedAsLLVMProfgenDoes(t *testing.T) {
	b := newShapes(t)
	b.shapes("shapes", probes, "-flto=thin")
	recording := b.recordBranches("shapes")
	ours := string(b.convert(convert.LLVM, "shapes", recording).Profile)
	b.convert(convert.Ranges, "shapes", recording)
	b.runBoth("llvm-profgen", "--binary=shapes", "--unsymbolized-profile=ranges", "--format=text", "--output=theirs")
	if diff := cmp.Diff(b.read(b.path("theirs")), ours); diff != "" {
		t.Errorf("-llvm-profgen +ours:\n%s", diff)
	}
	b.refuses(convert.GCC, "shapes", recording, "pseudo-probes", "--to llvm")

	// Lines move in one file, and control flow changes in the other.
	testenv.WriteFile(t, b.dir, "main.cc", strings.ReplaceAll(b.read(b.path("main.cc")), "{\n", "{\n\n\n"))
	other := strings.Replace(b.read(b.path("other.cc")), "sink = i;", "sink = i; else if (x & 64) break;", 1)
	testenv.WriteFile(t, b.dir, "other.cc", other)
	b.shapes("edited", probes)
	fresh, edited := b.staleness("llvm", "shapes"), b.staleness("llvm", "edited")
	if fresh.StaleShare != 0 || len(edited.Worst) != 1 || !strings.HasPrefix(edited.Worst[0].Name, "step") {
		t.Errorf("stale before the edit: %+v; after: %+v", fresh.Worst, edited.Worst)
	}
}

func TestUnlikeStaticFunctionsOfOneNameAreLeftOut(t *testing.T) {
	b := newShapes(t)
	b.shapes("shapes", probes, "-fno-unique-internal-linkage-names", "-fbasic-block-address-map", "-g0")
	recording := b.recordBranches("shapes")
	for to, record := range map[convert.Target]string{convert.LLVM: "\n_ZL4stepj:", convert.Propeller: "f _ZL4stepj\n"} {
		result := b.convert(to, "shapes", recording)
		if strings.Contains("\n"+string(result.Profile), record) || !warn.RanInNamesakes.In(result.Diagnostics) {
			t.Errorf("--to %s: %v\n%s", to, result.Diagnostics, result.Profile)
		}
	}
}

// calleesByCaller lists what "shared" called below each of its callers.
func calleesByCaller(t *testing.T, text []byte) map[string][]string {
	f, _, err := llvm.ReadFeedback(bytes.NewReader(text))
	if err != nil || !f.ContextSensitive {
		t.Fatalf("%v:\n%s", err, text)
	}
	callees := map[string][]string{}
	for _, function := range f.Functions {
		if strings.Count(feedback.Context(function), "descend") > 2 {
			t.Errorf("a recursion is spelled out: %s", feedback.Context(function))
		}
		if function.Name != "shared" {
			continue
		}
		var callers []string
		for _, caller := range function.Callers {
			callers = append(callers, caller.Name)
		}
		for _, line := range function.Body {
			for _, target := range line.Targets {
				callees[strings.Join(callers, " ")] = append(callees[strings.Join(callers, " ")], target.Name)
			}
		}
	}
	return callees
}

func TestContextsKeepCallersApart(t *testing.T) {
	for _, positions := range []string{probes, "-fdebug-info-for-profiling"} {
		t.Run(positions, func(t *testing.T) {
			b := newShapes(t)
			b.shapes("shapes", positions, "-fno-omit-frame-pointer")
			result, err := b.byContext("shapes", b.recordChains("shapes"))
			b.check(err)
			// second reaches shared by a tail call, and the leaves have no frames.
			want := map[string][]string{"main first": {"odd"}, "main second": {"even"}}
			if diff := cmp.Diff(want, calleesByCaller(t, result.Profile)); diff != "" || warn.ChainsDoNotMatch.In(result.Diagnostics) {
				t.Errorf("%v; -want +got:\n%s", result.Diagnostics, diff)
			}
			testenv.WriteFile(t, b.dir, "contexts", string(result.Profile))
			remarks := b.shapes("guided", positions, "-fprofile-sample-use=contexts", "-Rpass-analysis=sample-profile")
			b.contains(remarks, "samples from profile")
			if stale := b.staleness("contexts", "shapes"); stale.StaleShare != 0 {
				t.Errorf("stale in its own binary: %+v", stale.Worst)
			}

			input := merge.Input{Path: "contexts", Data: result.Profile, Weight: 1}
			merged, err := merge.Merge([]merge.Input{input, input}, merge.Options{})
			b.check(err)
			checksums := regexp.MustCompile(`!CFGChecksum: \d+`)
			sorted := func(text []byte) []string {
				return slices.Sorted(slices.Values(checksums.FindAllString(string(text), -1)))
			}
			var out bytes.Buffer
			b.check(merged.Write(&out))
			if !cmp.Equal(want, calleesByCaller(t, out.Bytes())) || !slices.Equal(sorted(result.Profile), sorted(out.Bytes())) {
				t.Errorf("merging lost contexts or checksums:\n%s", &out)
			}
		})
	}
}

func TestPropellerAndTheLinkerTakeOurOrders(t *testing.T) {
	b := newShapes(t)
	flags := []string{"-funique-internal-linkage-names", "-ffunction-sections"}
	b.shapes("shapes", append(flags, "-fbasic-block-address-map")...)
	recording := b.recordBranches("shapes")
	result := b.convert(convert.Propeller, "shapes", recording)
	order := b.convert(convert.Order, "shapes", recording).Profile
	if !bytes.Equal(order, result.Order) {
		t.Errorf("--to order:\n%s--order:\n%s", order, result.Order)
	}
	b.shapes("laid-out", append(flags, "-fbasic-block-sections=list=propeller", "-Wl,--symbol-ordering-file=order")...)
	symbols := strings.Fields(b.run("llvm-nm", "--numeric-sort", "--just-symbol-name", "laid-out"))
	want := strings.Fields(string(order))
	got := slices.DeleteFunc(slices.Clone(symbols), func(name string) bool { return !slices.Contains(want, name) })
	if !slices.Equal(got, want) || !slices.Contains(symbols, "main.cold") || b.run(b.path("laid-out")) != b.run(b.path("shapes")) {
		t.Errorf("asked for %v, and got %v", want, symbols)
	}
	if _, err := b.byContext("shapes", recording); err == nil || !strings.Contains(err.Error(), "-b -g") {
		t.Errorf("contexts without call chains: %v", err)
	}
	b.refuses(convert.Propeller, "laid-out", b.recordBranches("laid-out"), "-fbasic-block-address-map")
}

func TestMoldFollowsOurOrder(t *testing.T) {
	b := newBench(t)
	testenv.Tool(t, "mold")
	b.run("gcc", "-O2", "-ffunction-sections", "-c", "program.c")
	b.run("gcc", "-fuse-ld=mold", "program.o", "-o", "program")
	recording := b.recordBranches("program")
	want := strings.Fields(string(b.convert(convert.Order, "program", recording).Profile))
	b.convert(convert.Mold, "program", recording)
	b.run("objcopy", "@mold", "program.o")
	b.run("gcc", "-fuse-ld=mold", "-Wl,--fatal-warnings", "program.o", "-o", "ordered")
	placed := func(binary string) []string {
		symbols := strings.Fields(b.run("llvm-nm", "--numeric-sort", "--just-symbol-name", binary))
		return slices.DeleteFunc(symbols, func(name string) bool { return !slices.Contains(want, name) })
	}
	// The start-up files have no section for each function.
	ours := b.run("llvm-nm", "--just-symbol-name", "--defined-only", "program.o")
	want = slices.DeleteFunc(want, func(name string) bool { return !slices.Contains(strings.Fields(ours), name) })
	before, after := placed("program"), placed("ordered")
	if slices.Equal(before, want) || !slices.Equal(after, want) || b.run(b.path("ordered")) != b.run(b.path("program")) {
		t.Errorf("asked for %v; had %v, and got %v", want, before, after)
	}
}

func TestARewrittenBinaryGivesAProfileOfTheOriginal(t *testing.T) {
	b := newShapes(t)
	b.shapes("shapes", "-g0", "-Wl,--emit-relocs")
	// bolt returns how often each kind of branch ran, by BOLT's account.
	bolt := func(data, output string, flags ...string) string {
		b.Helper()
		report := b.runBoth("llvm-bolt", append([]string{"shapes", "-data", data, "-o", output, "-dyno-stats",
			"-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions", "-split-all-cold"}, flags...)...)
		if strings.Contains(report, "invalid") || strings.Contains(report, "BOLT-WARNING") {
			t.Errorf("BOLT doubts %s:\n%s", data, report)
		}
		return regexp.MustCompile(`[1-9]\d* : taken conditional branches`).FindString(report)
	}
	recording := b.recordBranches("shapes")
	b.convert(convert.BOLT, "shapes", recording)
	b.convert(convert.BOLTYAML, "shapes", recording)
	if edges, blocks := bolt("bolt", "bolted", "--enable-bat"), bolt("bolt-yaml", "untranslated"); edges == "" || edges != blocks {
		t.Errorf("from fdata, %q; from YAML, %q", edges, blocks)
	}
	b.refuses(convert.BOLT, "untranslated", b.recordBranches("untranslated"), "--enable-bat")

	recording = b.recordBranches("bolted")
	b.contains(string(b.convert(convert.BOLT, "bolted", recording).Profile), "_ZL4stepj/main.cc/1 ", "_ZL4stepj/other.cc/1 ")
	b.convert(convert.BOLTYAML, "bolted", recording)
	if edges, blocks := bolt("bolt", "again"), bolt("bolt-yaml", "again"); edges == "" || edges != blocks {
		t.Errorf("from fdata, %q; from YAML, %q", edges, blocks)
	}

	b.shapes("other", "-Wl,--emit-relocs", "-fno-omit-frame-pointer", "-fno-unroll-loops", "-fcf-protection")
	if own, other := b.staleness("bolt", "shapes"), b.staleness("bolt", "other"); own.StaleShare != 0 || other.StaleShare < 0.5 {
		t.Errorf("stale in the original: %+v; in another build: %v", own.Worst, other.StaleShare)
	}
	b.contains(b.runBoth("llvm-bolt", "other", "-data=bolt-yaml", "-infer-stale-profile", "-o", "again"), "inferred profile for")
}

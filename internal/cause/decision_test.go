package cause

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/binary/machine"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// compile runs a command in dir, and returns all that it printed. SRC stands for the testdata folder,
// and +- joins two flags into one argument.
func compile(t *testing.T, dir, command string) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the compilers must make ELF files")
	}
	source, _ := filepath.Abs("testdata")
	words := strings.Fields(command)
	for i := range words {
		words[i] = strings.NewReplacer("SRC", source, "+-", " -").Replace(words[i])
	}
	if !strings.HasPrefix(words[0], "./") {
		words[0] = testenv.Tool(t, words[0])
	}
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir = dir
	// On a busy machine, Go's preemption would be the hottest callee in a profile.
	cmd.Env = append(cmd.Environ(), "LLVM_PROFILE_FILE=raw", "GODEBUG=asyncpreemptoff=1")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

// sampleEvenly stands for a recording, so that no test depends on timing. It
// samples each instruction of the symbols whose names hold one of the words.
func sampleEvenly(t *testing.T, path string, count int64, words []string) Build {
	t.Helper()
	symbolizer := symbolize.New(symbolize.Options{})
	t.Cleanup(func() { symbolizer.Close() })
	m, err := (*module.Finder)(symbolizer).Open(path)
	if err != nil {
		t.Fatal(err)
	}
	decode, _ := machine.For(m.File.Machine)
	segment := m.File.CodeSegments()[0]
	mapping := &profile.Mapping{Path: path, Start: segment.Vaddr, End: segment.Vaddr + segment.Memsz, Offset: segment.Off,
		BuildID: m.File.BuildID}
	p := &profile.Profile{Events: []profile.Event{{Name: "cpu-clock", Unit: "nanoseconds"}}, Mappings: []*profile.Mapping{mapping}}
	for _, f := range m.Table().Functions() {
		if !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(f.Name, word) }) {
			continue
		}
		for _, in := range decode(m.Code(f.Start, f.Size), f.Start) {
			p.Samples = append(p.Samples, profile.Sample{Stack: []int32{int32(len(p.Locations))}, Count: count, Value: count * 1e6})
			p.Locations = append(p.Locations, profile.Location{Mapping: mapping, Address: in.Address})
		}
	}
	symbolizer.Resolve(p, symbolize.Lines)
	return Build{Side: compare.Side{Name: path, Runs: []*profile.Profile{p}}, Symbolizer: symbolizer}
}

var opposites = map[Kind]Kind{
	NotInlined: Inlined, NotPromoted: Promoted, NotVectorized: Vectorized, NotUnrolled: Unrolled,
	MovedToCold: MovedFromCold, Split: NotSplit, BranchFlipped: BranchFlipped,
}

// check wants exactly these decisions, each "KIND CALLEE" or "KIND LINE", from the files
// base to test in dir, their opposites from test to base, and none from base to a twin.
func check(t *testing.T, dir string, baseWords, testWords []string, want ...string) *Table {
	t.Helper()
	compile(t, dir, "cp base twin")
	// Ten times the samples make every row significant, so that none is left out.
	found := func(base, test string, baseWords, testWords []string) (*Table, []string) {
		table := explain(t, sampleEvenly(t, filepath.Join(dir, base), 100, baseWords),
			sampleEvenly(t, filepath.Join(dir, test), 1000, testWords), Options{})
		decisions := map[string]bool{}
		for _, row := range table.Rows {
			for _, d := range row.Decisions {
				if d.IsAboutCall() {
					d.Line = d.Callee
				}
				decisions[strings.TrimSpace(string(d.Kind)+" "+d.Line)] = true
			}
		}
		return table, slices.Sorted(maps.Keys(decisions))
	}
	table, got := found("base", "test", baseWords, testWords)
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
	var reversed []string
	for _, decision := range want {
		kind, rest, _ := strings.Cut(decision, " ")
		reversed = append(reversed, strings.TrimSpace(string(opposites[Kind(kind)])+" "+rest))
	}
	_, got = found("test", "base", testWords, baseWords)
	if diff := cmp.Diff(slices.Sorted(slices.Values(reversed)), got); diff != "" {
		t.Errorf("the other way (-want +got)\n%s", diff)
	}
	if _, got := found("base", "twin", baseWords, baseWords); got != nil {
		t.Errorf("a copy of the same build has %v", got)
	}
	return table
}

// remarked wants what the compiler said of the base, and not of the test.
func remarked(t *testing.T, base, test string, remarks ...string) {
	t.Helper()
	for _, remark := range remarks {
		if !strings.Contains(base, remark) || strings.Contains(test, remark) {
			t.Errorf("%q is not a remark on the base alone:\n%s\n%s", remark, base, test)
		}
	}
}

const slowly = " -DINLINING=noinline -DEXPECTED=0 -DHEAT=cold"

var planted = []string{"calls", "mix", "adds", "chain", "chooses", "placed"}

func TestClangsDecisions(t *testing.T) {
	for _, target := range []string{"x86_64", "aarch64"} {
		t.Run(target, func(t *testing.T) {
			dir := t.TempDir()
			clang := "clang --target=" + target + "-linux-gnu -O2 -g -fuse-ld=lld -nostdlib -shared -fvisibility=hidden " +
				"-Wl,--build-id,-z,keep-text-section-prefix -Rpass=inline|loop-vectorize|loop-unroll SRC/planted.c -o "
			base, test := compile(t, dir, clang+"base"), compile(t, dir, clang+"test -fno-vectorize -fno-unroll-loops"+slowly)
			remarked(t, base, test, "'mix' inlined into 'calls'", "planted.c:26:2: remark: vectorized loop")
			want := []string{"no-longer-inlined mix", "no-longer-vectorized planted.c:26", "branch-flipped planted.c:42", "moved-to-cold"}
			// The loop around mix is not compared: a call changes its instructions too much.
			for _, line := range []string{"planted.c:32", "planted.c:41", "planted.c:51"} {
				if strings.Contains(base, line+":2: remark: unrolled loop") {
					want = append(want, "no-longer-unrolled "+line)
				}
			}
			check(t, dir, planted, planted, want...)
		})
	}
}

func TestGCCsDecisions(t *testing.T) {
	dir, gcc := t.TempDir(), "gcc -g -fopt-info SRC/planted.c -o "
	base, test := compile(t, dir, gcc+"base -O3 -funroll-loops"), compile(t, dir, gcc+"test -O2 -fno-tree-vectorize"+slowly)
	remarked(t, base, test, "planted.c:26:20: optimized: loop vectorized", "planted.c:32:20: optimized: loop unrolled")
	words := []string{"adds", "chain"}
	check(t, dir, words, words, "no-longer-vectorized planted.c:26", "no-longer-unrolled planted.c:32")
}

func TestWithoutDebugInformation(t *testing.T) {
	dir, gcc := t.TempDir(), "gcc SRC/planted.c -o "
	compile(t, dir, gcc+"base -O3")
	compile(t, dir, gcc+"test -O2 -fno-tree-vectorize"+slowly)
	check(t, dir, planted, planted, "no-longer-vectorized")
}

// train builds base and test with the instrumented profiles of the arguments 0 and 1.
func train(t *testing.T, dir, clang, flags string) (base, test string) {
	t.Helper()
	compile(t, dir, clang+" -O2 -g -fprofile-generate -o trainer")
	var remarks [2]string
	for i, argument := range []string{"0", "1"} {
		compile(t, dir, "./trainer "+argument+" 2000")
		compile(t, dir, "llvm-profdata merge raw -o profile")
		remarks[i] = compile(t, dir, clang+" -O2 -g -fno-unroll-loops -fno-vectorize -fprofile-use=profile -Rpass=inline|pgo-icall-prom "+
			flags+" -o "+[]string{"base", "test"}[i])
	}
	return remarks[0], remarks[1]
}

func TestALostPromotionCountsInTheCaller(t *testing.T) {
	dir := t.TempDir()
	base, test := train(t, dir, "clang SRC/promote.c", "")
	remarked(t, base, test, "Promote indirect call to add_bias", "'add_bias' inlined into 'apply_all'")
	row := check(t, dir, []string{"apply_all"}, []string{"apply_all", "add_bias"},
		"no-longer-promoted add_bias", "no-longer-inlined add_bias").Rows[0]
	if row.Name != "apply_all" || !slices.Equal(row.Includes, []string{"add_bias"}) ||
		row.Decisions[0].Phrase() != "the indirect call of add_bias is no longer promoted" {
		t.Errorf("got %+v", row)
	}
}

func TestOnlyTheCallerThatLostAnInlinedCopyHasItsTime(t *testing.T) {
	dir, clang := t.TempDir(), "clang -std=c23 -O2 -g -fno-unroll-loops SRC/callers.c -o "
	compile(t, dir, clang+"base -DSECOND=always_inline -DTHIRD=always_inline")
	compile(t, dir, clang+"one -DSECOND=noinline -DTHIRD=always_inline")
	compile(t, dir, clang+"two -DSECOND=noinline -DTHIRD=noinline")
	callers := []string{"first", "second", "third"}
	includes := func(test string) map[string][]string {
		rows := map[string][]string{}
		for _, row := range explain(t, sampleEvenly(t, filepath.Join(dir, "base"), 100, callers),
			sampleEvenly(t, filepath.Join(dir, test), 1000, append(callers, "mix")), Options{}).Rows {
			rows[row.Name] = row.Includes
		}
		return rows
	}
	if diff := cmp.Diff(map[string][]string{"first": nil, "second": {"mix"}, "third": nil, "mix": nil}, includes("one")); diff != "" {
		t.Errorf("one caller (-want +got)\n%s", diff)
	}
	// The callee's own code then runs for two, and samples without stacks cannot divide it.
	if diff := cmp.Diff(map[string][]string{"first": nil, "second": nil, "third": nil, "mix": nil}, includes("two")); diff != "" {
		t.Errorf("two callers (-want +got)\n%s", diff)
	}
}

func TestAVirtualCallWithinALibrarysLoop(t *testing.T) {
	dir := t.TempDir()
	base, test := train(t, dir, "clang++ SRC/shapes.cc", "")
	remarked(t, base, test, "Promote indirect call to _ZNK6Square4areaEj")
	check(t, dir, []string{"total"}, []string{"total", "6Square4area"},
		"no-longer-promoted Square::area(unsigned int) const", "no-longer-inlined Square::area(unsigned int) const")
}

func TestASplit(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("clang splits functions on x86-64")
	}
	dir := t.TempDir()
	train(t, dir, "clang SRC/promote.c", "")
	again := "clang SRC/promote.c -O2 -g -fno-unroll-loops -fno-vectorize -fprofile-use=profile -o "
	compile(t, dir, again+"base")
	compile(t, dir, again+"test -fsplit-machine-functions")
	check(t, dir, []string{"apply_all"}, []string{"apply_all"}, "newly-split")
}

func TestRustsDecisions(t *testing.T) {
	dir, rustc := t.TempDir(), "rustc -O -g -Cprefer-dynamic -Ccodegen-units=1 -Cllvm-args=-unroll-runtime=false "+
		"-Cremark=loop-vectorize -Cremark=inline SRC/planted.rs -o "
	base, test := compile(t, dir, rustc+"base"), compile(t, dir, rustc+"test --cfg slow -Cno-vectorize-loops")
	remarked(t, base, test, "vectorized loop")
	check(t, dir, []string{"5calls"}, []string{"5calls", "3mix"}, "no-longer-inlined planted::mix")
	table := explain(t, sampleEvenly(t, filepath.Join(dir, "base"), 100, []string{"4adds"}),
		sampleEvenly(t, filepath.Join(dir, "test"), 1000, []string{"4adds"}), Options{})
	// The loop's line is the standard library's, and differs by release.
	if d := table.Rows[0].Decisions; len(d) != 1 || d[0].Kind != NotVectorized {
		t.Errorf("got %+v", table.Rows[0])
	}
}

func TestGosDecisions(t *testing.T) {
	// With -pgo, the standard library would be compiled again too.
	dir, build := t.TempDir(), "go build -o %s -gcflags=%s SRC/hasher/main.go"
	test := compile(t, dir, fmt.Sprintf(build, "test", "-m"))
	compile(t, dir, "./test 200000 cpu.pprof")
	base := compile(t, dir, fmt.Sprintf(build, "base", "-m+-pgoprofile="+filepath.Join(dir, "cpu.pprof")))
	remarked(t, base, test, "PGO devirtualizing interface call h.step to (*shifter).step", "inlining call to (*shifter).step")
	// The test's loop also ends with its branch, where the base's starts with it.
	check(t, dir, []string{"main.run"}, []string{"main.run", "(*shifter).step"},
		"no-longer-promoted main.(*shifter).step", "no-longer-inlined main.(*shifter).step", "branch-flipped main.go:24")
}

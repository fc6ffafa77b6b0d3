package merge_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/testing/feedbacktest"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/llvm"
	"github.com/proflens/proflens/profile/load"
	"github.com/proflens/proflens/profile/merge"
	"github.com/proflens/proflens/profile/pprof"
)

func input(data string, weight float64) merge.Input {
	return merge.Input{Path: "input", Data: []byte(data), Weight: weight}
}

func run(t *testing.T, options merge.Options, inputs ...merge.Input) (*merge.Result, string) {
	t.Helper()
	result, err := merge.Merge(inputs, options)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := result.Write(&out); err != nil {
		t.Fatal(err)
	}
	return result, out.String()
}

func byFunction(t *testing.T, data string, event int) map[string]int64 {
	t.Helper()
	p, err := load.File(testenv.WriteFile(t, t.TempDir(), "merged", data), profile.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return feedbacktest.ByFunction(p, event)
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 0.001) {
		t.Errorf("%s is %g, want %g", what, got, want)
	}
}

func TestSharesIgnoreSizes(t *testing.T) {
	for _, sizes := range [][2]uint64{{100, 1000}, {3, 7}, {1e15, 11}, {5, 1e12}, {math.MaxUint64, math.MaxUint64}} {
		for _, to := range []merge.Format{merge.LLVMText, merge.LLVMBinary, merge.GCC} {
			result, out := run(t, merge.Options{To: to},
				input(fmt.Sprintf("field:%[1]d:1\n 1: %[1]d\n", sizes[0]), 75),
				input(fmt.Sprintf("bench:%[1]d:1\n 1: %[1]d\n", sizes[1]), 25))
			values := byFunction(t, out, 0)
			near(t, fmt.Sprint(sizes, to), float64(values["field"])/float64(values["field"]+values["bench"]), 0.75)
			near(t, "the effective share", result.Inputs[0].EffectiveShare, 0.75)
		}
	}
}

func TestGCCSharesAreOfLines(t *testing.T) {
	_, out := run(t, merge.Options{To: merge.GCC}, input("a:1000:0\n 1: 10\n", 1), input("b:10:0\n 1: 10\n", 1))
	if diff := cmp.Diff(map[string]int64{"a": 10, "b": 10}, byFunction(t, out, 0)); diff != "" {
		t.Error(diff)
	}
}

func TestOneInputIsUnchanged(t *testing.T) {
	for seed := range uint64(30) {
		var want strings.Builder
		if err := llvm.WriteText(&want, feedbacktest.Random(seed, profile.Feedback{})); err != nil {
			t.Fatal(err)
		}
		if _, got := run(t, merge.Options{}, input(want.String(), 0.3), input("unused:1:1\n", 0)); got != want.String() {
			t.Fatalf("seed %d: %s", seed, cmp.Diff(want.String(), got))
		}
	}
}

func checkRaw(t *testing.T, inputs ...merge.Input) {
	t.Helper()
	args := []string{"merge", "--sample", "--text", "-o", "-"}
	for _, in := range inputs {
		args = append(args, fmt.Sprintf("--weighted-input=%.0f,%s", in.Weight, in.Path))
	}
	_, got := run(t, merge.Options{Raw: true, To: merge.LLVMText}, inputs...)
	if want := testenv.Run(t, "", "llvm-profdata", args...); got != want {
		t.Errorf("%v: %.2000s", args, cmp.Diff(want, got))
	}
}

func TestRawEqualsProfdata(t *testing.T) {
	for i, kind := range []profile.Feedback{{}, {Probes: true, PreInlined: true}, {ContextSensitive: true, Probes: true}} {
		var inputs []merge.Input
		for seed := range uint64(6) {
			var text strings.Builder
			if err := llvm.WriteText(&text, feedbacktest.Random(seed+uint64(10*i), kind)); err != nil {
				t.Fatal(err)
			}
			weight := float64(uint64(1) << (6 * seed)) // the last ones overflow
			inputs = append(inputs, merge.Input{Path: testenv.WriteFile(t, t.TempDir(), "in", text.String()), Weight: weight})
		}
		checkRaw(t, inputs[:3]...)
		checkRaw(t, inputs...)
	}
}

func TestRawEqualsProfdataOnTheCorpus(t *testing.T) {
	var inputs []merge.Input
	for i, name := range []string{"libutils-2023-11.afdo", "libutils-2024-03.afdo", "linker_arm64-2024-03.afdo", "libc++-2024-03.afdo"} {
		inputs = append(inputs, merge.Input{Path: testenv.Shared(t, "corpus", "llvmprof", "android-"+name), Weight: float64(i + 1)})
	}
	checkRaw(t, inputs...)
}

func TestKeepReportsSurvival(t *testing.T) {
	result, out := run(t, merge.Options{Keep: 1, StripTargets: true},
		input("hot:90:0\n 1: 90 f:1 g:2\nwarm:10:0\n 1: 10\n", 1), input("hot:30:0\n 1: 30\nwarm:70:0\n 1: 70\n", 1))
	if out != "hot:120:0\n 1: 120\n" || *result.ColdFunctions != 1 || *result.StrippedTargets != 2 {
		t.Errorf("got %+v and\n%s", result, out)
	}
	near(t, "the first survival", *result.Inputs[0].Survival, 0.9)
	near(t, "the second survival", *result.Inputs[1].Survival, 0.3)
	near(t, "the first share", result.Inputs[0].EffectiveShare, 0.75)
}

func TestFoldedBodiesGoBeforeWeighing(t *testing.T) {
	field := "real:100:0\n 1: 100\n"
	for i := range 3 {
		field += fmt.Sprintf("twin%[1]d:300:0\n 1: get%[1]d:300\n  1: 300\n", i)
	}
	result, out := run(t, merge.Options{FoldedCopies: 3}, input(field, 1), input("bench:100:0\n 1: 100\n", 1))
	if diff := cmp.Diff(map[string]int64{"real": 100, "bench": 100}, byFunction(t, out, 0)); diff != "" {
		t.Error(diff)
	}
	near(t, "the survival", *result.Inputs[0].Survival, 0.1)
	if result, _ := run(t, merge.Options{FoldedCopies: 4}, input(field, 1)); result.Functions != 4 {
		t.Errorf("three twins were dropped at a threshold of four: %+v", result)
	}
}

func TestHashedNamesMeetPlainOnes(t *testing.T) {
	hash := feedback.HashName("f")
	plain, hashed := input("f:10:0\n 1: 10\n", 1), input(hash+":5:0\n 1: 5\n", 1)
	result, out := run(t, merge.Options{Raw: true, To: merge.LLVMBinary}, plain, hashed, plain)
	if diff := cmp.Diff(map[string]int64{hash: 25}, byFunction(t, out, 0)); diff != "" || len(result.Warnings) != 1 {
		t.Error(diff, result.Warnings)
	}
}

func TestOtherChecksumIsLeftOut(t *testing.T) {
	result, out := run(t, merge.Options{}, input("f:10:0\n 1: 10\n !CFGChecksum: 1\n", 1), input("f:10:0\n 2: 10\n !CFGChecksum: 2\n", 1))
	if strings.Contains(out, " 2: ") || result.Inputs[1].EffectiveShare != 0 || len(result.Warnings) != 1 {
		t.Errorf("got %+v and\n%s", result, out)
	}
}

// cpuProfile has one sample at each of n addresses in a function.
func cpuProfile(t *testing.T, function string, n int, period int64) string {
	t.Helper()
	p := &profile.Profile{Events: []profile.Event{{Name: "cpu", Unit: "nanoseconds"}}}
	for i := range n {
		p.Locations = append(p.Locations, profile.Location{Address: uint64(i + 1), Symbol: &profile.Symbol{Name: function}})
		p.Samples = append(p.Samples, profile.Sample{Stack: []int32{int32(i)}, Count: 1, Value: period})
	}
	var out bytes.Buffer
	if err := pprof.Write(&out, p); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestPprof(t *testing.T) {
	field, bench := input(cpuProfile(t, "field", 700, 1e7), 3), input(cpuProfile(t, "bench", 320, 1e7), 1)
	_, out := run(t, merge.Options{}, field, bench)
	for event := range 2 {
		values := byFunction(t, out, event)
		near(t, fmt.Sprint("the share of event ", event), float64(values["field"])/float64(values["field"]+values["bench"]), 0.75)
	}
	_, out = run(t, merge.Options{Raw: true}, field, bench, bench, bench, bench)
	if diff := cmp.Diff(map[string]int64{"field": 2100, "bench": 1280}, byFunction(t, out, 0)); diff != "" {
		t.Error(diff)
	}
	result, out := run(t, merge.Options{Keep: 1}, field, bench)
	if len(byFunction(t, out, 0)) != 1 || *result.Inputs[0].Survival != 1 || *result.Inputs[1].Survival != 0 {
		t.Errorf("got %+v", result)
	}
	_, out = run(t, merge.Options{}, input(cpuProfile(t, "field", 1, 1<<62), 1), input(cpuProfile(t, "bench", 1, 1<<10), 3))
	values := byFunction(t, out, 1)
	near(t, "the share of a huge input", float64(values["field"])/float64(values["bench"]), 1.0/3)
}

func TestRefusals(t *testing.T) {
	flat, huge := input("f:1:1\n 1: 1\n", 1), input(cpuProfile(t, "f", 1, 1<<62), 2)
	for want, inputs := range map[string][]merge.Input{
		"context-sensitive": {flat, input("[f]:1:1\n 1: 1\n", 1)},
		"pseudo-probes":     {flat, input("f:1:1\n !CFGChecksum: 1\n", 1)},
		"one kind":          {flat, huge},
		"sample types":      {huge, input("goroutine profile: total 1\n1 @ 0x1\n", 1)},
		"too large":         {huge},
		"whole number":      {input("f:1:1\n", 0.5)},
		"not between":       {input("f:1:1\n", math.NaN())},
		"would be empty":    {input("f:0:0\n", 1)},
		"above 0":           {},
		"proflens convert":  {input("PERFILE2", 1)},
	} {
		if _, err := merge.Merge(inputs, merge.Options{Raw: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func Example() {
	result, err := merge.Merge([]merge.Input{
		{Path: "field", Data: []byte("layout:100:1\n 1: 100\n"), Weight: 75},
		{Path: "benchmark", Data: []byte("loop:1000:1\n 1: 1000\n"), Weight: 25},
	}, merge.Options{})
	if err == nil {
		err = result.Write(os.Stdout)
	}
	if err != nil {
		panic(err)
	}
	// Output:
	// layout:3000:30
	//  1: 3000
	// loop:1000:1
	//  1: 1000
}

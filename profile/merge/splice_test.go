package merge_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/testing/feedbacktest"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/llvm"
	"github.com/proflens/proflens/profile/merge"
	"github.com/proflens/proflens/profile/pprof"
)

func taking(from string, patterns ...string) merge.Options {
	return merge.Options{From: new(input(from, 0)), Take: patterns}
}

func TestSplice(t *testing.T) {
	const (
		base = "main:700:1\n 1: 600\n 2: f:100\n  1: 100\nf:200:2\n 1: 200\nold:100:1\n 1: 100\n"
		from = "f:5000:50\n 1: 1000 g:30\n 2: g:4000\n  1: 4000\nmain:3000:10\n 1: 10\n 3: f:2990\n  1: 2990\n" +
			"new:2000:10\n 1: 1000\n 2: f:1000\n  1: 1000\n"
		newF = "f:500:5\n 1: 100 g:3\n 2: g:400\n  1: 400\n"

		boltBase = "1 main 4 1 f 0 0 10\n1 f 8 1 f 2 1 10\n1 main 9 1 main 2 0 80\n"
		boltFrom = "1 main 4 1 f 0 0 200\n1 f 9 1 f 3 100 700\n0 [unknown] 0 1 step/vm.c/1 0 0 100\n"
	)
	for _, c := range []struct {
		base, from, take, want string
		noCopies               bool
	}{
		{base, from, "f", "main:899:1\n 1: 600\n 3: f:299\n  1: 299\n" + newF + "new:100:0\n 2: f:100\n  1: 100\nold:100:1\n 1: 100\n",
			false},
		{base, from, "f", "main:700:1\n 1: 600\n 2: f:100\n  1: 100\n" + newF + "old:100:1\n 1: 100\n", true},
		{base, from, "o?[a-d]", "main:700:1\n 1: 600\n 2: f:100\n  1: 100\nf:200:2\n 1: 200\n", false},
		{"_ZN1a1fEi:9:1\n 1: 9\n", "_ZN1a1fEi:9:1\n 2: 9\n", "a::f", "_ZN1a1fEi:9:1\n 2: 9\n", false},
		// Most records agree, so the two are on one scale.
		{"a:9:1\n 1: 9\nb:8:1\n 1: 8\n", "a:9:1\n 1: 9\nb:8:1\n 1: 8\nc:70:1\n 1: 70\n",
			"c", "c:70:1\n 1: 70\na:9:1\n 1: 9\nb:8:1\n 1: 8\n", false},
		{boltBase, boltFrom, "f", "1 main 9 1 main 2 0 80\n1 main 4 1 f 0 0 20\n1 f 9 1 f 3 10 70\n", false},
		{boltBase, boltFrom, "step", boltBase + "0 [unknown] 0 1 step/vm.c/1 0 0 10\n", true},
		{"no_lbr cycles\n1 f 1 5\n1 g 1 5\n", "no_lbr cycles\n1 f 2 90\n1 g 2 10\n", "f", "no_lbr cycles\n1 g 1 5\n1 f 2 9\n", false},
	} {
		options := taking(c.from, c.take)
		options.NoCopies = c.noCopies
		if _, got := run(t, options, input(c.base, 1)); got != c.want {
			t.Errorf("--take %s: %s", c.take, cmp.Diff(c.want, got))
		}
	}
}

// Bisection relies on both ends: nothing taken is one profile, and all taken is the other.
func TestSplicesReachBothEnds(t *testing.T) {
	for seed := range uint64(30) {
		kind := profile.Feedback{Probes: seed%3 == 1, ContextSensitive: seed%3 == 2}
		var files [2]bytes.Buffer
		for i := range files {
			if err := llvm.WriteBinary(&files[i], feedbacktest.Random(seed+uint64(100*i), kind)); err != nil {
				t.Fatal(err)
			}
		}
		s, err := merge.NewSplicer(input(files[0].String(), 1), input(files[1].String(), 1))
		if err != nil {
			t.Fatal(err)
		}
		splice := func(names []string, copies bool) string {
			var out strings.Builder
			if err := s.Write(&out, names, copies); err != nil {
				t.Fatal(err)
			}
			return out.String()
		}
		var all []string
		for _, record := range s.Records {
			all = append(all, record.Name)
		}
		half, _, err := llvm.ReadFeedback(strings.NewReader(splice(all[:len(all)/2], true)))
		if err != nil || splice(nil, true) != files[0].String() || splice(all, true) != splice(all, false) {
			t.Fatalf("seed %d: an end differs, or half is unreadable: %v, %v", seed, half, err)
		}
		got, _, _ := llvm.ReadFeedback(strings.NewReader(splice(all, false)))
		want, _, _ := llvm.ReadFeedback(&files[1])
		if !slices.Equal(feedback.Names(got), feedback.Names(want)) {
			t.Errorf("seed %d: all taken has other functions than their source", seed)
		}
	}
}

func TestSpliceKeepsTheFormat(t *testing.T) {
	for _, format := range []merge.Format{merge.LLVMBinary, merge.GCC} {
		_, base := run(t, merge.Options{To: format, GCOVVersion: 1}, input("f:10:1\n 1: 10\ng:90:1\n 1: 90\n", 1))
		_, from := run(t, merge.Options{To: format}, input("f:800:1\n 1: 800\ng:200:1\n 1: 200\n", 1))
		_, out := run(t, taking(from, "f"), input(base, 1))
		if got := byFunction(t, out, 0); out[:8] != base[:8] || got["f"] != 80 || got["g"] != 90 {
			t.Errorf("%s: got %v in a file that starts %q", format, got, out[:8])
		}
	}
}

// callProfile has samples of the form "caller callee count".
func callProfile(t *testing.T, event profile.Event, calls ...string) string {
	t.Helper()
	p := &profile.Profile{Events: []profile.Event{event}}
	for _, call := range calls {
		var caller, callee string
		var count int64
		if _, err := fmt.Sscan(call, &caller, &callee, &count); err != nil {
			t.Fatal(err)
		}
		n := int32(len(p.Locations))
		p.Locations = append(p.Locations, profile.Location{Symbol: &profile.Symbol{Name: callee}},
			profile.Location{Symbol: &profile.Symbol{Name: caller}})
		p.Samples = append(p.Samples, profile.Sample{Stack: []int32{n, n + 1}, Count: count, Value: count})
	}
	var out bytes.Buffer
	if err := pprof.Write(&out, p); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestGoProfilesOfBothOrigins(t *testing.T) {
	runtime := callProfile(t, profile.Event{Name: "cpu", Unit: "nanoseconds"}, "main a/b.(*T).f 10", "a/b.(*T).f g 10", "main h 80")
	converted := callProfile(t, profile.Event{Name: "samples", Unit: "count"}, "main a/b.(*T).f 300", "a/b.(*T).f g 600", "main h 100")
	options := taking(converted, "a*.f")
	for _, want := range []map[string]int64{{"a/b.(*T).f": 30, "g": 60, "h": 80}, {"a/b.(*T).f": 10, "g": 60, "h": 80}} {
		if _, out := run(t, options, input(runtime, 1)); !cmp.Equal(want, byFunction(t, out, 0)) {
			t.Error(cmp.Diff(want, byFunction(t, out, 0)))
		}
		options.NoCopies = true
	}
	for _, inputs := range [][]merge.Input{{input(runtime, 1), input(converted, 1)}, {input(converted, 1), input(runtime, 1)}} {
		if _, out := run(t, merge.Options{}, inputs...); byFunction(t, out, 0)["h"] != 900 {
			t.Errorf("the blend is %v", byFunction(t, out, 0))
		}
	}
}

func TestBOLTBlend(t *testing.T) {
	_, got := run(t, merge.Options{}, input("1 f 1 1 f 2 2 10\n", 3), input("1 f 1 1 f 2 0 50\n1 g 1 1 g 2 0 50\n", 1))
	if want := "1 f 1 1 f 2 60 350\n1 g 1 1 g 2 0 50\n"; got != want {
		t.Error(cmp.Diff(want, got))
	}
}

func TestSpliceRefusals(t *testing.T) {
	const flat = "f:1:1\n 1: 1\n"
	for want, options := range map[string]merge.Options{
		"neither profile":   taking(flat, "f", "typo"),
		"no valid glob":     taking(flat, "[z-a]"),
		"needs a function":  taking(flat),
		"one kind":          taking("1 f 1 1 f 2 2 10\n", "f"),
		"context-sensitive": taking("[f]:1:1\n 1: 1\n", "f"),
		"would be empty":    taking("g:1:1\n 1: 1\n", "f"),
	} {
		if _, err := merge.Merge([]merge.Input{input(flat, 1)}, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

package feedback_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/testing/feedbacktest"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/llvm"
)

func TestFlattenSharesOutTheTotal(t *testing.T) {
	for text, want := range map[string]map[string]int64{
		"f:100:0\n 1: 1\n 2: 3\n 3: g:60\n  1: 5\n":  {"f+1": 10, "f+2": 30, "g+1": 60},
		"f:100:0\n 3: g:60\n":                        {"f+0": 40, "g+0": 60},
		"f:10:0\n 1: 20\n 3: g:80\n  1: 5\n":         {"f+1": 2, "g+1": 8},
		"f:10:0\n 1: 1\n 2: 1\n 3: 1\n":              {"f+1": 3, "f+2": 3, "f+3": 4},
		"f:9223372036854775808:0\n 1: 1\ng:4096:0\n": {"f+1": 1 << 61, "g+0": 1024},
	} {
		p, err := llvm.Read(strings.NewReader(text), profile.ReadOptions{})
		if err != nil {
			t.Fatal(err)
		}
		got := map[string]int64{}
		for _, sample := range p.Samples {
			leaf := p.Locations[sample.Stack[0]].Frames[0]
			got[fmt.Sprintf("%s+%d", leaf.Function, leaf.Line)] += sample.Value
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func checkSimilarity(t *testing.T, paths ...string) {
	t.Helper()
	var sides []*profile.Feedback
	for _, path := range paths {
		f, _, err := llvm.ReadFeedback(bytes.NewReader(feedbacktest.ReadFile(t, path)))
		if err != nil {
			t.Fatal(err)
		}
		sides = append(sides, f)
	}
	report := testenv.Run(t, "", "llvm-profdata", "overlap", "--sample", paths[0], paths[1])
	for _, how := range []string{"plain", "one side hashed"} {
		got, err := feedback.Similarity(sides[0], sides[1])
		if line := fmt.Sprintf("Whole program profile similarity: %.3f%%", 100*got); err != nil || !strings.Contains(report, line) {
			t.Errorf("%v, %s: got %q, %v; llvm-profdata says\n%.300s", paths, how, line, err, report)
		}
		feedback.HashNames(sides[0])
	}
}

func TestSimilarityOnTheCorpus(t *testing.T) {
	for _, pair := range [][2]string{
		{"android-libutils-2023-11.afdo", "android-libutils-2024-03.afdo"},
		{"android-libutils-2024-03.txt", "android-libutils-2024-03.afdo"},
		{"android-linker_arm64-2024-03.afdo", "android-linker_arm64-2023-11.afdo"},
		{"android-libc++-2024-03.afdo", "android-linker_arm64-2024-03.afdo"},
		{"android-liblog-2024-03.afdo", "android-libsqlite-2024-03.afdo"},
		{"autofdo-llvm_autoprof.binprof", "llvm-fsafdo.prof"},
	} {
		checkSimilarity(t, testenv.Shared(t, "corpus", "llvmprof", pair[0]), testenv.Shared(t, "corpus", "llvmprof", pair[1]))
	}
}

func TestSimilarityOnRandomProfiles(t *testing.T) {
	for seed := range uint64(12) {
		var paths []string
		for side := range uint64(2) {
			var text strings.Builder
			if err := llvm.WriteText(&text, feedbacktest.Random(2*seed+side, profile.Feedback{ContextSensitive: seed%3 == 0})); err != nil {
				t.Fatal(err)
			}
			paths = append(paths, testenv.WriteFile(t, t.TempDir(), "profile", text.String()))
		}
		checkSimilarity(t, paths...)
	}
}

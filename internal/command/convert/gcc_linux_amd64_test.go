package convert_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/command/convert"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/gcc"
)

func TestFunctionsThatGCCMakesUpCountFromTheirFirstLine(t *testing.T) {
	b := newBench(t)
	testenv.WriteFile(t, b.dir, "madeup.cc", b.read("testdata/madeup.cc"))
	b.run("g++", "-O2", "-g", "-std=c++20", "-fopenmp", "madeup.cc", "-o", "madeup")
	result := b.convert(convert.GCC, "madeup", b.recordBranches("madeup"))
	f, _, err := gcc.ReadFeedback(bytes.NewReader(result.Profile))
	b.check(err)
	// These are the offsets of each loop's two lines. A line far from the start is counted from the wrong one.
	loops := map[string][]uint32{"operator()": {1, 2}, "_ZZ4main": {2, 3}, "_Z7numbers": {2, 3}, "_Z6spread": {2, 3}}
	hot := map[string][]uint32{}
	feedback.WalkAll(f, func(function *profile.Function) {
		for prefix := range loops {
			for _, line := range function.Body {
				if strings.HasPrefix(function.Name, prefix) && 4*line.Count > feedback.LineSum(function) {
					hot[prefix] = append(hot[prefix], line.Offset)
				}
			}
		}
	})
	for prefix, want := range loops {
		if got := slices.Compact(hot[prefix]); !slices.Equal(got, want) {
			t.Errorf("the hot lines of %s are %v, want %v", prefix, got, want)
		}
	}
	if stale := b.staleness("gcc", "madeup"); stale.StaleShare != 0 {
		t.Errorf("stale in its own binary: %+v", stale.Worst)
	}
}

func TestTheFormatIsThatOfTheCompilerOfWhatRan(t *testing.T) {
	b := newBench(t)
	b.run("gcc", "-O2", "-g", "-S", "program.c")
	assembly := b.read(b.path("program.s"))
	_, after, _ := strings.Cut(assembly, `"GNU C`)
	standard, after, _ := strings.Cut(after, " ")
	release, _, _ := strings.Cut(after, ".")
	// The builds have one ID and the same code, so one recording serves. Their .comment still names the real compiler.
	var recording string
	for claimed, want := range map[string]int{"11": 1, "15": 2, "16": 3} {
		producer := "GNU C" + standard + " "
		testenv.WriteFile(t, b.dir, "claimed.s", strings.ReplaceAll(assembly, producer+release, producer+claimed))
		b.run("gcc", "-Wl,--build-id=0x0123456789abcdef", "claimed.s", "-o", "program")
		if recording == "" {
			recording = b.recordBranches("program")
		}
		result := b.convert(convert.GCC, "program", recording)
		if _, version, err := gcc.ReadFeedback(bytes.NewReader(result.Profile)); version != want || result.GCOVVersion != want {
			t.Errorf("GCC %s: version %d, said to be %d; %v", claimed, version, result.GCOVVersion, err)
		}
	}
}

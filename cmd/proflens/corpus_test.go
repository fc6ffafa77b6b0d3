package main

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/testing/testenv"
)

// TestEveryCorpusProfileRanksAndMatchesItself takes each kind of file through
// the commands, and not only through its reader.
func TestEveryCorpusProfileRanksAndMatchesItself(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for _, kind := range []string{"perfdata", "pprof", "llvmprof", "perfscript", "folded"} {
		files, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "corpus", kind), "*"))
		for _, file := range files {
			if strings.HasSuffix(file, "expected.tsv") || strings.HasSuffix(file, ".ranges.txt") {
				continue
			}
			t.Run(kind+"/"+filepath.Base(file), func(t *testing.T) { ranksAndMatchesItself(t, file) })
		}
	}
}

func ranksAndMatchesItself(t *testing.T, file string) {
	top := invokeJSON[struct {
		OmittedShare float64 `json:"omitted_share"`
		Rows         []struct{ Share float64 }
	}](t, 0, "top", file, "-n", "0")
	if len(top.Rows) == 0 {
		if got := invoke(t, "", "diff", file, file); got.status != 2 || !strings.Contains(got.stderr, "no samples") {
			t.Errorf("an empty profile: %+v", got)
		}
		return
	}
	sum := top.OmittedShare
	for _, row := range top.Rows {
		sum += row.Share
	}
	if math.Abs(sum-1) > 1e-9 {
		t.Errorf("the shares sum to %g", sum)
	}
	diff := invokeJSON[struct {
		Distance *float64
		Verdict  string
	}](t, 0, "diff", file, file, "--by", "inline")
	if diff.Verdict == "different" || diff.Distance != nil && *diff.Distance != 0 {
		t.Errorf("against itself: %+v", diff)
	}
}

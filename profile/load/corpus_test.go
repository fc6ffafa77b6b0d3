package load_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
)

// eachExpected runs check on each row of a corpus folder's expected.tsv.
func eachExpected(t *testing.T, folder string, check func(t *testing.T, p *profile.Profile, want []string)) {
	table, err := os.ReadFile(testenv.Shared(t, "corpus", folder, "expected.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimRight(string(table), "\n"), "\n")[1:] {
		columns := strings.Split(line, "\t")
		t.Run(columns[0], func(t *testing.T) {
			p, err := load.File(testenv.Shared(t, "corpus", folder, columns[0]), profile.ReadOptions{})
			if err != nil {
				t.Fatal(err)
			}
			check(t, p, columns[1:])
		})
	}
}

func leafCounts(p *profile.Profile) (byName map[string]int64, total int64) {
	byName = map[string]int64{}
	for _, s := range p.Samples {
		leaf := p.Locations[s.Stack[0]]
		byName[cmp.Or(leaf.Symbol, &profile.Symbol{Name: "[unknown]"}).Name] += s.Count
		if leaf.Symbol == nil && leaf.Mapping != nil && p.Format == "folded" { // a frame that names only its file
			byName["["+leaf.Mapping.Path+"]"] += s.Count
		}
		total += s.Count
	}
	return byName, total
}

func TestFoldedCorpus(t *testing.T) {
	eachExpected(t, "folded", func(t *testing.T, p *profile.Profile, want []string) {
		leaves, total := leafCounts(p)
		if got := fmt.Sprint(p.Format, " ", total, leaves[want[2]]); got != "folded "+want[1]+" "+want[3] {
			t.Errorf("format, total and top leaf are %s, want %v", got, want)
		}
	})
}

func TestScriptCorpus(t *testing.T) {
	eachExpected(t, "perfscript", func(t *testing.T, p *profile.Profile, want []string) {
		leaves, total := leafCounts(p)
		got := fmt.Sprint(p.Format, " ", total, leaves[want[1]], p.BranchEntries)
		if got != fmt.Sprint("perf script ", want[0], " ", cmp.Or(want[2], "0"), " ", want[3]) ||
			strings.Contains(fmt.Sprint(p.Warnings), "skipped") {
			t.Errorf("format, samples, top leaf and branches are %s, want %v; warnings: %q", got, want, p.Warnings)
		}
	})
}

func TestEveryCorpusFileIsRecognisedForWhatItIs(t *testing.T) {
	for pattern, want := range map[string]string{
		"folded/*.folded": "folded", "perfscript/[^c]*.txt": "perf script", "perfscript/crosperf*": "perf report",
		"scores/perfstat-stencil*": "perf report", "pprof/[^el]*": "pprof", "llvmprof/android-liblog*": "llvm",
		"llvmprof/*.profgen.txt": "llvm",
		"llvmprof/llvm-*":        "llvm", "llvmprof/*.fdata": "bolt", "llvmprof/*.gcov.afdo": "gcc",
		"scores/[^p]*": "not a profile", "llvmprof/*.ranges.txt": "not a profile", "README.md": "not a profile",
	} {
		paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "corpus"), pattern))
		if len(paths) == 0 {
			t.Errorf("no file matches %s", pattern)
		}
		for _, path := range paths {
			p, err := load.File(path, profile.ReadOptions{})
			got := fmt.Sprint(err)
			if err == nil {
				got = strings.ToLower(p.Format)
			}
			if !strings.Contains(got, want) {
				t.Errorf("%s: got %s, want %s", path, got, want)
			}
		}
	}
}

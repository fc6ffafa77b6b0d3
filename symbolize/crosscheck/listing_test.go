package crosscheck

import (
	"debug/elf"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/proflens/proflens/internal/testing/symcase"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
)

func perfReport(t *testing.T, r symcase.Recording, flags ...string) string {
	t.Helper()
	return testenv.Run(t, r.Dir, "perf", append([]string{"--buildid-dir", r.Options.BuildIDDirs[0], "report", "--stdio"}, flags...)...)
}

// oldPerfListing names the samples as perf did before 2019, when each piece of
// a split mapping kept the file offset of the whole.
func oldPerfListing(t *testing.T, r symcase.Recording) (listing string) {
	p, err := load.File(r.Data, profile.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	file, err := elf.Open(filepath.Join(r.Dir, "prog.debug"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	symbols, _ := file.Symbols()
	counts, total := map[string]int64{}, int64(0)
	for _, sample := range p.Samples {
		l := p.Locations[sample.Stack[0]]
		total += sample.Count
		if l.Mapping == nil || l.Mapping.SplitFrom == nil || l.Mapping.DSO() != "prog" {
			continue
		}
		// The whole mapping started at the page of .text.
		address := file.Section(".text").Addr&^0xfff + l.Address - l.Mapping.Start
		for _, s := range symbols {
			if address-s.Value < s.Size {
				counts[s.Name] += sample.Count
			}
		}
	}
	for name, count := range counts {
		listing += fmt.Sprintf("  %.2f%%  prog  prog  [.] %s\n", 100*float64(count)/float64(total), name)
	}
	return listing
}

func TestListingFromAPerfThatKeepsTheTailsOffset(t *testing.T) {
	t.Parallel()
	r := record(t, "split-tail")
	wantFinding(t, check(t, r, oldPerfListing(t, r)), perfName, "busy", oldTailOffset, true)
}

func TestListingsOfTheInstalledPerf(t *testing.T) {
	for _, c := range []struct {
		name, sort, actual string
		cause              fault
	}{
		{"id-collision", "comm,dso,sym", "busy", differentFile},
		{"far-segment", "srcline", "program.c:1000", oneDelta},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := record(t, c.name)
			wantFinding(t, check(t, r, perfReport(t, r, "--sort", c.sort)), perfName, c.actual, c.cause, true)
		})
	}
}

func TestDemangledAndTruncatedListingsAgree(t *testing.T) {
	t.Parallel()
	r := script(t, `cat >a.cc <<'END'
namespace { template <class T, int N> struct Box {
	__attribute__((noinline)) T operator()(T n) const { for (volatile T i = 0; i < n; i++) {} return N; } }; }
template <class T> __attribute__((noinline)) T spin(T n) { for (volatile T i = 0; i < n; i++) {} return n; }
__attribute__((noinline)) void idle(int n) { for (volatile int i = 0; i < n; i++) {} }
__attribute__((noinline)) void idle(long n) { for (volatile long i = 0; i < n; i++) {} }
int main(int n, char **) { Box<long, 17>()(n * 40000000); spin(n * 30000000u); idle(n * 9000000); idle(n * 9000000L); }
END
g++ -g -O2 a.cc -o prog; record -g ./prog`)
	for _, flags := range [][]string{{}, {"-v", "--no-children", "-g", "none"}, {"-n", "--no-demangle"},
		{"--no-children", "--percent-limit", "15"}} {
		wantQuiet(t, check(t, r, perfReport(t, r, flags...)))
	}
}

// Hundreds of rounded shares add up to well under the whole.
func TestLongListingAgrees(t *testing.T) {
	t.Parallel()
	r := script(t, "record -N -F 20000 "+testenv.File(t, "/usr/bin/python3.11d")+" -c 'import argparse, decimal, json, unittest'")
	wantQuiet(t, check(t, r, perfReport(t, r)))
}

func TestListingWithANameThatNoFaultGives(t *testing.T) {
	t.Parallel()
	result := check(t, symcase.Named(t, "pie").Record(t), "> 97.00%  chrome  chrome  [.] vp8_decode_mb_row_no_filter\r\n")
	if f := wantFinding(t, result, perfName, "busy", unexplained, true); f.Claimed != "vp8_decode_mb_row_no_filter" {
		t.Error(result.dump())
	}
}

func TestSpelling(t *testing.T) {
	q := &checker{spellings: map[string]string{}}
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"hot.cold", "hot", true},
		{"memcpy@@GLIBC_2.14", "memcpy", true},
		{"_ZN4demo6WorkerIlLi17EE3runEPVi.isra.0", "demo::Worker<long, 17>::run", true},
		{"_ZNK1AclEv", "A::operator()() const", true},
		{"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write", true},
		{"_ZThn8_N1AD1Ev", "non-virtual thunk to A::~A()", true},
		{"_Z4spinIjET_S0_", "unsigned int spin<unsigned int>(unsigned int) [clone .isra.0]", true},
		{"_Z4idlei", "_Z4idlel", false},
		{"_ZN4demo6WorkerIlLi17EE3runEPVi", "demo::Worker<long, 18>::run", false},
		{"getpid@plt", "getpid", false},
		{"main.(*T).run", "main.(*U).run", false},
	} {
		if q.sameName(c.a, c.b) != c.same {
			t.Errorf("%q and %q: want the same to be %v", c.a, c.b, c.same)
		}
	}
}

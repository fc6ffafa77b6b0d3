package symbolize_test

import (
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/folded"
	"github.com/proflens/proflens/symbolize"
)

// nested spends its time in two static functions, under outer and a callback of qsort.
const nested = `
#include <stdlib.h>
#include <time.h>
#define KEEP __attribute__((noipa))
#ifdef MOVED
KEEP int padding(int x) { return rand() * x + rand(); }
#endif
volatile unsigned sink;
KEEP static unsigned steady(unsigned x) { for (int i = 0; i < 90000; i++) x = x * x + 3; return x + sink; }
KEEP static unsigned edited(unsigned x) { for (int i = 0; i < 90000; i++) x = x * x + STEP; return x - sink; }
KEEP int order(const void *a, const void *b) { sink = edited(steady(sink)); return a < b; }
KEEP int outer(void) { int keys[8] = {0}; qsort(keys, 8, sizeof *keys, order); return *keys; }
int main(void) { while (clock() < CLOCKS_PER_SEC / 8) outer(); }
`

// recordNested runs a script in which build and record make ./app and perf.data.
func recordNested(t *testing.T, script string) (dir string) {
	t.Parallel()
	dir = t.TempDir()
	testenv.Tool(t, "perf")
	testenv.WriteFile(t, dir, "app.c", nested)
	testenv.Run(t, dir, "bash", "-ec", `build() { gcc -O2 -fomit-frame-pointer -fno-toplevel-reorder app.c -o app -DSTEP=5 -w "$@"; }
		record() { perf record -q -N --no-bpf-event -e cpu-clock:u -F 1999 -o perf.data "$@" ./app; }
		`+script)
	return dir
}

func topOf(t *testing.T, path string) *compare.TopResult {
	t.Helper()
	top, err := new(proflens.Reader).TopCumulative(path, compare.Options{Pictures: true})
	if err != nil {
		t.Fatal(err)
	}
	return top
}

func cumulativeOf(top *compare.TopResult, name string) float64 {
	if i := slices.IndexFunc(top.Rows, func(row compare.TopRow) bool { return row.Name == name }); i >= 0 {
		return *top.Rows[i].CumulativeShare
	}
	return 0
}

func TestCopiesOfStacksAreUnwoundInEveryContainer(t *testing.T) {
	// File times decide whether perf's build ID is believed, and a binary this new would lose to a step of the clock.
	dir := recordNested(t, `build; touch -d '-1 hour' app; record --call-graph dwarf; record --call-graph dwarf -o - >pipe.data
		record --call-graph dwarf -z --threads -o threads`)
	plain, _ := os.ReadFile(filepath.Join(dir, "perf.data"))
	packed, _ := os.Create(filepath.Join(dir, "perf.data.gz"))
	zipper, _ := gzip.NewWriterLevel(packed, gzip.BestSpeed)
	if _, err := zipper.Write(plain); err != nil || zipper.Close() != nil || packed.Close() != nil {
		t.Fatal("cannot compress the recording")
	}
	for _, name := range []string{"perf.data", "perf.data.gz", "pipe.data", "threads"} {
		top := topOf(t, filepath.Join(dir, name))
		if *top.CompleteStacks < 0.95 || cumulativeOf(top, "outer") < 0.9 || cumulativeOf(top, "_start") < 0.95 {
			t.Errorf("%s: %v are complete, %+v; outer has %v; warnings: %q", name, *top.CompleteStacks, top.BrokenStacks,
				cumulativeOf(top, "outer"), top.Warnings)
		}
	}
	counted := strings.Count(testenv.Run(t, dir, "perf", "script", "-G", "-F", "tid", "-i", "threads"), "\n")
	if got := *topOf(t, filepath.Join(dir, "threads")).Samples; got != int64(counted) {
		t.Errorf("the directory has %d samples, and perf sees %d", got, counted)
	}
}

func TestAnotherBuildIsNotUnwound(t *testing.T) {
	for name, script := range map[string]string{
		"by its build ID": "build; record --call-graph dwarf; build -DMOVED",
		// Only the end of the recording shows that this one was written after it was mapped.
		"by its age": "build -Wl,--build-id=none; record --call-graph dwarf; touch -r perf.data -d '-0.03 seconds' app",
	} {
		t.Run(name, func(t *testing.T) {
			top := topOf(t, filepath.Join(recordNested(t, script), "perf.data"))
			if *top.CompleteStacks > 0.2 || !strings.Contains(top.BrokenStacks[0].Reason, "not proven") {
				t.Errorf("%v are complete: %+v", *top.CompleteStacks, top.BrokenStacks)
			}
		})
	}
}

func TestChainsOfFramePointersAreJudged(t *testing.T) {
	dir := recordNested(t, `build; record -g`)
	path := filepath.Join(dir, "perf.data")
	top := topOf(t, path)
	if *top.CompleteStacks > 0.2 || !warn.BrokenStacks.In(top.Diagnostics) {
		t.Fatalf("%v are complete, with %q", *top.CompleteStacks, top.Warnings)
	}
	flame := top.Pictures.Flame
	for _, node := range flame.Nodes[1:] {
		if name := flame.Labels[node.Label].Name; node.Parent == 0 && node.Shares[0] > 0.2 && name != profile.BrokenStack {
			t.Errorf("%s is a root of the flame graph", name)
		}
	}
	p, _ := new(proflens.Reader).Open(path, symbolize.Functions)
	var text strings.Builder
	if err := folded.Write(&text, p, 0, symbolize.Demangle); err != nil || !strings.Contains(text.String(), profile.BrokenStack+";") {
		t.Errorf("folded as %s (%v)", &text, err)
	}
}

func TestStrippedFunctionsAreMatchedOnlyByTheirBytes(t *testing.T) {
	dir := recordNested(t, `for side in base test; do
		mkdir $side; cp app.c $side; (cd $side; build -s $([ $side = base ] || echo -DMOVED -DSTEP=7); record); done`)
	side := func(name string) proflens.Source { return proflens.Source{Path: filepath.Join(dir, name, "perf.data")} }
	for other, want := range map[string][]string{"base": {"app+0x", "app+0x"}, "test": {"[unkno", "app+0x"}} {
		diff, err := new(proflens.Reader).Diff(side("base"), side(other), compare.Options{Pictures: true})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, row := range diff.Pictures.Rows {
			if base, test := *row.BaseShare, *row.TestShare; min(base, test) > 0.2 {
				got = append(got, row.Name[:6])
			} else if max(base, test) > 0.2 {
				t.Errorf("%s went from %v to %v", row.Name, base, test)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("against %s: got %q, want %q", other, got, want)
		}
	}
}

// jit describes a loop in a jitdump file, and runs it.
const jit = `
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
int main(void) {
	char path[64], *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	uint64_t now = t.tv_sec * 1000000000ull + t.tv_nsec, pid = getpid(), at = (uint64_t)code;
	uint64_t words[] = {1ull << 32 | 0x4A695444, 62ull << 32 | 40, pid << 32, now, 0, 80ull << 32, now, pid << 32 | pid, at, at, 16, 1};
	/* push rbp; mov rbp, rsp; again: imul rax, rax; dec rdi; jnz again; pop rbp; ret */
	memcpy(code, "\x55\x48\x89\xe5\x48\x0f\xaf\xc0\x48\xff\xcf\x75\xf7\x5d\xc3", 16);
	sprintf(path, "jit-%d.dump", getpid());
	int dump = open(path, O_CREAT | O_RDWR, 0644);
	write(dump, words, sizeof words), write(dump, "spinner", 8), write(dump, code, 16);
	mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0);
	while (clock() < CLOCKS_PER_SEC / 8) ((void (*)(long))code)(1000000);
}
`

func TestJITDumpsNameCodeWithAndWithoutInjection(t *testing.T) {
	dir := recordNested(t, "cat >app.c <<'END'"+jit+`END
		build; record -k mono --call-graph dwarf; HOME=$PWD perf inject --jit -i perf.data -o injected.data`)
	for _, name := range []string{"perf.data", "injected.data"} {
		top := topOf(t, filepath.Join(dir, name))
		own := slices.MaxFunc(top.Rows, func(a, b compare.TopRow) int { return int(a.Value - b.Value) })
		if own.Name != "spinner" || own.Confidence != profile.Exact || cumulativeOf(top, "main") < 0.9 {
			t.Errorf("%s: the hottest is %+v, and main has %v", name, own, cumulativeOf(top, "main"))
		}
	}
}

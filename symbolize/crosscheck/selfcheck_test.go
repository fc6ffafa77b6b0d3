package crosscheck

import (
	"errors"
	"os"
	"testing"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/testing/symcase"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
	"github.com/proflens/proflens/symbolize"
)

func TestChangedFileIsFoundWithoutAWitness(t *testing.T) {
	t.Parallel()
	result := check(t, symcase.Named(t, "rebuilt-uncached").Record(t), "")
	if wantFinding(t, result, ourName, unknownName, changedFile, false); result.Verdict != Unverifiable {
		t.Error(result.dump())
	}
}

func TestCopyOfABinaryWithoutAnIDIsNoDisagreement(t *testing.T) {
	t.Parallel()
	result := check(t, script(t, "build prog -Wl,--build-id=none; record ./prog; later; cp prog copy; mv copy prog"), "")
	wantFinding(t, result, perfName, unknownName, unprovenFile, false)
}

func TestSamplesOffInstructionsAreFound(t *testing.T) {
	t.Parallel()
	wantFinding(t, check(t, symcase.Named(t, "moved-over-library").Record(t), ""), ourName, unknownName, notInstructions, false)
}

func TestSymbolTableAgainstDWARF(t *testing.T) {
	t.Parallel()
	r := script(t, "build prog; objcopy --redefine-sym busy=main --redefine-sym main=busy prog; record ./prog")
	wantFinding(t, check(t, r, ""), ourName, "main", conflictingDWARF, true)
}

func TestBranchSourcesMustBeBranches(t *testing.T) {
	t.Parallel()
	r := script(t, `echo 'int main(void) { asm("mov $200000000, %%ecx; 1: dec %%ecx; jnz 1b" ::: "ecx"); }' >a.c
		compile a.c -o prog; record ./prog`)
	p, err := load.File(r.Data, profile.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	const movSize, decSize = 5, 2
	for offset, wantDisputes := range map[uint64]int{movSize + decSize: 0, movSize: 1} {
		q := &checker{profile: p, finder: module.NewFinder(r.Options)}
		defer q.finder.Close()
		if err := q.resolve(); err != nil {
			t.Fatal(err)
		}
		s, sources := q.sites[0], branchSources{}
		from := profile.Address{Mapping: s.Mapping, Virtual: s.Address - s.LinkAddress + s.Symbol.Start + offset}
		sources.add(&profile.BranchStack{Branches: []profile.Branch{{From: from, To: from}}})
		if q.checkBranches(sources); len(q.disputes) != wantDisputes || q.result.compared(ourName, "branch sources are branches") != 1 {
			t.Errorf("a branch from main+%d gives %d disputes, want %d", offset, len(q.disputes), wantDisputes)
		}
	}
}

func TestABinaryThatIsCutShortWhileOpen(t *testing.T) {
	r := script(t, "build prog; record ./prog")
	symbolizer := symbolize.New(symbolize.Options(r.Options))
	defer symbolizer.Close()
	truncate := func(*profile.Profile) error { return os.Truncate(r.Dir+"/prog", 0) }
	// The second run meets what the first left half read.
	for range 2 {
		result, err := Run(t.Context(), r.Data, Options{Symbolizer: symbolizer, Select: truncate})
		if !errors.Is(err, elffile.ErrChanged) {
			t.Errorf("got %+v, %v", result, err)
		}
	}
}

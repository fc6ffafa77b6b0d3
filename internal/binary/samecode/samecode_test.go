package samecode_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/samecode"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// Each macro changes one function, or data that only that function reads.
const program = `#include <stdio.h>
#include <string.h>
#define KEEP __attribute__((noinline))
long helper(long), other(long);
long rounds = ROUNDS;
long *volatile rounds_at = &rounds;
static long cells[512];
static long (*const handlers[])(long) = {helper, HANDLER};
KEEP long loops(long x) { for (long i = 0; i < COUNT; i++) x = x * x + i; return x; }
KEEP long reads(void) { return *rounds_at; }
KEEP double scales(double x) { return x * FACTOR; }
KEEP void greets(long x) { printf(GREETING, x); }
KEEP long dispatches(long x) { return handlers[x & 1](x) + 1; }
KEEP long calls(long x) { return CALLEE(x) + 1; }
KEEP long sums(long x) { for (long *c = cells; c != cells + 512; c++) x += (*c += x); return x; }
KEEP long chooses(long x) {
	switch (x) {
	case 0: return helper(3) + 1; case 1: return other(4) + 2; case 2: return helper(x) * 7;
	case 3: return other(9) - x; case 4: puts("four"); break; case 5: puts("five"); return 8;
	}
	return 0;
}
int main(int argc, char **argv) {
	greets(loops(argc) + reads() + scales(argc) + dispatches(argc) + calls(argc) + sums(argc) + chooses(argc));
}
`

const library = `#include <stdio.h>
long table[40] = {1, 2, 3}, spare[100];
long helper(long x) { puts("helper was called"); return table[x] + spare[x]++; }
long other(long x) { return x * 1.7; }
`

var defaults = []string{"ROUNDS=1000", "HANDLER=other", "COUNT=4200000", "FACTOR=1.1", `GREETING="result %ld"`, "CALLEE=helper"}

func changed(t *testing.T, base, test string) (names []string) {
	t.Helper()
	finder := module.NewFinder(module.Options{})
	defer finder.Close()
	var binaries [2]samecode.Binary
	for i, path := range []string{base, test} {
		m, err := finder.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		binaries[i] = samecode.Binary{File: m.File, Table: m.Table()}
	}
	changes, err := samecode.Compare(binaries[0], binaries[1])
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range changes.Functions {
		names = append(names, f.Name)
	}
	return append(names, changes.Data...)
}

func TestOnlyRealChangesAreFound(t *testing.T) {
	for _, compiler := range []string{
		"gcc -O2", "gcc -O2 -fno-pie -no-pie", "clang-19 -O2 -ffunction-sections -fdata-sections -fuse-ld=lld", "aarch64-linux-gnu-gcc -O2",
	} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			dir, words := t.TempDir(), strings.Fields(compiler)
			testenv.WriteFile(t, dir, "main.c", program)
			testenv.WriteFile(t, dir, "library.c", library)
			build := func(name string, flags ...string) string {
				args := slices.Concat(words[1:], []string{"-w", "-o", name})
				for _, macro := range defaults {
					args = append(args, "-D"+macro)
				}
				testenv.Run(t, dir, words[0], append(args, flags...)...)
				return filepath.Join(dir, name)
			}
			base := build("base", "main.c", "library.c")
			if got := changed(t, base, build("moved", "-falign-loops=64", "-falign-functions=128", "library.c", "main.c")); len(got) > 0 {
				t.Errorf("another link order and alignment changed %v", got)
			}
			for _, order := range [][]string{{"main.c", "library.c"}, {"library.c", "main.c"}} {
				test := build("changed", append(order, "-DROUNDS=3000", "-DHANDLER=helper", "-DCOUNT=4200100", "-DFACTOR=3.3",
					`-DGREETING="resume %ld"`, "-DCALLEE=other")...)
				want := []string{"calls", "dispatches", "greets", "loops", "reads", "scales"}
				if got := changed(t, base, test); !slices.Equal(got, want) {
					t.Errorf("linked as %v: changed %v, want %v", order, got, want)
				}
			}
		})
	}
}

func TestGoFunctionsInAnotherOrder(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "main.go", `package main
import "os"
var rounds = "1000"
//go:noinline
func work() int { return len(rounds) + int(rounds[0]) }
func main() { os.Exit(work()) }
`)
	build := func(name, flags string) string {
		testenv.Run(t, dir, "go", "build", "-ldflags="+flags, "-o", name, "main.go")
		return filepath.Join(dir, name)
	}
	base := build("base", "-X=main.rounds=2000 -randlayout=1")
	if got := changed(t, base, build("moved", "-X=main.rounds=2000 -randlayout=2")); len(got) > 0 {
		t.Errorf("-randlayout changed %d: %v", len(got), got[:min(len(got), 20)])
	}
	if got := changed(t, base, build("changed", "-X=main.rounds=30000 -randlayout=1")); !slices.Contains(got, "main.work") {
		t.Errorf("another string changed %v", got)
	}
}

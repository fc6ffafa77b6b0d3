package addrspace

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/proflens/proflens/profile"
)

// A step is "PROTECTION PATH START END OFFSET", in units of 1 MiB.
func apply(t *testing.T, tracker *Tracker, step string) {
	var protection, path string
	var start, end, offset uint64
	if _, err := fmt.Sscan(step, &protection, &path, &start, &end, &offset); err != nil {
		t.Fatal(err)
	}
	tracker.Map(&profile.Mapping{Path: path, Start: start << 20, End: end << 20, Offset: offset << 20, PID: 1},
		Access{Data: !strings.Contains(protection, "x"), Writable: strings.Contains(protection, "w")})
}

func TestCopiesOfText(t *testing.T) {
	const program, library = "rx /prog 11 19 3;", "rx /prog 1 2 0;rx /lib 11 19 3;"
	// Each case asks which bytes are at 14 MiB.
	for name, c := range map[string]struct{ steps, want string }{
		"moved while recording":        {program + "rx //anon 14 16 0", "/prog+6"},
		"moved into a memfd":           {program + "rx /memfd:text 14 16 0", "/prog+6"},
		"filled, then made code":       {program + "rw //anon 14 16 0;rx //anon 14 16 0", "/prog+6"},
		"whole text, unaligned":        {program + "rx //anon 11 19 0", "/prog+6"},
		"rounded outwards":             {program + "rx //anon 10 20 0", "/prog+6"},
		"second huge page":             {program + "rx //anon 12 14 0;rx //anon 14 16 0", "/prog+6"},
		"tail after a move":            {program + "rx //anon 12 14 0", "/prog+6"},
		"a library's text":             {library + "rwx //anon 14 16 0;rx //anon 14 16 0", "/lib+6"},
		"hole in the middle":           {"rx /prog 11 14 3;rx //anon 14 16 0;rx /prog 16 19 8", "/prog+6"},
		"hole at the end":              {"rx /prog 11 14 3;rx //anon 14 16 0", "/prog+6"},
		"hole at the start":            {"rx //anon 14 16 0;rx /prog 16 19 8", "/prog+6"},
		"hole before the file's start": {"rx //anon 14 16 0;rx /prog 16 19 0", "//anon"},
		"neighbours that disagree":     {"rx /prog 11 14 3;rx //anon 14 16 0;rx /prog 16 19 6", "//anon"},
		"JIT beside text":              {"rx /prog 11 14 3;rwx //anon 14 16 0", "//anon"},
		"JIT within an old library":    {library + "rx //anon 14 15 0", "//anon"},
		"JIT on all of an old library": {library + "rx //anon 11 19 0", "//anon"},
		"aligned, writable JIT":        {library + "rwx //anon 14 16 0", "//anon"},
		"JIT beside an earlier one":    {library + "rx //anon 11 12 0;rx //anon 14 16 0", "//anon"},
		"far larger than the text":     {library + "rx //anon 4 40 0", "//anon"},
		"a patch within the program":   {program + "rx //anon 14 15 0", "//anon"},
		"another library":              {library + "rx /other 14 16 0", "/other+0"},
	} {
		tracker := New()
		for step := range strings.SplitSeq(c.steps, ";") {
			apply(t, tracker, step)
		}
		m := content(tracker.Thread(1, 1).User(14 << 20))
		got := m.Path
		if !m.Anonymous() {
			got += fmt.Sprint("+", m.FileOffset(14<<20)>>20)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestTheLatestMappingOfEachAddressWins(t *testing.T) {
	random, tracker := rand.New(rand.NewPCG(1, 2)), New()
	var truth [64]*profile.Mapping
	for i := range 500 {
		start := random.Uint64N(60)
		m := &profile.Mapping{Path: fmt.Sprint("/lib", i), Start: start, End: min(start+1+random.Uint64N(20), 64),
			Offset: random.Uint64N(100), PID: 1}
		tracker.Map(m, Access{})
		for address := range uint64(len(truth)) {
			if holds(m, address) {
				truth[address] = m
			}
			got, want := tracker.Thread(1, 1).User(address), truth[address]
			if got != want && (got == nil || got.SplitFrom != want || got.FileOffset(address) != want.FileOffset(address)) {
				t.Fatalf("step %d, address %d: got %+v, want %+v", i, address, got, want)
			}
		}
	}
}

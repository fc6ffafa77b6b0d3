package profdata

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/internal/warn"
)

// random makes a profile that an indexed version holds whole. Its values are in the order that both writers give.
func random(seed, version uint64) *instrumented.Profile {
	r := rand.New(rand.NewPCG(seed, version))
	p := &instrumented.Profile{Kind: instrumented.IR, IndexVersion: version, IndexVersionStated: true}
	p.Flags = instrumented.Flags(r.Uint64()) & (instrumented.ContextSensitive | instrumented.EntryFirst)
	name := func(i int) string { return fmt.Sprintf([]string{"f%d", "a b.c;g%d", "x.m:-[A b%d:]"}[i%3], i) }
	functions := 1 + r.IntN(40)
	for i := range functions + functions/4 { // some names have two hashes
		f := &instrumented.Function{Name: name(i % functions), Hash: r.Uint64() >> 4}
		if p.Flags&instrumented.ContextSensitive != 0 {
			f.Hash |= r.Uint64N(2) << 60
		}
		for range 1 + r.IntN(6) {
			f.Counts = append(f.Counts, r.Uint64N(1<<r.IntN(50)))
		}
		if version >= withBitmaps && r.IntN(4) == 0 {
			f.Bitmap = []byte{byte(r.Uint32()), 0}
		}
		for kind := range uint32(r.IntN(3)) {
			series := instrumented.Series{Kind: kind, Sites: make([]instrumented.Site, 1+r.IntN(10))}
			for s := range series.Sites {
				for v := range min(r.IntN(4), functions) {
					value := instrumented.Value{Value: []uint64{symname.GUID(name(v)), uint64(v)}[kind], Count: 1000>>v + r.Uint64N(100)}
					series.Sites[s].Values = append(series.Sites[s].Values, value)
				}
			}
			f.Series = append(f.Series, series)
		}
		p.Functions = append(p.Functions, f)
	}
	if version >= withTraces && r.IntN(2) == 0 {
		p.Flags |= instrumented.Temporal
		p.Traces, p.TracesSeen = []instrumented.Trace{{Weight: 2, Functions: []uint64{symname.GUID(name(0))}}}, 1
	}
	return p
}

func forms(t testing.TB, p *instrumented.Profile) (indexed, text []byte) {
	t.Helper()
	var a, b bytes.Buffer
	if err := WriteIndexed(&a, p); err != nil {
		t.Fatal(err)
	}
	if err := WriteText(&b, p); err != nil {
		t.Fatal(err)
	}
	return a.Bytes(), b.Bytes()
}

func mustEqual(t *testing.T, what string, data []byte, want *instrumented.Profile) {
	t.Helper()
	got, err := parse(data)
	if err != nil || !Detect(data) {
		t.Fatalf("%s: %v, or it is not detected", what, err)
	}
	if got.Kind != want.Kind || got.Flags != want.Flags || got.TracesSeen != want.TracesSeen ||
		!reflect.DeepEqual(got.Traces, want.Traces) || !reflect.DeepEqual(sorted(got.Functions), sorted(want.Functions)) {
		_, text := forms(t, got)
		_, wanted := forms(t, want)
		t.Fatalf("%s: got\n%s\nwant\n%s", what, text, wanted)
	}
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(140) {
		p := random(seed, withLogicalCounts+seed%7)
		indexed, text := forms(t, p)
		mustEqual(t, fmt.Sprint("indexed, seed ", seed), indexed, p)
		mustEqual(t, fmt.Sprint("text, seed ", seed), text, p)
	}
}

func TestProfdataReadsEachVersionThatWeWrite(t *testing.T) {
	dir := t.TempDir()
	for version := uint64(withLogicalCounts); version <= withVTables; version++ {
		p := random(1, version)
		indexed, text := forms(t, p)
		testenv.WriteFile(t, dir, "indexed", string(indexed))
		testenv.WriteFile(t, dir, "text", string(text))
		mustEqual(t, fmt.Sprint("version ", version), []byte(testenv.Run(t, dir, "llvm-profdata", "merge", "--text", "indexed")), p)
		mustEqual(t, "their index of our text", []byte(testenv.Run(t, dir, "sh", "-c",
			`"$0" merge text -o theirs && cat theirs`, testenv.Tool(t, "llvm-profdata"))), p)
	}
}

const text = ":ir\nmain\n# Func Hash:\n7\n# Num Counters:\n2\n# Counter Values:\n10\n3\n\n"

func TestTextAsPeopleSaveIt(t *testing.T) {
	want := &instrumented.Profile{Kind: instrumented.IR}
	want.Functions = []*instrumented.Function{{Name: "main", Hash: 7, Counts: []uint64{10, 3}}}
	for name, variant := range map[string]string{
		"Windows": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "titled": "From the nightly run\n\n" + text,
		"bare": ":IR\nmain\n0x7\n2\n10\n3", "joined": ":ir\nmain\n7\n2\n4\n1\n\nmain\n7\n2\n6\n2\n",
		"joined with headers": ":ir\nmain\n7\n2\n4\n1\n\n:ir\nmain\n7\n2\n6\n2\n",
	} {
		mustEqual(t, name, []byte(variant), want)
	}
}

func TestDamagedTextNamesItsLine(t *testing.T) {
	for damaged, want := range map[string]string{
		strings.TrimSuffix(text, "3\n\n"):          "ends before a count",
		strings.Replace(text, "10", "1,000", 1):    `line 8: expected a count, and found "1,000"`,
		strings.Replace(text, "\n2\n", "\n0\n", 1): "line 6: expected a number of counters above 0",
		":ir\n:new\n":            "line 2: expected a header",
		text + "main\n7\n1\n5\n": "different counters",
		text + ":fe\nf\n1\n1\n1": "line 11: expected a header like the first profile's",
	} {
		if _, err := parse([]byte(damaged)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", damaged, err, want)
		}
	}
}

// rawProfile is the dump, in LLVM 23's layout or else 19's, of one function with two counters and a site of sizes.
func rawProfile(version uint64) []byte {
	names := packNames([]string{"main"})
	var uniform, uniformAt []uint64
	if version == rawOfLLVM23 {
		uniform, uniformAt = []uint64{0, 0, 0}, []uint64{0}
	}
	out := appendWords([]byte("\x81rforpl\xff"), slices.Concat(
		[]uint64{version | irFlag, 0, 1, 0, 2, 0, 0, 0}, uniform, []uint64{uint64(len(names)), 64, 0, 0, 0, 0, 2},
		[]uint64{symname.GUID("main"), 7, 64}, uniformAt, []uint64{0, 0x1000, 0, 2 | 1<<48, 0, 10, 3})...)
	sizes := instrumented.Series{Kind: memorySizes, Sites: []instrumented.Site{{Values: []instrumented.Value{{Value: 8, Count: 3}}}}}
	return appendValues(pad(append(out, names...), len(names)), []instrumented.Series{sizes})
}

func TestDumpsInOneFileAddUp(t *testing.T) {
	p, err := parse(slices.Concat(rawProfile(rawOfLLVM19), make([]byte, 16), rawProfile(rawOfLLVM19)))
	if err != nil || fmt.Sprint(p.Functions[0].Counts, p.Functions[0].Series[0].Sites[0].Values) != "[20 6] [{8 6}]" {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	indexed, _ := forms(t, random(3, withVTables))
	for _, whole := range [][]byte{indexed, rawProfile(rawOfLLVM19)} {
		for size := 8; size < len(whole); size++ {
			if _, err := parse(whole[:size]); err == nil {
				t.Fatalf("%d of %d bytes of %q were read", size, len(whole), whole[:8])
			}
		}
	}
}

func TestAnUnknownVersionGoesToTheToolThatReadsIt(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	install := func(name, script string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	install("llvm-profdata", "exit 1")
	if _, _, err := Read(bytes.NewReader(rawProfile(7))); err == nil || !strings.Contains(err.Error(), "from LLVM 13") {
		t.Errorf("without the tool: got %v", err)
	}
	install("llvm-profdata-13", "printf '"+text+"'")
	p, diagnostics, err := Read(bytes.NewReader(rawProfile(7)))
	if err != nil || p.Total() != 13 || p.Version != "7" || !warn.ReadByProfdata.In(diagnostics) {
		t.Errorf("with it: got %+v, %v, %v", p, diagnostics, err)
	}
}

func TestTheRealToolConvertsOnlyItsOwnVersion(t *testing.T) {
	testenv.Tool(t, "llvm-profdata")
	if p, _, err := convert(rawProfile(rawOfLLVM19), &versionError{FormatRaw, rawOfLLVM19}); err != nil || p.Total() != 13 {
		t.Errorf("LLVM 19's: got %+v, %v", p, err)
	}
	if p, _, err := Read(bytes.NewReader(rawProfile(99))); err == nil || !strings.Contains(err.Error(), "no llvm-profdata on PATH") {
		t.Errorf("a later one: got %+v, %v", p, err)
	}
}

func TestLLVM23HasTheSameCounters(t *testing.T) {
	want, err := parse(rawProfile(rawOfLLVM19))
	if err != nil {
		t.Fatal(err)
	}
	mustEqual(t, "version 11", rawProfile(rawOfLLVM23), want)
}

func fuzz(f *testing.F, read func([]byte) (*instrumented.Profile, error), seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var out bytes.Buffer
		p, err := read(data)
		if err != nil || WriteIndexed(&out, p) != nil {
			return
		}
		if again, err := readIndexed(out.Bytes()); err != nil || len(again.Functions) != len(p.Functions) {
			t.Fatalf("what was read cannot be written and read again: %v", err)
		}
	})
}

func FuzzIndexed(f *testing.F) {
	old, _ := forms(f, random(5, withLogicalCounts))
	current, _ := forms(f, random(3, withVTables))
	fuzz(f, readIndexed, old, current)
}

func FuzzRaw(f *testing.F) {
	fuzz(f, parse, rawProfile(rawOfLLVM23), rawProfile(rawOfLLVM19), rawProfile(rawOfLLVM14))
}

func FuzzText(f *testing.F) {
	_, full := forms(f, random(3, withVTables))
	fuzz(f, parse, []byte(text), full)
}

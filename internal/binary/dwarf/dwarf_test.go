package dwarf

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/internal/testing/testenv"
)

func wantWarning(t *testing.T, d *Data, text string) {
	t.Helper()
	if got := d.Diagnostics().Messages(); len(got) != 1 || !strings.Contains(got[0], text) {
		t.Errorf("warnings = %q, want one with %q", got, text)
	}
}

func wantChain(t *testing.T, p *program, d *Data, symbol, want string) {
	t.Helper()
	if got := chain(p.frames(d, symbol)); got != want {
		t.Errorf("frames of %s = %q, want %q", symbol, got, want)
	}
}

// twoUnits is a script for a.c, which has main, and b.c, which has other.
const twoUnits = `
echo 'int other(int); int main(int n) { return other(n); }' > a.c
printf '\nint other(int n) { return n + 1; }\n' > b.c
`

func TestDiscardedCodeDoesNotCoverLiveCode(t *testing.T) {
	const sources = `
cat > dead.c <<'END'
static inline __attribute__((always_inline)) void filler(void) { __asm__ volatile(".fill 100000, 1, 0x90"); }
void discarded(void) { filler(); __asm__ volatile(".fill 4000, 1, 0x90"); filler(); }
void kept(void) {}
END
echo 'void kept(void); int main(void) { kept(); }' > main.c
`
	for _, compiler := range []string{"gcc -gdwarf-4", "gcc -gdwarf-5", "clang -gdwarf-4", "clang -gdwarf-5"} {
		for _, linker := range []string{"bfd", "gold", "lld", "mold"} {
			t.Run(compiler+" "+linker, func(t *testing.T) {
				t.Parallel()
				testenv.Tool(t, "ld."+linker)
				p := build(t, sources+compiler+" -O1 -fPIE -pie -ffunction-sections -Wl,--gc-sections "+
					"dead.c main.c -o prog -fuse-ld="+linker)
				d := New(p.source)
				wantChain(t, p, d, "main", "main main.c:1")
				wantChain(t, p, d, "kept", "kept dead.c:3")
				wantChain(t, p, d, "_start", "")
				// Only GNU ld leaves such ranges at 0, and not those in .debug_ranges.
				dead := d.Discarded(p.symbols["main"].Start)
				if linker == "bfd" && compiler != "clang -gdwarf-4" &&
					(len(dead) != 1 || chain(dead[0]) != "filler dead.c:1 < discarded dead.c:2") {
					t.Errorf("discarded code over main = %v", dead)
				}
				if functions := d.Functions(); len(functions) != 2 {
					t.Errorf("got %d functions, want main and kept", len(functions))
				}
			})
		}
	}
}

func TestFoldedFunctionsFollowTheSymbol(t *testing.T) {
	const sources = `
printf 'int first(int n) { return n * 7; }\n\n\nint second(int n) { return n * 7; }\n' > a.c
printf 'int first(int), second(int);\nint third(int n) { return n * 7; }\nint main(int n) { return first(n) + second(n); }\n' > b.c
`
	const flags = "gcc -g -O1 -ffunction-sections -Wl,--icf=all a.c b.c -o prog -fuse-ld="
	p := build(t, sources+flags+"gold")
	d := New(p.source)
	if functions := d.FunctionsAt(p.symbols["third"].Start); len(functions) != 3 {
		t.Fatalf("got %d functions at one address, want 3", len(functions))
	}
	wantChain(t, p, d, "first", "first a.c:1")
	wantChain(t, p, d, "second", "second a.c:4")
	wantChain(t, p, d, "third", "third b.c:2")

	// lld keeps one function's entry, but every line sequence.
	p = build(t, sources+flags+"lld")
	d = New(p.source)
	wantChain(t, p, d, "second", "first a.c:1")
	if !d.Folded(p.symbols["second"].Start) || d.Folded(p.symbols["main"].Start) {
		t.Error("second is folded, and main is not")
	}
}

func TestUnitsAreFoundWithoutAranges(t *testing.T) {
	for name, script := range map[string]string{
		"incomplete": "gcc -g -c a.c; clang -g -c b.c; gcc a.o b.o -o prog",
		"strict 2":   "gcc -gdwarf-2 -gstrict-dwarf -ffunction-sections a.c b.c -o prog; objcopy -R .debug_aranges prog",
	} {
		t.Run(name, func(t *testing.T) {
			p := build(t, twoUnits+script)
			d := New(p.source)
			wantChain(t, p, d, "main", "main a.c:1")
			wantChain(t, p, d, "other", "other b.c:2")
		})
	}
}

func TestDamagedLineTableCostsOneUnitItsLines(t *testing.T) {
	p := build(t, twoUnits+"gcc -gdwarf-4 a.c b.c -o prog")
	sound := p.sections[".debug_line"]
	end := 4 + int(binary.LittleEndian.Uint32(sound))
	code := 10 + int(binary.LittleEndian.Uint32(sound[6:]))
	for name, damage := range map[string]func([]byte){
		"length":     func(b []byte) { b[3] = 0x7f },
		"version":    func(b []byte) { b[4] = 9 },
		"line range": func(b []byte) { b[14] = 0 },
		"file":       func(b []byte) { copy(b[code:], []byte{opSetFile, 99}) },
		"no end":     func(b []byte) { copy(b[end-3:], []byte{opCopy, opCopy, opCopy}) },
	} {
		t.Run(name, func(t *testing.T) {
			p.sections[".debug_line"] = slices.Clone(sound)
			damage(p.sections[".debug_line"])
			d := New(p.source)
			lookUp(t, d, p.everyByte(1))
			wantChain(t, p, d, "main", "main .:0")
			wantChain(t, p, d, "other", "other b.c:2")
			wantWarning(t, d, `the line table of "a.c" is damaged`)
		})
	}
}

func TestMissingOrStaleSplitFile(t *testing.T) {
	const compile = "clang -c -O2 -g -gsplit-dwarf -fsplit-dwarf-inlining small.c; clang -nostdlib -static -Wl,-e,start small.o -o prog"
	whole := build(t, compile)
	for name, after := range map[string]string{
		"missing": "rm small.dwo",
		"stale":   "sed -i s/inner/stale/g small.c; clang -c -O2 -g -gsplit-dwarf small.c",
	} {
		t.Run(name, func(t *testing.T) {
			p := build(t, compile+"; "+after)
			d, want := New(p.source), New(whole.source)
			for address := p.symbols["start"].Start; address < p.symbols["start"].End; address++ {
				if got, want := chain(d.Frames(address, "")), chain(want.Frames(address, "")); got != want {
					t.Fatalf("%#x: the skeleton gives %q, want %q", address, got, want)
				}
			}
			wantChain(t, p, d, "local", " small.c:11")
			wantWarning(t, d, "split DWARF is missing or from another build (small.dwo)")
		})
	}
}

func TestOnlyInternalFunctionsHaveAUnit(t *testing.T) {
	for _, compiler := range []string{"gcc", "gcc -flto", "clang"} {
		p := build(t, compiler+" -g"+small)
		got := map[string]string{}
		for _, f := range New(p.source).Functions() {
			got[f.Name] = fmt.Sprint(filepath.Base(f.Unit), " ", f.StartLine)
		}
		if diff := cmp.Diff(map[string]string{"local": "small.c 11", "start": ". 15", "next": ". 20"}, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", compiler, diff)
		}
	}
}

func TestLookupReadsOnlyItsUnit(t *testing.T) {
	p := build(t, twoUnits+"gcc -g a.c b.c -o prog")
	d := New(p.source)
	wantChain(t, p, d, "other", "other b.c:2")
	if units, tables := len(d.main.units.Values()), len(d.main.lineTables.Values()); units != 1 || tables != 1 {
		t.Errorf("read %d units and %d line tables, want 1 of each", units, tables)
	}
}

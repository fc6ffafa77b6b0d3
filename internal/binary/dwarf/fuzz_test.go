package dwarf

import (
	"bytes"
	"encoding/binary"
	"iter"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/proflens/proflens/internal/binary/span"
)

// fuzzed are the sections that the fuzzer fills. They also stand for the
// package, the .dwo file and the dwz file.
var fuzzed = []string{
	".debug_info", ".debug_abbrev", ".debug_line", ".debug_str", ".debug_line_str", ".debug_str_offsets",
	".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_aranges", ".gnu_debugaltlink", ".debug_cu_index",
	".debug_info.dwo", ".debug_abbrev.dwo", ".debug_str.dwo", ".debug_str_offsets.dwo", ".debug_rnglists.dwo",
}

const sectionBreak = "\xffsection\xff"

func FuzzData(f *testing.F) {
	for _, script := range []string{
		"gcc -gdwarf-3" + small,
		"gcc -gdwarf-5 -flto" + small,
		"clang -gdwarf-5 -ffunction-sections" + small,
		"clang -c -O2 -g -gsplit-dwarf small.c; clang -nostdlib -static -Wl,-e,start small.o -o prog; llvm-dwp -e prog -o prog.dwp",
	} {
		p := build(f, script)
		parts, pack := make([][]byte, len(fuzzed)), p.source.Package()
		for i, name := range fuzzed {
			parts[i] = p.sections[name]
			if parts[i] == nil && pack != nil {
				parts[i] = pack(name)
			}
		}
		f.Add(bytes.Join(parts, []byte(sectionBreak)), p.symbols["start"].Start)
	}
	f.Fuzz(func(t *testing.T, content []byte, start uint64) {
		sections := sectionMap{}
		for i, part := range bytes.SplitN(content, []byte(sectionBreak), len(fuzzed)) {
			sections[fuzzed[i]] = part
		}
		d := New(Source{
			Sections: sections.get,
			Package:  func() Sections { return sections.get },
			Alt:      func(string, []byte) Sections { return sections.get },
			Split:    func(string, string) iter.Seq[Sections] { return slices.Values([]Sections{sections.get}) },
		})
		for offset := range uint64(64) {
			d.Frames(start+offset, "start")
		}
		d.Folded(start)
		d.Discarded(start)
		for _, function := range d.Functions() {
			function.Inlined()
			for _, r := range function.Ranges {
				if r.Start >= r.End {
					t.Errorf("%s has the range %x", function.Name, r)
				}
				d.Frames(r.End-1, "")
			}
		}
	})
}

// Each of many functions refers to one long range list, which would take
// 6 GB to expand.
func TestRepeatedReferencesAllocateLittle(t *testing.T) {
	const count = 20_000
	var ranges []byte
	for i := range uint64(count) {
		ranges = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(ranges, 0x1000+2*i), 0x1001+2*i)
	}
	body := append([]byte{4, 0, 0, 0, 0, 0, 8, 1}, bytes.Repeat([]byte{2, 0, 0, 0, 0}, count)...)
	d := New(Source{Sections: sectionMap{
		".debug_abbrev": {1, tagCompileUnit, 1, 0, 0, 2, tagSubprogram, 0, 0x55, byte(formSecOffset), 0, 0, 0},
		".debug_info":   append(binary.LittleEndian.AppendUint32(nil, uint32(len(body))), body...),
		".debug_ranges": append(ranges, make([]byte, 16)...),
	}.get})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	d.Functions()
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 200<<20 {
		t.Errorf("allocated %d MB", allocated>>20)
	}
	wantWarning(t, d, "too many times")
}

func TestIndexFindsEveryCoveringRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			x    span.Index[int]
			want []int
		)
		point := rapid.Uint64Range(0, 40)
		address := point.Draw(t, "address")
		for i := range rapid.IntRange(0, 20).Draw(t, "count") {
			start := point.Draw(t, "start")
			r := Range{Start: start, End: start + point.Draw(t, "size")}
			if x.Add(r, i); r.Start <= address && address < r.End {
				want = append(want, i)
			}
		}
		x.Sort()
		if got := numbersAt(x, address, nil); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

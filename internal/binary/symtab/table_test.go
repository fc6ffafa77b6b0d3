package symtab_test

import (
	"debug/elf"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/symtab"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/testing/testenv"
)

func open(t *testing.T, path string) (*elffile.File, *symtab.Table) {
	t.Helper()
	file, err := elffile.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file, symtab.New(file, []symtab.Input{{File: file, Kind: elf.SHT_SYMTAB}}, nil)
}

func TestLookupFindsTheInnermost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := make([]symtab.Symbol, rapid.IntRange(0, 200).Draw(t, "count"))
		for i := range list {
			list[i] = symtab.Symbol{Name: fmt.Sprint("f", i), Start: rapid.Uint64Range(0, 5000).Draw(t, "start"),
				Size: rapid.Uint64Range(1, 300).Draw(t, "size")}
		}
		table := symtab.New(nil, nil, list)
		for address := uint64(0); address < 5400; address += 37 {
			var want symtab.Symbol
			for _, s := range list {
				if s.Start <= address && address < s.Start+s.Size &&
					(want.Size == 0 || s.Start > want.Start || s.Start == want.Start && s.Size < want.Size) {
					want = s
				}
			}
			if got, _ := table.Lookup(address); got.Start != want.Start || got.Size != want.Size {
				t.Fatalf("%d: got %+v, want %+v", address, got, want)
			}
		}
	})
}

func TestTheFamiliarAliasComesFirst(t *testing.T) {
	names := []string{"free", "cfree@GLIBC_2.2.5", "__libc_free", "__GI___libc_free", "f.localalias", "free"}
	rapid.Check(t, func(t *rapid.T) {
		var list []symtab.Symbol
		for _, name := range rapid.Permutation(names).Draw(t, "order") {
			list = append(list, symtab.Symbol{Name: name, Start: 16, Size: 4})
		}
		if got, _ := symtab.New(nil, nil, list).Lookup(17); got.Name != "free" || len(got.Aliases) != 4 {
			t.Fatalf("got %+v", got)
		}
	})
}

// Each call_N calls import_N, so the call's target must be named after that.
func TestStubsOfEveryLayout(t *testing.T) {
	dir, source := t.TempDir(), "void import_3(void); void *taken(void) { return import_3; }\n"
	for i := range 6 {
		source += fmt.Sprintf("void import_%d(void); int call_%[1]d(void) { import_%[1]d(); return 1; }\n", i)
	}
	// In 32-bit code an indirect function's resolver is not in the relocation.
	source += `#ifndef __i386__
		static void real(void) {} static void *volatile chosen = real; static void *pick(void) { return chosen; }
		__attribute__((visibility("hidden"), ifunc("pick"))) void import_6(void); int call_6(void) { import_6(); return 1; }
		#endif`
	testenv.WriteFile(t, dir, "a.c", source)
	testenv.Tool(t, "mold")
	for _, flags := range []string{
		"-fuse-ld=bfd", "-fuse-ld=bfd -Wl,-z,now", "-fuse-ld=bfd -Wl,-z,ibtplt", "-fuse-ld=gold",
		"-fuse-ld=mold", "-fuse-ld=mold -Wl,-z,now",
		"-fuse-ld=lld", "-fuse-ld=lld -Wl,-z,force-ibt", "-fuse-ld=lld -Wl,-z,retpolineplt", "-fuse-ld=lld -Wl,-z,retpolineplt,-z,now",
		"-fuse-ld=bfd -m32", "-fuse-ld=lld -m32", "-fuse-ld=lld --target=aarch64-linux",
		"-fuse-ld=lld --target=aarch64-linux -Wl,-z,force-bti,-z,pac-plt",
	} {
		t.Run(flags, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "a.so")
			testenv.Run(t, dir, "clang", append(strings.Fields(flags), "-O1", "-fPIC", "-shared", "-nostdlib", "a.c", "-o", path)...)
			file, table := open(t, path)
			checked := 0
			for _, f := range table.Functions() {
				number, isCaller := strings.CutPrefix(f.Name, "call_")
				if !isCaller {
					continue
				}
				target := lastCall(file, f)
				if got, _ := table.Lookup(target + 4); got.Name != "import_"+number+"@plt" || got.Start != target {
					t.Errorf("%s calls %#x, which is %+v", f.Name, target, got)
				}
				checked++
			}
			if checked < 6 {
				t.Errorf("found %d callers", checked)
			}
		})
	}
}

func lastCall(file *elffile.File, f symtab.Function) (target uint64) {
	code := file.Code(f.Start, f.Size)
	for at := 0; file.Machine == elf.EM_AARCH64 && at < len(code); at += 4 {
		if word := file.ByteOrder.Uint32(code[at:]); word>>26 == 0x25 {
			target = f.Start + uint64(at) + uint64(int32(word<<6)>>4)
		}
	}
	for address, in := range x86.Instructions(code, f.Start) {
		if file.Machine != elf.EM_AARCH64 && in.Branch == x86.Call {
			target, _ = in.Target(address)
		}
	}
	return target
}

func TestNamesakes(t *testing.T) {
	dir := t.TempDir()
	const cold = `__attribute__((cold, noreturn)) void fail(int);
		__attribute__((noinline, used)) %s int work(int i) { if (i == %d) fail(i); return i; }`
	testenv.WriteFile(t, dir, "a/util.c", fmt.Sprintf(cold, "static", 1))
	testenv.WriteFile(t, dir, "b/util.c", fmt.Sprintf(cold, "static", 2))
	testenv.WriteFile(t, dir, "main.c", fmt.Sprintf(cold, "", 3)+strings.ReplaceAll(fmt.Sprintf(cold, "", 4), "work", "alone"))
	for _, linker := range []string{"bfd", "gold", "mold"} {
		testenv.Run(t, dir, "gcc", "-O2", "-fuse-ld="+linker, "-shared", "-fPIC", "a/util.c", "b/util.c", "main.c", "-o", linker)
		_, table := open(t, filepath.Join(dir, linker))
		var got []string
		for _, f := range table.Functions() {
			if unit, ok := table.Namesake(f.Start); ok {
				got = append(got, f.Name+" "+unit)
			}
		}
		slices.Sort(got)
		want := []string{"work ", "work util.c", "work util.c#2", "work.cold ", "work.cold util.c",
			"work.cold util.c#2"}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", linker, got, want)
		}
	}
}

func TestUnwindRangesAgreeWithReadelf(t *testing.T) {
	path := testenv.Tool(t, "mold")
	file, _ := open(t, path)
	listing := testenv.Run(t, "", "llvm-readelf", "--unwind", path)
	ranges := symtab.UnwindRanges(file)
	if want := strings.Count(listing, "] FDE "); len(ranges) != want || want == 0 {
		t.Fatalf("got %d ranges, want %d", len(ranges), want)
	}
	last := ranges[len(ranges)-1]
	want := fmt.Sprintf("initial_location: %#x\n    address_range: %#x ", last.Start,
		last.End-last.Start)
	if !strings.Contains(listing, want) {
		t.Errorf("readelf has no %q", want)
	}
}

func TestSameUntilEndsBeforeLookupChanges(t *testing.T) {
	table := symtab.New(nil, nil, []symtab.Symbol{
		{Name: "outer", Start: 10, Size: 30}, {Name: "inner", Start: 20, Size: 5}, {Name: "across", Start: 35, Size: 10},
	})
	for address, want := range map[uint64]uint64{5: 5, 10: 20, 20: 25, 25: 35, 36: 45, 45: 45} {
		if got := table.SameUntil(address); got != want {
			t.Errorf("from %d: got %d, want %d", address, got, want)
		}
	}
}

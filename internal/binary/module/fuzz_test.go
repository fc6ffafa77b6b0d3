package module

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// FuzzELF goes through all that reads a binary.
func FuzzELF(f *testing.F) {
	f.Setenv("DEBUGINFOD_URLS", "")
	dir := f.TempDir()
	testenv.WriteFile(f, dir, "a.c", `asm("label: nop; inner: jz label; ret");
		int g(int); static int h(int i) { return g(i); } int f(int i) { return h(i) + 1; }`)
	for _, flags := range [][]string{{"-c", "-g"}, {"-shared", "-g", "-gz"}, {"-shared", "-m32"}, {"-shared", "-s"}} {
		testenv.Run(f, dir, "clang", append(flags, "-fPIC", "-nostdlib", "-fuse-ld=lld", "-Wl,--build-id", "a.c", "-o", "a")...)
		seed, err := os.ReadFile(filepath.Join(dir, "a"))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, image []byte) {
		file, err := elffile.FromBytes("/absent/fuzzed", image)
		if err != nil {
			return
		}
		m := NewFinder(Options{BuildIDDirs: []string{"/absent"}}).module(file, file.Path)
		_ = checkLayout(file, file)
		for _, function := range m.Table().Functions() {
			symbol, _ := m.Symbol(function.Start)
			if symbol == nil {
				continue
			}
			if function.Start-symbol.Start >= symbol.Size {
				t.Errorf("%#x is outside %+v", function.Start, symbol)
			}
			m.Frames(function.Start, symbol)
			m.Misaligned(symbol, []uint64{function.Start + 1})
		}
	})
}

func FuzzLists(f *testing.F) {
	f.Add(listed, uint64(kernelText))
	f.Add("10 8 a\n0x14 2 b\n", uint64(0x15))
	f.Fuzz(func(t *testing.T, text string, address uint64) {
		entries, _ := parseJITMap(text)
		if function, ok := lookupJIT(entries, address); ok && address-function.Start >= function.Size {
			t.Errorf("%#x is outside %+v", address, function)
		}
		if symbol, _ := parseKallsyms(text).module("", 0).Symbol(address); symbol != nil && address-symbol.Start >= symbol.Size {
			t.Errorf("%#x is outside %+v", address, symbol)
		}
	})
}

package elffile_test

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/testing/testenv"
)

func compile(t *testing.T, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "a.c", "int table[9];\n"+strings.Repeat("\n", 9)+
		"static int a_helper_with_a_long_name(int i) { return table[i]; }\nint entry(int i) { return a_helper_with_a_long_name(i); }\n")
	testenv.Run(t, dir, "clang", append([]string{"-g", "a.c", "-o", "a", "-fPIC", "-nostdlib", "-shared",
		"-fuse-ld=lld", "-Wl,--build-id=0xabcd01"}, flags...)...)
	return filepath.Join(dir, "a")
}

func open(t *testing.T, path string) *elffile.File {
	t.Helper()
	file, err := elffile.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

func TestAgreesWithDebugELF(t *testing.T) {
	for _, target := range []string{"x86_64", "i386", "aarch64_be", "armv7", "riscv64"} {
		path := compile(t, "--target="+target+"-linux")
		file := open(t, path)
		reference, err := elf.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer reference.Close()
		want, _ := reference.Symbols()
		symbols := file.Symbols(elf.SHT_SYMTAB)
		if symbols.Len() != len(want)+1 || file.BuildID != "abcd01" {
			t.Fatalf("%s: %d symbols, build ID %q", target, symbols.Len(), file.BuildID)
		}
		for i, w := range want {
			if got := symbols.At(i + 1); symbols.Name(got.NameOffset) != w.Name || got.Value != w.Value || got.Size != w.Size {
				t.Errorf("%s: got %+v, want %+v", target, got, w)
			}
		}
		text := reference.Section(".text")
		code, _ := text.Data()
		if address, _ := file.Address(text.Offset); address != text.Addr || !bytes.Equal(file.Code(address, text.Size), code) {
			t.Errorf("%s: .text is at %#x, not %#x", target, text.Addr, address)
		}
	}
}

func TestCompressedSections(t *testing.T) {
	plain := compile(t, "-g3", "-fdebug-macro")
	want, _ := open(t, plain).Data(".debug_str")
	for _, kind := range []string{"zlib", "zlib-gnu", "zstd"} {
		testenv.Run(t, "", "objcopy", "--compress-debug-sections="+kind, plain, plain+kind)
		file := open(t, plain+kind)
		got, err := file.Data(".debug_str")
		if err != nil || !bytes.Equal(got, want) || file.Section(".debug_str").FileSize >= uint64(len(want)) {
			t.Errorf("%s: %d bytes of %d, %v", kind, len(got), len(want), err)
		}
		damaged, section := bytes.Clone(file.Bytes()), file.Section(".debug_str")
		copy(damaged[section.Offset+8:], "\xff\xff\xff\xff\xff")
		file, err = elffile.FromBytes("damaged", damaged)
		if err == nil {
			_, err = file.Data(".debug_str")
		}
		if err == nil || !strings.Contains(err.Error(), "expand") {
			t.Errorf("%s with a false size: %v", kind, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	dir := t.TempDir()
	whole := open(t, compile(t)).Bytes()
	for path, want := range map[string]string{
		dir:                                      "regular file",
		testenv.WriteFile(t, dir, "empty", ""):   "not an ELF file",
		testenv.WriteFile(t, dir, "text", "#!/"): "not an ELF file",
		testenv.WriteFile(t, dir, "cut", string(whole[:len(whole)/2])): "truncated",
	} {
		if _, err := elffile.Open(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestAFileThatShrinksIsAnError(t *testing.T) {
	path := compile(t)
	file := open(t, path)
	if err := os.Truncate(path, 0); err != nil {
		t.Fatal(err)
	}
	err := elffile.InParallel(4, func(int) { _ = bytes.Count(file.Bytes(), []byte{1}) })
	if !errors.Is(err, elffile.ErrChanged) {
		t.Errorf("got %v", err)
	}
}

func FuzzArchive(f *testing.F) {
	header := func(name string, size int) string { return fmt.Sprintf("%-48s%-10d`\n", name, size) }
	f.Add([]byte("!<arch>\n" + header("//", 6) + "long/\n" + header("/0", 1) + "x\n" + header("#1/2", 4) + "abcd"))
	f.Add([]byte("!<thin>\n" + header("a.o/", 100)))
	f.Fuzz(func(t *testing.T, data []byte) {
		members, _ := elffile.Members(data)
		size := 0
		for _, member := range members {
			size += len(member.Data)
		}
		if size > len(data) {
			t.Errorf("%d bytes hold members of %d", len(data), size)
		}
	})
}

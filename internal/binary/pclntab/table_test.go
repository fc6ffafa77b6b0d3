package pclntab

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/testing/testenv"
)

func open(t testing.TB, path string) (*elffile.File, *Table) {
	t.Helper()
	file, err := elffile.Open(path)
	if err != nil {
		t.Skipf("no ELF file here: %v", err)
	}
	t.Cleanup(func() { file.Close() })
	table := Open(file)
	if table == nil {
		t.Fatalf("%s has no table", path)
	}
	return file, table
}

func ownTable(t testing.TB) (*elffile.File, *Table) {
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return open(t, path)
}

// The runtime reads the same table, so it is the oracle.
func TestAgreesWithTheRuntime(t *testing.T) {
	_, table := ownTable(t)
	inlined := 0
	for _, symbol := range table.Symbols() {
		address := symbol.Start + symbol.Size/2
		want := runtime.FuncForPC(uintptr(address))
		if symbol.Size == 0 || want.Name() == "" {
			continue
		}
		file, line := want.FileLine(uintptr(address))
		got := table.Frames(address)
		if len(got) == 0 || got[0].File != file || got[0].Line != line || got[len(got)-1].Function != symbol.Name ||
			got[0].Function != want.Name() && !strings.Contains(want.Name(), "[...]") {
			t.Fatalf("%#x: got %+v, want %s at %s:%d", address, got, want.Name(), file, line)
		}
		inlined += len(got) - 1
	}
	if inlined < 100 {
		t.Errorf("only %d inlined frames", inlined)
	}
}

func TestEachWayOfLinking(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "main.go", "package main\nvar n int\nfunc step() { n++ }\nfunc main() {\n\tstep()\n}\n")
	t.Setenv("CGO_ENABLED", "1")
	testenv.Tool(t, "mold")
	for _, linking := range []string{"-s -w", "-s -w -linkmode=external -extldflags=-fuse-ld=mold"} {
		testenv.Run(t, dir, "go", "build", "-buildmode=pie", "-ldflags="+linking, "-o", "prog", "main.go")
		_, table := open(t, filepath.Join(dir, "prog"))
		found := false
		for _, symbol := range table.Symbols() {
			if symbol.Name == "main.main" {
				frames := table.Frames(symbol.Start + 1)
				found = len(frames) == 2 && frames[0].Function == "main.step" && frames[0].StartLine == 3 && frames[1].Line == 5
			}
		}
		if !found {
			t.Errorf("%s: step is not inlined into main", linking)
		}
	}
}

func FuzzTable(f *testing.F) {
	file, _ := ownTable(f)
	data, _ := file.Data(".gopclntab")
	small := append([]byte{}, data[:8]...)
	for _, word := range []byte{1, 1, 64, 72, 72, 72, 72, 80} {
		small = append(small, word, 0, 0, 0, 0, 0, 0, 0)
	}
	f.Add(append(small, "\x00\x02\x09\x00f\x00\x00\x00"+"\x00\x00\x00\x00\x0c\x00\x00\x00\x09\x00\x00\x00"+
		strings.Repeat("\x01\x00\x00\x00", 20)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		if table := parse(&elffile.File{FileHeader: file.FileHeader}, data, 0); table != nil {
			for _, symbol := range table.Symbols() {
				if len(table.Frames(symbol.Start)) > maxInlineDepth {
					t.Error("endless inlining")
				}
			}
		}
	})
}

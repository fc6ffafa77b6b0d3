package dwarf

import (
	"debug/elf"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
)

// A sectionMap holds a file's sections, for a test to change.
type sectionMap map[string][]byte

func (m sectionMap) get(name string) []byte { return m[name] }

// A program is an ELF file that a test built.
type program struct {
	path     string
	sections sectionMap
	source   Source
	symbols  map[string]Range
}

// build runs a shell script in a copy of testdata, and opens the file "prog".
func build(t testing.TB, script string) *program {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"main.cc", "checksum.cc", "small.c"} {
		content, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		testenv.WriteFile(t, dir, name, string(content))
	}
	testenv.Tool(t, "g++")
	llvm := filepath.Dir(testenv.Tool(t, "clang"))
	testenv.Run(t, dir, "sh", "-ec", "PATH="+llvm+":$PATH\n"+script)
	return open(t, filepath.Join(dir, "prog"))
}

func open(t testing.TB, path string) *program {
	t.Helper()
	f, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	p := &program{path: path, sections: sectionMap{}, symbols: map[string]Range{}}
	companion := func(path string) Sections {
		if _, err := os.Stat(path); err != nil {
			return nil
		}
		return open(t, path).sections.get
	}
	p.source = Source{
		Sections: p.sections.get, BigEndian: f.ByteOrder == binary.BigEndian,
		Package: func() Sections { return companion(path + ".dwp") },
		Alt:     func(name string, _ []byte) Sections { return companion(under(filepath.Dir(path), name)) },
		Split: func(compDir, name string) iter.Seq[Sections] {
			return func(yield func(Sections) bool) {
				if s := companion(under(compDir, name)); s != nil {
					yield(s)
				}
			}
		},
	}
	for _, s := range f.Sections {
		if s.Flags&elf.SHF_EXECINSTR != 0 {
			p.source.Code = append(p.source.Code, Range{Start: s.Addr, End: s.Addr + s.Size})
		} else if strings.Contains(s.Name, "debug") {
			p.sections[s.Name], err = s.Data()
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	symbols, _ := f.Symbols()
	for _, s := range symbols {
		if kind := elf.ST_TYPE(s.Info); (kind == elf.STT_FUNC || kind == elf.STT_NOTYPE) && s.Size > 0 {
			p.symbols[s.Name] = Range{Start: s.Value, End: s.Value + s.Size}
		}
	}
	return p
}

// frames looks up the first byte of a function.
func (p *program) frames(d *Data, symbol string) []profile.Frame {
	return d.Frames(p.symbols[symbol].Start, symbol)
}

type query struct {
	Address uint64
	Symbol  string
}

// lookUp answers on all processors, so that the race detector has something to see.
func lookUp(t testing.TB, d *Data, queries []query) [][]profile.Frame {
	answers := make([][]profile.Frame, len(queries))
	if err := elffile.InParallel(len(queries), func(i int) { answers[i] = d.Frames(queries[i].Address, queries[i].Symbol) }); err != nil {
		t.Fatal(err)
	}
	return answers
}

// everyByte asks for each step-th byte of each function.
func (p *program) everyByte(step uint64) (queries []query) {
	for name, r := range p.symbols {
		for address := r.Start; address < r.End; address += step {
			queries = append(queries, query{address, name})
		}
	}
	return queries
}

// llvmFrames returns llvm-symbolizer's answers. It takes the last frame's name
// from the symbol table.
func (p *program) llvmFrames(t testing.TB, queries []query) [][]profile.Frame {
	t.Helper()
	var input strings.Builder
	for _, q := range queries {
		fmt.Fprintf(&input, "%#x\n", q.Address)
	}
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "llvm-symbolizer"), "--no-debuginfod",
		"--no-demangle", "--output-style=JSON", "--obj="+p.path)
	cmd.Stdin = strings.NewReader(input.String())
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var answers [][]profile.Frame
	for line := range strings.Lines(string(output)) {
		var answer struct {
			Symbol []struct {
				FunctionName, FileName  string
				Line, Column, StartLine int
				Discriminator           uint32
			}
		}
		if err := json.Unmarshal([]byte(line), &answer); err != nil {
			t.Fatal(err)
		}
		var frames []profile.Frame
		for _, s := range answer.Symbol {
			frames = append(frames, profile.Frame{
				Function: s.FunctionName, File: s.FileName, Line: s.Line, Column: s.Column,
				Discriminator: s.Discriminator, StartLine: s.StartLine,
			})
		}
		answers = append(answers, frames)
	}
	if len(answers) != len(queries) {
		t.Fatalf("llvm-symbolizer answered %d of %d addresses", len(answers), len(queries))
	}
	return answers
}

// chain writes frames as "inner file:line < outer file:line".
func chain(frames []profile.Frame) string {
	var parts []string
	for _, f := range frames {
		parts = append(parts, fmt.Sprintf("%s %s:%d", f.Function, filepath.Base(f.File), f.Line))
	}
	return strings.Join(parts, " < ")
}

package lbr_test

import (
	"bytes"
	"debug/elf"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/machine"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/llvm"
	"github.com/proflens/proflens/symbolize"
)

// The section lets the program pass for one in Go.
const loopSource = `volatile int sink __attribute__((section(".go.buildinfo")));
int main(void) {
  do
    sink++;
  while (sink < 100);
  return 0;
}
`

// A loop is a program, and a recording of its one loop.
type loop struct {
	path      string
	recording *profile.Profile
	counts    *lbr.Counts
	options   symbolize.Options
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func buildLoop(t *testing.T) []byte {
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "loop.c", loopSource)
	testenv.Run(t, dir, "clang", "-O0", "-g", "-no-pie", "-Wl,--build-id", "loop.c", "-o", "loop")
	binary, err := os.ReadFile(filepath.Join(dir, "loop"))
	check(t, err)
	return binary
}

// newLoop writes a copy of the binary, which the test may spoil.
func newLoop(t *testing.T, binary []byte) loop {
	dir := t.TempDir()
	l := loop{path: testenv.WriteFile(t, dir, "loop", string(binary)), options: symbolize.Options{BuildIDDirs: []string{dir}}}
	file, err := elf.NewFile(bytes.NewReader(binary))
	check(t, err)
	symbols, err := file.Symbols()
	check(t, err)
	main, text := symbols[slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == "main" })], file.Section(".text")
	decode, err := machine.For(file.Machine)
	check(t, err)
	code := decode(binary[main.Value-text.Addr+text.Offset:][:main.Size], main.Value)
	back := code[slices.IndexFunc(code, func(in machine.Instruction) bool { return in.Branch == x86.Conditional })]

	start := text.Addr &^ 0xfff
	m := &profile.Mapping{Path: l.path, Start: start, End: start + 0x1000, Offset: text.Offset &^ 0xfff}
	branch := jump(m, back.Address-start, back.Target-start)
	var counter lbr.Counter
	counter.Add(&profile.BranchStack{Branches: []profile.Branch{branch, branch, branch}})
	l.recording = &profile.Profile{Events: []profile.Event{{Name: "cycles"}}, Mappings: []*profile.Mapping{m}}
	l.counts, err = counter.Counts(l.recording)
	check(t, err)
	return l
}

func (l loop) symbolizer(t *testing.T) *symbolize.Symbolizer {
	symbolizer := symbolize.New(l.options)
	t.Cleanup(func() { symbolizer.Close() })
	return symbolizer
}

func (l loop) execution(t *testing.T, symbolizer *symbolize.Symbolizer) *lbr.Execution {
	e, err := l.counts.Execution(symbolizer, l.path)
	check(t, err)
	return e
}

func textOf(t *testing.T, f *profile.Feedback) string {
	var text strings.Builder
	check(t, llvm.WriteText(&text, f))
	return text.String()
}

func TestBinaryCutShortIsAnErrorAndNoCrash(t *testing.T) {
	binary := buildLoop(t)
	compilerProfile := &profile.Profile{Feedback: &profile.Feedback{Functions: []*profile.Function{{Name: "main", Total: 1}}}}
	type session struct {
		loop
		symbolizer *symbolize.Symbolizer
		execution  *lbr.Execution
	}
	for name, use := range map[string]func(session) error{
		"LLVM":       func(s session) error { _, _, err := s.execution.LLVM(); return err },
		"GCC":        func(s session) error { _, _, err := s.execution.GCC(); return err },
		"Go":         func(s session) error { _, _, err := s.execution.Go(); return err },
		"WriteBOLT":  func(s session) error { return s.execution.WriteBOLT(io.Discard, "cycles") },
		"Execution":  func(s session) error { _, err := s.counts.Execution(s.symbolizer, s.path); return err },
		"NamedEdges": func(s session) error { _, _, err := s.counts.NamedEdges(s.symbolizer, s.recording); return err },
		"FindDecisions": func(s session) error {
			if d := s.counts.FindDecisions(s.symbolizer); len(d.Conditionals) == 0 && len(d.Diagnostics) > 0 {
				return errors.New(d.Diagnostics[0].Message)
			}
			return nil
		},
		"MeasureStaleness": func(s session) error {
			_, err := lbr.MeasureStaleness(s.symbolizer, compilerProfile, s.path)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := session{loop: newLoop(t, binary)}
			s.options.Binaries = []string{s.path}
			s.symbolizer = s.loop.symbolizer(t)
			s.execution = s.loop.execution(t, s.symbolizer)
			check(t, os.Truncate(s.path, 0))
			// The second call meets whatever the first left half read.
			for call := range 2 {
				err := use(s)
				if err == nil || !strings.Contains(err.Error(), elffile.ErrChanged.Error()) {
					t.Errorf("call %d: %v", call, err)
				}
			}
		})
	}
}

func TestResultsOutliveTheBinary(t *testing.T) {
	l := newLoop(t, buildLoop(t))
	symbolizer := l.symbolizer(t)
	e := l.execution(t, symbolizer)
	f, _, err := e.LLVM()
	check(t, err)
	decisions := l.counts.FindDecisions(symbolizer)
	want := textOf(t, f)
	check(t, os.Truncate(l.path, 0))

	if got := textOf(t, f); got != want || !strings.Contains(got, " 3: 2\n") {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if c := decisions.Conditionals; len(c) != 1 || c[0].Function != "main" || c[0].Unit != "loop.c" || c[0].Symbol.Name != "main" {
		t.Errorf("%+v", decisions)
	}
	_, err = e.Ranges().WriteTo(io.Discard)
	check(t, err)
	if e.Functions() != 1 || e.Density(nil) <= 0 {
		t.Errorf("%d functions, of density %g", e.Functions(), e.Density(nil))
	}
}

func TestDeprecatedFunctionsAgreeWithTheirTwins(t *testing.T) {
	l := newLoop(t, buildLoop(t))
	symbolizer := l.symbolizer(t)
	same := func(want, got any) {
		t.Helper()
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}

	shared := l.execution(t, symbolizer)
	check(t, shared.Close()) // it must leave a shared symbolizer open
	want, _, err := shared.LLVM()
	check(t, err)
	own, err := l.counts.In(l.path, l.options)
	check(t, err)
	got, _, err := own.LLVM()
	check(t, err)
	check(t, own.Close())
	same(textOf(t, want), textOf(t, got))
	if _, err := l.counts.In(l.path+".absent", l.options); err == nil {
		t.Error("an absent binary was opened")
	}

	decisions := l.counts.Decisions(l.options)
	same(1, len(decisions.Conditionals))
	same(l.counts.FindDecisions(symbolizer), decisions)

	wantEdges, diagnostics, err := l.counts.NamedEdges(symbolizer, l.recording)
	check(t, err)
	edges, warnings, err := l.counts.Edges(l.recording, l.options)
	check(t, err)
	same(wantEdges, edges)
	same(diagnostics.Messages(), warnings)
	same(profile.Exact, edges[0].Loop)

	want.Functions = append(want.Functions, &profile.Function{Name: "gone", Total: want.Functions[0].Total})
	wantStaleness, err := lbr.MeasureStaleness(symbolizer, &profile.Profile{Feedback: want}, l.path)
	check(t, err)
	staleness, err := lbr.CheckStaleness(&profile.Profile{Feedback: want}, l.path, l.options)
	check(t, err)
	same(wantStaleness, staleness)
	same(0.5, staleness.MissingShare)
}

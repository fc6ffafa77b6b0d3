package unwind_test

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/binary/cfi"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/unwind"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// A subject is testdata/subject.c, built and run.
type subject struct {
	*module.Module
	code   unwind.Code
	states []unwind.State
}

func runSubject(t testing.TB, arch *unwind.Arch, compile string) *subject {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the subject is built for Linux, from x86-64")
	}
	path, words := filepath.Join(t.TempDir(), "subject"), strings.Fields(compile)
	testenv.Run(t, "", words[0], append(words[1:], "-O2", "-static", "-o", path, "testdata/subject.c")...)
	run := []string{path}
	if arch == unwind.ARM64 {
		run = []string{"qemu-aarch64", path}
	}
	dumps, finder := []byte(testenv.Run(t, "", run[0], run[1:]...)), module.NewFinder(module.Options{})
	t.Cleanup(func() { _ = finder.Close() })
	m, err := finder.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	text := m.File.CodeSegments()[0]
	s := &subject{Module: m, code: unwind.Code{Start: text.Vaddr, End: text.Vaddr + text.Memsz, Base: text.Vaddr - text.Off,
		Table: unwind.NewTable(arch, m.File, nil)}}
	for len(dumps) > 0 {
		var head [cfi.Columns + 1]uint64
		size, _ := binary.Decode(dumps, binary.LittleEndian, &head)
		state := unwind.State{Arch: arch, Stack: dumps[size:][:head[cfi.Columns]]}
		state.SetInOrder(head[:cfi.Columns]...)
		s.states, dumps = append(s.states, state), dumps[size+len(state.Stack):]
	}
	return s
}

func (s *subject) space(address uint64) unwind.Code {
	if address < s.code.Start || address >= s.code.End {
		return unwind.Code{}
	}
	return s.code
}

// names returns the functions of a stack, outermost first, with "lib" for each run of the C library's.
func (s *subject) names(state *unwind.State, callers []unwind.Caller) string {
	own := []string{"_start", "main", "interrupted", "handler", "watch", "aligns", "grows", "sorts", "order", "leaf"}
	var names []string
	for _, frame := range slices.Backward(append([]unwind.Caller{{Address: state.PC()}}, callers...)) {
		if frame.Return {
			frame.Address--
		}
		name := "lib"
		if symbol, _ := s.Symbol(frame.Address); symbol != nil && slices.Contains(own, symbol.Name) {
			name = symbol.Name
		}
		if name != "lib" || len(names) == 0 || names[len(names)-1] != name {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

var trueStack = regexp.MustCompile(`^_start lib main( lib| interrupted( lib( handler` +
	`( watch( lib)?| aligns( grows( sorts( lib( order( leaf)?)?)?)?)?)?)?)?)?$`)

func TestEveryInstructionHasItsTrueCallers(t *testing.T) {
	const bare = " -fno-asynchronous-unwind-tables -fno-unwind-tables"
	for compile, arch := range map[string]*unwind.Arch{
		"gcc":                                  unwind.AMD64,
		"gcc -g" + bare:                        unwind.AMD64, // .debug_frame
		"gcc" + bare:                           unwind.AMD64,
		"clang -fuse-ld=lld":                   unwind.AMD64,
		"clang -fno-omit-frame-pointer" + bare: unwind.AMD64,
		"aarch64-linux-gnu-gcc -fomit-frame-pointer -mbranch-protection=standard": unwind.ARM64,
		"aarch64-linux-gnu-gcc" + bare:                                            unwind.ARM64,
	} {
		t.Run(compile, func(t *testing.T) {
			t.Parallel()
			s, deepest, broken := runSubject(t, arch, compile), 0, 0
			var walker unwind.Walker
			for i := range s.states {
				callers, end := walker.Walk(&s.states[i], s.space)
				names := s.names(&s.states[i], callers)
				if end != unwind.Complete && strings.HasSuffix(compile, bare) && !strings.Contains(compile, "-g ") {
					broken++
					t.Logf("at %#x: %s (%s)", s.states[i].PC(), names, end.Reason())
				} else if end != unwind.Complete || !trueStack.MatchString(names) {
					t.Fatalf("at %#x: %s (%s)", s.states[i].PC(), names, end.Reason())
				}
				if strings.HasSuffix(names, "leaf") {
					deepest++
				}
			}
			if deepest == 0 || broken > len(s.states)/20 {
				t.Errorf("of %d stacks, %d are in leaf and %d are broken", len(s.states), deepest, broken)
			}
		})
	}
}

func TestAShortCopyIsBrokenAndNeverWrong(t *testing.T) {
	s := runSubject(t, unwind.AMD64, "gcc")
	var walker unwind.Walker
	for _, state := range s.states {
		whole, _ := walker.Walk(&state, s.space)
		whole, state.Stack = slices.Clone(whole), state.Stack[:min(len(state.Stack)/2, 400)]
		part, end := walker.Walk(&state, s.space)
		if end != unwind.ShortCopy || len(part) >= len(whole) || !slices.Equal(part, whole[:len(part)]) {
			t.Fatalf("got %v (%s) of %v", part, end.Reason(), whole)
		}
	}
}

func TestGeneratedCodeIsFollowedByFramePointersBeyondTheCopy(t *testing.T) {
	const sp, jit, rbp, rsp, rip = 0x7000, 0x1000, 6, 7, 16
	state := unwind.State{Arch: unwind.AMD64, Chain: []uint64{jit + 1, jit + 2, jit + 3, 0xdead0000}}
	state.Stack, _ = binary.Append(nil, binary.LittleEndian, []uint64{0, sp + 0x100, jit + 1})
	state.Registers.Set(rsp, sp)
	state.Registers.Set(rbp, sp+8)
	state.Registers.Set(rip, jit)
	callers, end := new(unwind.Walker).Walk(&state, func(address uint64) (code unwind.Code) {
		if address/0x1000 == 1 {
			code.Start, code.End = jit, 2*jit
		}
		return code
	})
	if fmt.Sprint(callers) != "[{4097 true} {4098 true} {4099 true}]" || end != unwind.NoRule {
		t.Errorf("got %v: %s", callers, end.Reason())
	}
}

// FuzzWalk overwrites part of a binary's tables or code, and part of a stack.
func FuzzWalk(f *testing.F) { fuzzWalk(f, unwind.AMD64, "gcc") }

func FuzzWalkARM64(f *testing.F) {
	fuzzWalk(f, unwind.ARM64, "aarch64-linux-gnu-gcc -fno-unwind-tables")
}

func fuzzWalk(f *testing.F, arch *unwind.Arch, compiler string) {
	s := runSubject(f, arch, compiler+" -g -fno-asynchronous-unwind-tables -Wl,--eh-frame-hdr")
	sections := []string{".eh_frame", ".eh_frame_hdr", ".debug_frame", ".text"}
	for i := range sections {
		f.Add(uint8(i), uint32(24), uint16(300), []byte{0x0f, 3, 0x2f, 0xfd, 0xff, 0x0a, 0x0b, 0x0b})
	}
	image, walker := slices.Clone(s.File.Bytes()), new(unwind.Walker)
	f.Fuzz(func(t *testing.T, which uint8, at uint32, sample uint16, damage []byte) {
		section := s.File.Section(sections[int(which)%len(sections)])
		start := section.Offset + uint64(at)%section.Size
		defer copy(image[start:][:copy(image[start:section.Offset+section.Size], damage)], s.File.Bytes()[start:])
		file, err := elffile.FromBytes("damaged", image)
		if err != nil {
			t.Fatal(err)
		}
		state := s.states[int(sample)%len(s.states)]
		state.Stack, s.code.Table = slices.Clone(state.Stack), unwind.NewTable(arch, file, nil)
		copy(state.Stack[int(at)%len(state.Stack):], damage)
		if callers, _ := walker.Walk(&state, s.space); len(callers) > unwind.MaxCallers {
			t.Errorf("%d callers", len(callers))
		}
	})
}

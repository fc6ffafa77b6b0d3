package unwind

import (
	"bytes"
	"debug/elf"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/proflens/proflens/internal/binary/cfi"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/pclntab"
	"github.com/proflens/proflens/internal/binary/x86"
)

// A Table holds the rules of one binary. It is not safe for concurrent use.
type Table struct {
	file *elffile.File
	arch *Arch
	// The sources, in the order in which they are asked.
	golang         *pclntab.Table
	eh, debugFrame func() *cfi.Section

	// functions holds what was compiled, by its start. deduced holds the rules of single addresses.
	functions map[uint64]*function
	deduced   map[uint64]rule
}

// A function is the flat table of one function's rules.
type function struct {
	rows []cfi.Row
	end  uint64
	// The rest describes a Go function.
	golang, outermost, switches, injected bool
}

// A rule is how to leave a frame.
type rule struct {
	*cfi.Rule
	outermost bool
	// guessed is set if no table gave the rule, so that its result needs checking.
	guessed bool
	// framed is set if the frame pointer leads to this frame's return address.
	framed bool
	// interrupts is set if the caller made no call.
	interrupts bool
	// switches is set if the caller is on another stack, or there is none if the frame pointer is 0.
	switches bool
}

// NewTable reads nothing yet. debug returns the separate debug file or nil, and
// is called only if the binary's own tables lack a function. It may be nil.
func NewTable(arch *Arch, file *elffile.File, debug func() *elffile.File) *Table {
	if file.Machine != arch.machine || file.Class != elf.ELFCLASS64 || file.FileHeader.Data != elf.ELFDATA2LSB {
		return &Table{}
	}
	t := &Table{file: file, arch: arch, functions: map[uint64]*function{}, deduced: map[uint64]rule{}}
	t.eh = sync.OnceValue(func() *cfi.Section {
		t.golang = pclntab.Open(file)
		return cfi.EHFrame(file)
	})
	t.debugFrame = sync.OnceValue(func() *cfi.Section {
		if !file.Has(".debug_frame") && debug != nil && debug() != nil {
			return cfi.DebugFrame(debug())
		}
		return cfi.DebugFrame(file)
	})
	return t
}

// rule returns the rule at an offset in the file. A return address belongs to the call before it.
func (t *Table) rule(offset uint64, isReturn bool) rule {
	back := uint64(0)
	if isReturn {
		back = 1
	}
	address, ok := t.file.Address(offset - back)
	if !ok {
		return t.arch.byFramePointer()
	}
	f := t.function(address)
	// A handler returns to the very start of its trampoline, so the byte before may be another function's.
	if (f == nil || f.golang || t.arch.recordMoves) && bytes.HasPrefix(t.code(address+back), []byte(t.arch.sigreturn)) {
		return rule{Rule: &t.arch.signal, interrupts: true}
	}
	if f != nil {
		return f.rule(t.arch, address, isReturn)
	}
	found, known := t.deduced[address+back]
	if !known {
		found = t.deduce(address + back)
		t.deduced[address+back] = found
	}
	return found
}

func (t *Table) code(address uint64) []byte { return t.file.Code(address, x86.MaxLen) }

// function returns nil if no table covers an address.
func (t *Table) function(address uint64) *function {
	eh := t.eh()
	if f := t.goFunction(address); f != nil {
		return f
	}
	entry, ok := eh.Find(address)
	if !ok && t.stubs(address) == nil && !t.atEntry(address) {
		entry, ok = t.debugFrame().Find(address)
	}
	if !ok {
		return nil
	}
	if t.functions[entry.Start] == nil {
		rows := entry.Rows()
		if t.arch.mend != nil {
			t.arch.mend(rows)
		}
		t.functions[entry.Start] = &function{rows: rows, end: entry.End}
	}
	return t.functions[entry.Start].covering(address)
}

func (f *function) covering(address uint64) *function {
	if len(f.rows) == 0 || address < f.rows[0].Start || address >= f.end {
		return nil
	}
	return f
}

func (t *Table) goFunction(address uint64) *function {
	if t.golang == nil {
		return nil
	}
	start, ok := t.golang.FunctionStart(address)
	if !ok {
		return nil
	}
	if t.functions[start] == nil {
		use := t.golang.StackUse(address)
		if len(use.Steps) == 0 {
			return nil // C, which the Go linker has linked
		}
		f := &function{end: use.End, golang: true, outermost: use.Outermost, switches: use.Switches,
			injected: use.Name == "runtime.asyncPreempt" || use.Name == "runtime.sigpanic"}
		for _, step := range use.Steps {
			f.rows = append(f.rows, cfi.Row{Start: step.Start, Rule: t.arch.goRule(step, f.injected)})
		}
		t.functions[start] = f
	}
	return t.functions[start].covering(address)
}

func (f *function) rule(arch *Arch, address uint64, isReturn bool) rule {
	found := &f.rows[sort.Search(len(f.rows), func(i int) bool { return f.rows[i].Start > address })-1].Rule
	r := rule{Rule: found, outermost: f.outermost, interrupts: found.Signal || f.injected}
	returned, frame := found.Of(found.Return), found.Of(arch.fp)
	hasRecord := frame.Kind == cfi.AtOffset && returned.Kind == cfi.AtOffset && returned.Value == frame.Value+8
	switch {
	case f.switches && (isReturn || hasRecord):
		r.Rule, r.framed, r.switches = &arch.framePointer, true, true
	case f.golang || arch.recordMoves:
		r.framed = hasRecord && isReturn
	default:
		r.framed = hasRecord && !found.Computed && found.Base == arch.fp && found.Offset == -frame.Value
	}
	r.outermost = r.outermost || returned.Kind == cfi.Undefined
	return r
}

func (a *Arch) byFramePointer() rule { return rule{Rule: &a.framePointer, guessed: true, framed: true} }

// deduce is for code that no table covers.
func (t *Table) deduce(address uint64) rule {
	if t.atEntry(address) {
		return rule{Rule: &t.arch.framePointer, outermost: true}
	}
	if section := t.stubs(address); section != nil {
		if code, _ := t.file.SectionData(section); address-section.Addr < uint64(len(code)) {
			return rule{Rule: new(t.arch.stubRule(section, code, address-section.Addr))}
		}
	}
	found, ok := t.arch.deduce(t.code, address)
	if !ok {
		return t.arch.byFramePointer()
	}
	return rule{Rule: &found, guessed: true, framed: found.Base == t.arch.fp && found.Offset == t.arch.framePointer.Offset}
}

// stubs returns the procedure linkage table that holds an address, or nil. lld describes none.
func (t *Table) stubs(address uint64) *elf.Section {
	if s := t.file.CodeSection(address); s != nil && (s.Name == ".iplt" || strings.HasPrefix(s.Name, ".plt")) {
		return s
	}
	return nil
}

// atEntry reports whether an address is among the first instructions of a
// program. The dynamic loader has no table for its own.
func (t *Table) atEntry(address uint64) bool {
	const entrySize = 80
	runs := t.file.Type == elf.ET_EXEC || slices.ContainsFunc(t.file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_DYNAMIC })
	return runs && t.file.Entry != 0 && address-t.file.Entry < entrySize
}

// followsCall reports whether an offset in the file can be a return address.
func (t *Table) followsCall(offset uint64) bool {
	const longestCall = 8
	image := t.file.Bytes()
	return offset >= longestCall && offset <= uint64(len(image)) && t.arch.endsInCall(image[offset-longestCall:offset])
}

package size

import (
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/arm64"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/x86"
)

// count sets the value of each function.
func count(m *module.Module, functions []*function, metric Metric) error {
	switch machine := m.File.Machine; {
	case len(functions) == 0 || metric == Bytes:
	case metric == Inlined && m.DWARF() == nil:
		return errors.New("no DWARF to count inlined copies from; build with -g")
	case metric != Inlined && machine != elf.EM_X86_64 && machine != elf.EM_AARCH64:
		return fmt.Errorf("%s are counted only for x86-64 and AArch64, not %v", metric, machine)
	}
	err := elffile.InParallel(len(functions), func(i int) { functions[i].value = float64(measure(m, functions[i], metric)) })
	if err == nil && metric == Inlined && m.DWARF() != nil {
		if faults := m.DWARF().Diagnostics(); len(faults) > 0 {
			return errors.New(faults[0].Message)
		}
	}
	return err
}

func measure(m *module.Module, f *function, metric Metric) (total int) {
	if metric == Inlined {
		for _, described := range describedBy(m, f) {
			total += len(described.Inlined())
		}
		return total
	}
	for _, p := range f.pieces {
		switch {
		case metric == Bytes:
			total += int(p.size)
		case m.File.Machine == elf.EM_AARCH64:
			total += countARM64(m.Code(p.start, p.size), metric)
		default:
			total += countX86(m.Code(p.start, p.size), metric)
		}
	}
	return total
}

// countX86 steps over a byte that is no instruction, such as data among the code.
func countX86(code []byte, metric Metric) (n int) {
	for len(code) > 0 {
		in, err := x86.Decode(code)
		if err != nil {
			code = code[1:]
			continue
		}
		code = code[in.Len:]
		if metric == Instructions || in.Branch.IsCall() {
			n++
		}
	}
	return n
}

func countARM64(code []byte, metric Metric) (n int) {
	for _, in := range arm64.Instructions(code, 0) {
		if metric == Instructions || in.IsCall() {
			n++
		}
	}
	return n
}

// sectionKinds are the rows of the table of sections. The first four add up to
// what size(1) calls text.
var sectionKinds = [...]string{"hot", "unlikely", "text", "rodata", "data", "bss", "debug"}

type sectionSizes [len(sectionKinds)]float64

func (s *sectionSizes) add(other sectionSizes) {
	for i := range s {
		s[i] += other[i]
	}
}

func sizeSections(file *elffile.File) (sizes sectionSizes) {
	for _, s := range file.Sections {
		if kind := slices.Index(sectionKinds[:], kindOf(s)); kind >= 0 {
			sizes[kind] += float64(s.Size)
		}
	}
	return sizes
}

func kindOf(s *elf.Section) string {
	under := func(prefix string) bool { return s.Name == prefix || strings.HasPrefix(s.Name, prefix+".") }
	switch code := elffile.IsCode(s); {
	case elffile.IsDebug(s):
		return "debug"
	case s.Flags&elf.SHF_ALLOC == 0:
		return ""
	case code && under(".text.hot"):
		return "hot"
	case code && (under(".text.unlikely") || under(".text.split") || under(".text.cold")):
		return "unlikely"
	case code:
		return "text"
	case s.Flags&elf.SHF_WRITE == 0:
		return "rodata"
	case s.Type == elf.SHT_NOBITS:
		return "bss"
	}
	return "data"
}

package module

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"
	"sort"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/span"
	"github.com/proflens/proflens/internal/binary/symtab"
	"github.com/proflens/proflens/internal/warn"
)

// errUnrelated is for a file that was not meant as this binary's debug file.
var errUnrelated = errors.New("unrelated")

// findDebugFile prefers a file with DWARF to one with symbols alone.
func (m *Module) findDebugFile() *elffile.File {
	link, _ := m.File.DebugLink()
	names := []string{filepath.Base(m.home) + ".debug", filepath.Base(m.home)}
	if link != "" {
		names = slices.Insert(names, 0, link)
	}
	paths := slices.Clone(m.finder.options.Binaries)
	for _, name := range names {
		paths = append(paths, m.near(name)...)
	}
	var found *elffile.File
	var refusals diagnostic.List
	for file := range m.finder.existing(paths, m.File.BuildID) {
		if file == m.File || !hasDWARF(file) && (found != nil || !file.Has(".symtab") || symtab.HasLocals(m.File)) {
			continue
		}
		switch err := m.checkDebugFile(file); {
		case err == nil && hasDWARF(file):
			return file
		case err == nil:
			found = file
		case !errors.Is(err, errUnrelated):
			refusals = append(refusals, warn.UnfitDebugFile.New(warn.Subject(file.Path), m.home, err))
		}
	}
	if len(refusals) > 0 {
		m.faults.Add(refusals[0])
	}
	return found
}

// checkDebugFile returns nil if a file describes the module's code.
func (m *Module) checkDebugFile(debug *elffile.File) error {
	link, crc := m.File.DebugLink()
	linked := link != "" && filepath.Base(debug.Path) == filepath.Base(link)
	sameID := m.File.BuildID != "" && debug.BuildID == m.File.BuildID
	switch {
	case sameID && !debug.DebugOnly() && !m.File.DebugOnly() && !sameCode(m.File, debug):
		return errors.New("it has the same build ID, but other code")
	case sameID:
	case linked && m.File.BuildID != "" && debug.BuildID != "":
		return fmt.Errorf("it is from another build (ID %s, not %s)", debug.BuildID, m.File.BuildID)
	case m.File.BuildID != "" && debug.BuildID != "":
		return errUnrelated
	case sameCode(m.File, debug), link != "" && crc32.ChecksumIEEE(debug.Bytes()) == crc:
	case linked:
		return errors.New("it is from another build (its CRC is not the one in .gnu_debuglink)")
	default:
		return errUnrelated
	}
	return checkLayout(m.File, debug)
}

// sameCode reports whether two files have the same instructions in the same
// places, as a binary has before and after it is stripped.
func sameCode(a, b *elffile.File) bool {
	compared := false
	for _, s := range b.Sections {
		if elffile.IsCode(s) {
			code, _ := b.SectionData(s)
			if uint64(len(code)) != s.Size || !bytes.Equal(code, a.Code(s.Addr, s.Size)) {
				return false
			}
			compared = true
		}
	}
	return compared
}

// checkLayout catches what an ID or a CRC lets through: an ID that was set by
// hand, or a binary that was rewritten after its debug file was split off.
func checkLayout(binary, debug *elffile.File) error {
	if binary.Machine != debug.Machine {
		return fmt.Errorf("it is for %v, not %v", debug.Machine, binary.Machine)
	}
	for _, s := range binary.Sections {
		if !elffile.IsCode(s) || binary.Type == elf.ET_REL {
			continue
		}
		if other := debug.Section(s.Name); other != nil && binary.Section(s.Name) == s && (other.Addr != s.Addr || other.Size != s.Size) {
			return fmt.Errorf("it is from another build (its %s has %d bytes at %#x, not %d at %#x)",
				s.Name, other.Size, other.Addr, s.Size, s.Addr)
		}
	}
	return checkBounds(symtab.UnwindRanges(binary), debug.Symbols(elf.SHT_SYMTAB))
}

// checkBounds compares a sample of the functions with the binary's unwind
// tables. A function that straddles the end of an entry is from another layout.
func checkBounds(frames []span.Range, symbols elffile.SymbolTable) error {
	const sampled = 2000
	checked, astride := 0, 0
	for i := 0; i < symbols.Len(); i += 1 + symbols.Len()/sampled {
		s := symbols.At(i)
		at := sort.Search(len(frames), func(i int) bool { return frames[i].Start > s.Value }) - 1
		if s.Type != elf.STT_FUNC || s.Size == 0 || at < 0 || s.Value >= frames[at].End {
			continue
		}
		// Thumb's addresses are odd, and a signal trampoline's entry starts a byte early.
		checked++
		if s.Value > frames[at].Start+1 && s.Value+s.Size > frames[at].End {
			astride++
		}
	}
	if 100*astride > checked {
		return fmt.Errorf("it is from another build (%d of %d functions contradict the binary's .eh_frame)", astride, checked)
	}
	return nil
}

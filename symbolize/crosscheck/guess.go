package crosscheck

import (
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/profile"
)

// A guess is the answer that a tool with a fault would give for a site.
type guess struct {
	fault fault
	// answer is a function's name or a position. It is empty for no answer.
	answer string
	// offset is the distance from the start of the function, if that is known.
	offset *uint64
	// how says what the tool did, as a clause, and path is the file to inspect.
	how, path string
	// unproven is set if the answer is unfounded, but may happen to be right.
	unproven bool
}

// nameGuesses replays every fault that gives a site a wrong name. The simplest
// come first, since a copy of the right file has the right file's traps too.
func (q *checker) nameGuesses(s *site) []guess {
	guesses := slices.Concat(q.misreadings(s), staleEntries(s))
	for _, m := range q.misplacements(s) {
		named := false
		for _, raw := range q.rawTable(m.binary).at(m.address) {
			if raw.size == 0 || raw.covers(m.address) {
				guesses, named = append(guesses, m.guess(raw.name, new(m.address-raw.start))), true
			}
		}
		if symbol, _ := m.binary.Symbol(m.address); symbol != nil {
			guesses = append(guesses, m.guess(symbol.Name, new(m.address-symbol.Start)))
		} else if !named {
			guesses = append(guesses, m.guess("", nil))
		}
	}
	return guesses
}

func (m misplacement) guess(answer string, offset *uint64) guess {
	return guess{fault: m.fault, answer: answer, offset: offset, path: m.path, unproven: m.fault == unprovenFile,
		how: fmt.Sprintf("%s, and so looking up %#x", m.how, m.address)}
}

// misreadings replays the faults that go wrong in the right file.
func (q *checker) misreadings(s *site) (guesses []guess) {
	binary := s.binary()
	if binary == nil {
		return nil
	}
	table := q.rawTable(binary)
	for _, raw := range table.at(s.LinkAddress) {
		g := guess{answer: raw.name, offset: new(s.LinkAddress - raw.start), path: binary.Path}
		switch {
		case s.Symbol == nil && s.nominal() != nil && (raw.covers(s.LinkAddress) || raw.start == s.nominal().Start):
			g.fault, g.how = replacedCode, "trusting the mapping, although the samples do not fall on this file's instructions"
		case raw.size == 0:
			g.fault, g.how = unsizedSymbol, fmt.Sprintf("stretching the symbol at %#x, which has no size, up to the next one", raw.start)
			if s.inPLT() {
				g.fault = stubAfterLabel
			}
		case !raw.covers(s.LinkAddress):
			g.fault, g.how = nearestSymbol, fmt.Sprintf("taking the nearest symbol, although that ends at %#x", raw.start+raw.size)
		default:
			continue
		}
		if start, found := table.boundary(raw, s.LinkAddress); found {
			g.how += fmt.Sprintf(" (by .eh_frame, other code starts at %#x)", start)
		} else if g.fault == unsizedSymbol && s.Symbol == nil {
			g.unproven = binary.File.CodeSection(raw.start) == binary.File.CodeSection(s.LinkAddress)
		}
		guesses = append(guesses, g)
	}
	return slices.Concat(guesses, shadowingData(s, table), stubsInOrder(s, binary))
}

func isStub(symbol *profile.Symbol) bool {
	return symbol != nil && strings.HasSuffix(symbol.Name, "@plt")
}

// shadowingData gives .bss the file offsets that it would have if it took space.
func shadowingData(s *site, table *rawTable) (guesses []guess) {
	for _, p := range s.binary().File.Progs {
		if within := s.fileOffset() - p.Off; p.Type == elf.PT_LOAD && p.Flags&elf.PF_X == 0 && within < p.Memsz {
			for _, raw := range table.at(p.Vaddr + within) {
				guesses = append(guesses, guess{
					fault: dataSymbol, answer: raw.name, offset: new(p.Vaddr + within - raw.start), path: s.binary().Path,
					how: fmt.Sprintf("giving a file offset to the data at %#x, which takes no space in the file", raw.start),
				})
			}
		}
	}
	return guesses
}

// stubsInOrder takes the n-th stub for that of the n-th relocation.
func stubsInOrder(s *site, binary *module.Module) (guesses []guess) {
	section, relocations := binary.File.CodeSection(s.LinkAddress), binary.File.Section(".rela.plt")
	if !s.inPLT() || relocations == nil {
		return nil
	}
	const stubSize = 16
	header := uint64(0)
	if section.Name == ".plt" && binary.File.Machine == elf.EM_AARCH64 {
		header = 2 * stubSize
	} else if section.Name == ".plt" {
		header = stubSize
	}
	at, all := s.LinkAddress-section.Addr-header, slices.Collect(binary.File.Relocations(relocations))
	if at/stubSize >= uint64(len(all)) {
		return nil
	}
	symbols := binary.File.SymbolsAt(relocations.Link)
	return []guess{{
		fault: stubOrder, answer: symbols.Name(symbols.At(all[at/stubSize].Symbol).NameOffset) + "@plt", path: binary.Path,
		how: fmt.Sprintf("naming stub %d after relocation %[1]d of .rela.plt, although it jumps through another slot", at/stubSize),
	}}
}

func staleEntries(s *site) (guesses []guess) {
	if s.match == nil || s.match.Module == nil {
		return nil
	}
	for _, name := range s.match.Module.Superseded(s.Address) {
		guesses = append(guesses, guess{fault: staleJITEntry, answer: name,
			how: "taking an earlier entry for the address in " + s.match.Module.Path + ", which has no times"})
	}
	return guesses
}

// frameGuesses replays the faults that give a site wrong frames. describe
// writes those as the tool's answer is written.
func (q *checker) frameGuesses(s *site, describe func([]profile.Frame) []string) (guesses []guess) {
	add := func(g guess, frames []profile.Frame) {
		for _, g.answer = range describe(frames) {
			guesses = append(guesses, g)
		}
	}
	if binary := s.binary(); binary != nil && binary.DWARF() != nil {
		for _, frames := range binary.DWARF().Discarded(s.LinkAddress) {
			add(guess{fault: discardedCode, path: binary.Path, how: fmt.Sprintf(
				"believing the DWARF of the function %s, which the linker discarded and left at address 0",
				q.shown(frames[len(frames)-1].Function))}, frames)
		}
		if frames := s.frames(); len(frames) > 0 {
			for _, function := range binary.DWARF().FunctionsAt(s.LinkAddress) {
				misfiled := slices.Clone(frames)
				misfiled[0].File = function.CompileUnit
				add(guess{fault: wrongFileEntry, path: binary.Path,
					how: "taking the right line for one of the unit's main file, as GNU addr2line does in DWARF 5"}, misfiled)
			}
		}
	}
	for _, m := range q.misplacements(s) {
		add(m.guess("", nil), m.binary.Frames(m.address, nil))
	}
	return guesses
}

func innermostLine(frames []profile.Frame) []string {
	if len(frames) == 0 || frames[0].Line == 0 {
		return nil
	}
	return []string{position(frames[0].File, frames[0].Line)}
}

func functionsOf(frames []profile.Frame) (names []string) {
	for _, f := range frames {
		names = append(names, f.Function)
	}
	return names
}

// explain returns the first guess that gives an answer. An offset must match
// too, where both have one.
func (q *checker) explain(guesses []guess, answer string, offset *uint64) guess {
	for _, g := range guesses {
		if (offset == nil || g.offset == nil || *offset == *g.offset) && q.sameName(g.answer, answer) {
			return g
		}
	}
	return guess{fault: unexplained}
}

// whyNameless says why a tool may have no name for a site that we have named.
func (q *checker) whyNameless(s *site) guess {
	binary := s.binary()
	switch {
	case s.match == nil:
		return guess{fault: kernelSymbols}
	case binary == nil && s.match.Module != nil && !strings.HasPrefix(s.match.Module.Path, "/tmp/perf-"):
		return guess{fault: jitMapElsewhere, how: "looking in /tmp, and not at " + s.match.Module.Path}
	case binary == nil:
		return guess{fault: unexplained}
	case s.Mapping.CopyOf != nil:
		return guess{fault: copiedText, how: "taking the anonymous memory for a JIT's"}
	case isStub(s.Symbol):
		return guess{fault: unnamedStub}
	}
	if g := q.explain(q.nameGuesses(s), "", nil); g.fault == differentFile || g.fault == debugOffsets && binary.File.DebugOnly() {
		return g
	}
	raw := q.rawTable(binary).at(s.LinkAddress)
	own := slices.IndexFunc(raw, func(r rawSymbol) bool { return r.start == s.Symbol.Start })
	switch {
	case binary.Path != s.Mapping.Path && !strings.HasPrefix(s.Mapping.Path, "["):
		return guess{fault: fileElsewhere, how: "looking for " + s.Mapping.Path + ", and not for " + binary.Path}
	case own < 0 && binary.File.Has(".gnu_debugdata"):
		return guess{fault: miniDebugInfo, how: "passing over .gnu_debugdata"}
	case own < 0 && binary.File.Has(".gopclntab"):
		return guess{fault: goTable, how: "passing over .gopclntab"}
	case own >= 0 && raw[own].size == 0:
		return guess{fault: ignoredLabel}
	}
	if g := q.explain(q.nameGuesses(s), "", nil); g.fault != unexplained || binary.DebugFile() == nil {
		return g
	}
	return guess{fault: debugFileElsewhere, how: "doing without " + binary.DebugFile().Path}
}

package module

import (
	"cmp"
	"debug/elf"
	"fmt"

	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/profile"
)

// locate settles how a mapping's addresses become the module's.
func (r *Recording) locate(match *Match, m *profile.Mapping) {
	file := match.Module.File
	debugOnly := r.finder.factsOf(file).debugOnly
	switch {
	case m.End != 0 && !debugOnly:
		match.mapping = m
	case file.Type == elf.ET_EXEC:
		// Its addresses are those of the process.
	case m.End == 0:
		match.Module, match.Err = nil, fmt.Errorf("the profile does not say where %s was loaded", m.Path)
	default:
		bias, ok := r.biasFromSize(file, m)
		if !ok {
			match.Module, match.Err = nil, fmt.Errorf(
				"only the debug file %s is here, and it does not show where the code was loaded; name the binary with --binary", file.Path)
			return
		}
		match.bias = bias
		match.infer("the size of the mapping, as only the debug file " + file.Path + " is here")
	}
}

// biasFromSize finds the segment that a mapping holds without using the file
// offsets in a debug file, which objcopy rewrites. The loader maps a segment's
// pages and no others, so the sizes agree.
func (r *Recording) biasFromSize(debug *elffile.File, m *profile.Mapping) (bias uint64, ok bool) {
	start, end := r.extent(m)
	for _, page := range [...]uint64{4 << 10, 16 << 10, 64 << 10} {
		found := 0
		for _, p := range debug.CodeSegments() {
			first, last := pages(p, page)
			// The loader first reserves the whole image with the first segment's rights.
			_, imageEnd := imageOf(debug, page)
			if start%page == 0 && (last-first == end-start || first == 0 && imageEnd == end-start) {
				bias, found = start-first, found+1
			}
		}
		if found > 0 {
			return bias, found == 1
		}
	}
	return 0, false
}

// extent joins the pieces of what the loader mapped as one.
func (r *Recording) extent(m *profile.Mapping) (start, end uint64) {
	if m.SplitFrom != nil {
		return m.SplitFrom.Start, m.SplitFrom.End
	}
	start, end = m.Start, m.End
	for grown := true; grown; {
		grown = false
		for _, other := range r.profile.Mappings {
			piece := cmp.Or(other.CopyOf, other)
			if other.PID == m.PID && piece.Path == m.Path && piece.Start-piece.Offset == m.Start-m.Offset &&
				other.Start < other.End && (other.End == start || other.Start == end) {
				start, end, grown = min(start, other.Start), max(end, other.End), true
			}
		}
	}
	return start, end
}

func pages(p *elf.Prog, page uint64) (start, end uint64) {
	return p.Vaddr &^ (page - 1), (p.Vaddr + p.Memsz + page - 1) &^ (page - 1)
}

func imageOf(file *elffile.File, page uint64) (start, end uint64) {
	start = ^uint64(0)
	for _, p := range file.Progs {
		if p.Type == elf.PT_LOAD {
			first, last := pages(p, page)
			start, end = min(start, first), max(end, last)
		}
	}
	return start, end
}

// fits reports whether a mapping could hold a file's code.
func fits(file *elffile.File, m *profile.Mapping) bool {
	for _, p := range file.CodeSegments() {
		overlaps := m.Offset < p.Off+p.Filesz && p.Off < m.FileOffset(m.End)
		if m.End == 0 || overlaps && (file.Type != elf.ET_EXEC || m.Start-m.Offset == p.Vaddr-p.Off) {
			return true
		}
	}
	return false
}

// findCopy resolves anonymous code that stands in the place of a file's text.
func (r *Recording) findCopy(m *profile.Mapping) *Match {
	// A runtime may have reused the addresses of a library that was unloaded.
	jit := r.findJIT(m)
	if jit.Err == nil && jit.Module.jit.Overlaps(m.Start, m.End) {
		return jit
	}
	match := *r.Find(m.CopyOf)
	if match.Err != nil {
		return &match
	}
	if match.Module.File == nil || !match.holdsText(m) {
		return jit
	}
	match.infer("the place of this anonymous memory, where the file's code belongs, as after a move onto huge pages")
	return &match
}

// holdsText reports whether a mapping lies within the pages of a code segment.
func (m *Match) holdsText(copied *profile.Mapping) bool {
	const hugePage = 2 << 20
	for _, p := range m.Module.File.CodeSegments() {
		start := p.Vaddr + m.bias
		if m.mapping != nil {
			start = p.Off + m.mapping.Start - m.mapping.Offset
		}
		// Huge pages may reach beyond the segment, but only whole ones.
		page := uint64(64 << 10)
		if copied.Start%hugePage == 0 && copied.End%hugePage == 0 {
			page = hugePage
		}
		end := start + p.Memsz
		if copied.Start < end && start < copied.End && start&^(page-1) <= copied.Start && copied.End <= (end+page-1)&^(page-1) {
			return true
		}
	}
	return false
}

// findVDSO takes the copy that was kept, or the running kernel's if it is the same.
func (r *Recording) findVDSO(m *profile.Mapping) *Match {
	file, own := (*elffile.File)(nil), r.finder.vdso()
	if own != nil && (sameID(m.BuildID, own.BuildID) || m.BuildID == "" && m.Start >= 1<<32 && r.sameBoot()) {
		file = own
	} else {
		file = r.finder.withID(m.BuildID, nil)
	}
	if file == nil {
		return failure("it is not the vDSO of the running kernel, and no copy was kept; bring the build-ID cache of the recorded machine")
	}
	start, _ := imageOf(file, 1)
	return &Match{Module: r.finder.module(file, buildcache.VDSO), bias: cmp.Or(m.SplitFrom, m).Start - start}
}

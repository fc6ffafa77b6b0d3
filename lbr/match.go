package lbr

import (
	"cmp"
	"debug/elf"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/machine"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// A matcher finds the binaries behind the files of some Counts.
type matcher struct {
	*Counts
	finder   *module.Finder
	searches map[*profile.Profile]*module.Recording
}

func (c *Counts) newMatcher(symbolizer *symbolize.Symbolizer) *matcher {
	return &matcher{c, (*module.Finder)(symbolizer), map[*profile.Profile]*module.Recording{}}
}

func (m *matcher) search(file int) *module.Recording {
	p := m.recordings[file]
	if m.searches[p] == nil {
		m.searches[p] = m.finder.For(p)
	}
	return m.searches[p]
}

func (m *matcher) find(file int) *module.Match { return m.search(file).Find(m.files[file]) }

// A translation turns an offset in one of the files into a link-time address.
type translation func(offset uint64) (uint64, bool)

func (m *matcher) translationOf(file int, match *module.Match) translation {
	mapping := m.files[file]
	return func(offset uint64) (uint64, bool) { return match.Address(offset - mapping.Offset + mapping.Start) }
}

// extractWith keeps the files that have a translation.
func (m *matcher) extractWith(binary *binaryFile, fates []fate, translations []translation) *extract {
	return m.extract(fates, func(p place) uint64 {
		if address, ok := translations[p.file](p.offset); ok && binary.File.CodeSection(address) != nil {
			return address
		}
		return outside
	})
}

// extractNamed keeps the files that are the binary at path.
func (m *matcher) extractNamed(path string) (*extract, *binaryFile, error) {
	named, err := m.finder.Open(path)
	if err != nil {
		return nil, nil, err
	}
	binary := &binaryFile{Module: named, path: path}
	fates, translations := make([]fate, len(m.files)), make([]translation, len(m.files))
	var mismatch error
	for i, mapping := range m.files {
		fates[i] = otherFate(mapping)
		translations[i], err = m.translate(i, binary, named)
		switch {
		case err != nil && mapping.Doubt != "":
			fates[i], mismatch = fate{reason: doubtful}, cmp.Or(mismatch, err)
		case err != nil:
			fates[i], mismatch = fate{reason: otherBuild}, cmp.Or(mismatch, err)
		case translations[i] != nil:
			fates[i] = fate{used: true}
		}
	}
	x := m.extractWith(binary, fates, translations)
	if mismatch != nil && x.Samples.Used == 0 {
		return nil, nil, fmt.Errorf("%w; give the build that ran with --binary, or record this one", mismatch)
	} else if mismatch != nil {
		binary.warnings = append(binary.warnings, fmt.Sprintf("some samples are left out: %v", mismatch))
	}
	return x, binary, nil
}

// translate returns nil for a file that has nothing to do with the named one,
// and an error for one that has its name but not its code. Where the search finds
// a fuller copy of the build, that becomes the binary.
func (m *matcher) translate(file int, binary *binaryFile, named *module.Module) (translation, error) {
	mapping := m.files[file]
	if mapping == unmappedUser && len(m.recordings[file].Mappings) == 0 && named.File.Type == elf.ET_EXEC {
		binary.warnings = append(binary.warnings, "the recording has no mappings, so its addresses are taken to be those of "+binary.path)
		return func(address uint64) (uint64, bool) { return address, true }, nil
	}
	resolved, _ := filepath.EvalSymlinks(binary.path)
	sameName := slices.Contains([]string{filepath.Base(binary.path), filepath.Base(resolved)}, mapping.DSO())
	sameID := mapping.BuildID != "" && strings.TrimRight(mapping.BuildID, "0") == strings.TrimRight(named.File.BuildID, "0")
	if mapping.Kernel || mapping.Path == "" || mapping.Anonymous() || !sameName && !sameID && mapping.BuildID != "" {
		return nil, nil
	}
	match := m.find(file)
	found := match.Err == nil && match.Module.File != nil && sameBuild(match.Module, named)
	switch {
	case found:
		if binary.File.DebugOnly() || !binary.HasLines() && !match.Module.File.DebugOnly() {
			binary.Module = match.Module
		}
		if match.Inferred != "" {
			binary.warnings = append(binary.warnings, fmt.Sprintf("that %s is what ran is inferred from %s", binary.path, match.Inferred))
		}
		return m.translationOf(file, match), nil
	case !sameName && !sameID:
		return nil, nil
	}
	if err := m.search(file).Check(mapping, named); err != nil {
		return nil, err
	}
	if mapping.Doubt != "" || mapping.End == 0 || named.File.DebugOnly() {
		return nil, cmp.Or(match.Err, fmt.Errorf("%s is not the %s that was recorded", binary.path, mapping.Path))
	}
	return named.File.Address, nil
}

func sameBuild(found, named *module.Module) bool {
	switch {
	case found.File == named.File:
		return true
	case named.File.DebugOnly():
		return found.DebugFile() == named.File || found.File.BuildID != "" && found.File.BuildID == named.File.BuildID
	case found.File.BuildID != named.File.BuildID:
		return false
	}
	text := named.File.Section(".text")
	return found.File.DebugOnly() || text != nil && slices.Equal(found.Code(text.Addr, text.Size), named.Code(text.Addr, text.Size))
}

// executions yields that of each binary that is found, has lines and fits.
func (m *matcher) executions() iter.Seq[*Execution] {
	return func(yield func(*Execution) bool) {
		matches := make([]*module.Match, len(m.files))
		var modules []*module.Module
		for i, mapping := range m.files {
			if mapping.Kernel {
				continue
			}
			matches[i] = m.find(i)
			if found := matches[i].Module; found != nil && found.File != nil && !slices.Contains(modules, found) && found.HasLines() {
				modules = append(modules, found)
			}
		}
		for _, found := range modules {
			binary := &binaryFile{Module: found, path: found.Path}
			fates, translations := make([]fate, len(m.files)), make([]translation, len(m.files))
			for i, match := range matches {
				if fates[i] = otherFate(m.files[i]); match != nil && match.Module == found {
					fates[i], translations[i] = fate{used: true}, m.translationOf(i, match)
					binary.mapping = m.files[i]
				}
			}
			if e, err := newExecution(m.extractWith(binary, fates, translations), binary); err == nil && !yield(e) {
				return
			}
		}
	}
}

// branchAt returns the kind of the instruction at a place, if its binary is at hand.
func (m *matcher) branchAt(p place) (kind x86.Branch, decoded bool) {
	match := m.find(int(p.file))
	if match.Err != nil || match.Module.File == nil {
		return 0, false
	}
	address, ok := m.translationOf(int(p.file), match)(p.offset)
	decode, err := machine.For(match.Module.File.Machine)
	if !ok || err != nil {
		return 0, false
	}
	code := decode(match.Module.Code(address, x86.MaxLen), address)
	if len(code) == 0 || code[0].Address != address {
		return 0, false
	}
	return code[0].Branch, true
}

// Whereabouts names the binaries that hold the most samples, for a user who has
// named none.
func (c *Counts) Whereabouts() string {
	fates := make([]fate, len(c.files))
	for i, m := range c.files {
		if fates[i] = otherFate(m); fates[i].reason == "" {
			fates[i].binary = m.Path
		}
	}
	samples := c.extract(fates, nil).Samples
	if len(samples.Elsewhere) == 0 {
		return "no sample is in a program"
	}
	return "of the samples, " + listParts(samples.Elsewhere, "in ")
}

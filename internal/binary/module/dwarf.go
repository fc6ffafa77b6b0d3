package module

import (
	"debug/elf"
	"encoding/hex"
	"iter"
	"path/filepath"
	"slices"

	"github.com/proflens/proflens/internal/binary/dwarf"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/warn"
)

func hasDWARF(file *elffile.File) bool { return file.Has(".debug_info") }

func (m *Module) openDWARF() *dwarf.Data {
	file := m.File
	if !hasDWARF(file) {
		file = m.debug()
		if file == nil || !hasDWARF(file) {
			return nil
		}
	}
	source := dwarf.Source{
		Sections:  m.sections(file),
		BigEndian: file.FileHeader.Data == elf.ELFDATA2MSB,
		Package:   func() dwarf.Sections { return m.findPackage(file) },
		Split:     m.findSplit,
		Alt:       func(name string, id []byte) dwarf.Sections { return m.findAlt(file, name, hex.EncodeToString(id)) },
	}
	for _, s := range file.Sections {
		if elffile.IsCode(s) {
			source.Code = append(source.Code, dwarf.Range{Start: s.Addr, End: s.Addr + s.Size})
		}
	}
	data := dwarf.New(source)
	m.inUse.Store(data)
	return data
}

func (m *Module) sections(file *elffile.File) dwarf.Sections {
	return func(name string) []byte { return m.section(file, name) }
}

func (m *Module) section(file *elffile.File, name string) []byte {
	data, err := file.Data(name)
	if err != nil {
		m.faults.Add(warn.UnreadableSection.New(err))
	}
	return data
}

// findPackage opens the .dwp file. The reader checks each unit's ID.
func (m *Module) findPackage(debug *elffile.File) dwarf.Sections {
	name := filepath.Base(m.home) + ".dwp"
	paths := append(m.near(name), m.Path+".dwp", debug.Path+".dwp", filepath.Join(filepath.Dir(debug.Path), name))
	for file := range m.finder.existing(paths, "") {
		return m.sections(file)
	}
	return nil
}

func (m *Module) findSplit(compDir, name string) iter.Seq[dwarf.Sections] {
	return func(yield func(dwarf.Sections) bool) {
		built := name
		if !filepath.IsAbs(name) {
			built = filepath.Join(compDir, name)
		}
		paths := slices.Concat(m.finder.underRoots(built), m.near(name), m.near(filepath.Base(name)))
		for file := range m.finder.existing(paths, "") {
			if !yield(m.sections(file)) {
				return
			}
		}
	}
}

// findAlt opens the file into which dwz moved what several binaries share.
func (m *Module) findAlt(debug *elffile.File, name, buildID string) dwarf.Sections {
	paths := m.finder.underRoots(name)
	if !filepath.IsAbs(name) {
		paths = []string{filepath.Join(realDir(debug.Path), name)}
	}
	paths = append(paths, m.near(filepath.Base(name))...)
	for file := range m.finder.existing(paths, buildID) {
		if buildID == "" || file.BuildID == buildID {
			return m.sections(file)
		}
	}
	return nil
}

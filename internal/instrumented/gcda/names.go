package gcda

import (
	"debug/elf"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/instrumented"
)

// Name names the functions of the profile at root, from the binaries and from
// what the compiler left beside its files. A file of another build names nothing.
func Name(p *instrumented.Profile, root string, binaries []string) error {
	names := instrumented.Namings{}
	for _, binary := range binaries {
		if err := readBinary(binary, names); err != nil && !errors.Is(err, elffile.ErrNotELF) {
			return fmt.Errorf("no names for its functions in %s: %w", binary, err)
		}
	}
	for _, file := range Companions(root, slices.Sorted(maps.Keys(p.Objects))) {
		if filepath.Ext(file) != notesSuffix {
			_ = readBinary(file, names) // it was only a guess
		} else if data, err := readFile(file); err == nil {
			readNotes(data, names)
		}
	}
	names.Apply(p)
	return nil
}

// Companions lists the notes, objects and programs that lie beside some files under root, or where those were compiled.
func Companions(root string, files []string) (found []string) {
	if root == "" {
		return nil
	}
	// With -fprofile-generate=DIR, a file is named for its object's whole path.
	unmangle := strings.NewReplacer("#", "/", "^", "..")
	for _, file := range files {
		beside := filepath.Join(root, file)
		stems := []string{beside, "/" + file}
		if base := filepath.Base(beside); strings.HasPrefix(base, "#") {
			stems[1] = unmangle.Replace(base)
		}
		for _, stem := range stems {
			stem = strings.TrimSuffix(stem, dataSuffix)
			// A program that is compiled and linked in one step has PROGRAM-SOURCE.gcda.
			program := stem[:max(strings.LastIndexByte(stem, '-'), 0)]
			for _, candidate := range []string{stem + notesSuffix, stem + ".o", stem, program} {
				if info, err := os.Stat(candidate); err == nil && info.Mode().IsRegular() {
					found = append(found, candidate)
				}
			}
		}
	}
	return instrumented.Union(nil, found)
}

// readNotes takes the names from a .gcno file, up to any damage.
func readNotes(data []byte, names instrumented.Namings) {
	c, header := readHeader(data, notesMagic)
	unit := lengthUnit(header.Version)
	text := func(c *instrumented.Cursor) string {
		return strings.TrimRight(string(c.Take(c.Number(4)*unit)), "\x00")
	}
	text(c) // the working directory
	c.Take(4)
	for c.More() {
		if tag, body := c.Number(4), c.Part(c.Number(4), unit); tag == functionTag {
			id, hash, name := uint32(body.Number(4)), readChecksums(body), text(body)
			body.Take(4)
			if source := text(body); c.Failure() == nil {
				names.Add(id, hash, name, source)
			}
		}
	}
}

// infoPrefix starts the symbol of a function's descriptor in an instrumented binary: a pointer, the ID and the checksums.
const infoPrefix = "__gcov_."

func readBinary(path string, names instrumented.Namings) error {
	file, err := elffile.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return elffile.Guard(func() error {
		var source string
		for _, kind := range []elf.SectionType{elf.SHT_SYMTAB, elf.SHT_DYNSYM} {
			table := file.Symbols(kind)
			for i := range table.Len() {
				symbol := table.At(i)
				switch name := strings.Clone(table.Name(symbol.NameOffset)); {
				case symbol.Type == elf.STT_FILE:
					source = name
				case symbol.Type == elf.STT_FUNC && symbol.Section != 0:
					names.AddSymbol(symname.Parent(name))
				case strings.HasPrefix(name, infoPrefix) && symbol.Section != 0 && int(symbol.Section) < len(file.Sections):
					readDescriptor(file, symbol, name[len(infoPrefix):], source, names)
				}
			}
		}
		return nil
	})
}

func readDescriptor(file *elffile.File, symbol elffile.Symbol, name, source string, names instrumented.Namings) {
	section := file.Sections[symbol.Section]
	data, _ := file.SectionData(section) // the cursor fails without it
	c := instrumented.NewCursor(data).From(symbol.Value - section.Addr + uint64(file.WordSize()))
	c.BigEndian = file.FileHeader.Data == elf.ELFDATA2MSB
	name, _, _ = strings.Cut(name, ".lto_priv.")
	if id, hash := uint32(c.Number(4)), readChecksums(c); c.Failure() == nil {
		names.Add(id, hash, name, source)
	}
}

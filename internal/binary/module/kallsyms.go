package module

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/lazy"
	"github.com/proflens/proflens/internal/binary/symtab"
)

// kallsyms is the kernel's list of its own symbols. They have no sizes, but the
// list is complete, so each ends where the next begins.
type kallsyms struct {
	path string
	// owned holds the symbols of each module, and under "" those of the kernel.
	// One that marks only a boundary has no name.
	owned map[string][]symtab.Symbol
	// marks holds the addresses by which recordings anchor the kernel.
	marks   map[string]uint64
	modules lazy.Map[string, *Module]
}

// readKallsyms gives an empty list for a file that is missing or shows no addresses.
func (f *Finder) readKallsyms(path string) *kallsyms {
	return f.kallsyms.Get(path, func() *kallsyms {
		text, _ := readRegular(path)
		list := parseKallsyms(text)
		list.path = path
		return list
	})
}

func parseKallsyms(text string) *kallsyms {
	list := &kallsyms{owned: map[string][]symtab.Symbol{}, marks: map[string]uint64{}}
	for line := range strings.Lines(text) {
		address, rest, ok := cutHex(line)
		if !ok || address == 0 || len(rest) < 3 {
			continue
		}
		name, owner, _ := strings.Cut(strings.TrimSpace(rest[1:]), "\t")
		if name == "_text" || name == "_stext" {
			list.marks[name] = address
		}
		if !strings.ContainsRune("tTwW", rune(rest[0])) || isBoundary(name) {
			name = ""
		}
		owner = strings.Trim(owner, "[]")
		list.owned[owner] = append(list.owned[owner], symtab.Symbol{Name: name, Start: address, Local: rest[0] == 't'})
	}
	return list
}

func isBoundary(name string) bool {
	switch name {
	case "_text", "_stext", "_etext", "_sinittext", "_einittext":
		return true
	}
	return strings.HasSuffix(name, "_text_start") || strings.HasSuffix(name, "_text_end")
}

// module returns one owner's functions. The last of them stops at end.
func (k *kallsyms) module(owner string, end uint64) *Module {
	return k.modules.Get(owner, func() *Module {
		symbols := k.owned[owner]
		slices.SortStableFunc(symbols, func(a, b symtab.Symbol) int { return cmp.Compare(a.Start, b.Start) })
		for i := len(symbols) - 1; i >= 0; i-- {
			if i+1 < len(symbols) && symbols[i+1].Start > symbols[i].Start {
				end = symbols[i+1].Start
			}
			if symbols[i].Name != "" && end > symbols[i].Start {
				symbols[i].Size = end - symbols[i].Start
			}
		}
		return listModule(k.path, symbols)
	})
}

package module

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/lazy"
	"github.com/proflens/proflens/internal/binary/symtab"
	"github.com/proflens/proflens/internal/perf/proc"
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
		s, ok := proc.ParseKernelSymbol(line)
		if !ok || s.Address == 0 {
			continue
		}
		if slices.Contains(proc.TextStart, s.Name) {
			list.marks[s.Name] = s.Address
		}
		if !strings.ContainsRune("tTwW", rune(s.Type)) || isBoundary(s.Name) {
			s.Name = ""
		}
		list.owned[s.Module] = append(list.owned[s.Module], symtab.Symbol{Name: s.Name, Start: s.Address, Local: s.Type == 't'})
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

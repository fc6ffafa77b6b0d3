package symbolize

import (
	"cmp"
	"debug/elf"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/symtab"
	"github.com/proflens/proflens/profile"
)

// A Binary answers for the link-time addresses of one ELF file, which are those
// that nm and objdump print. It is safe for concurrent use.
type Binary struct {
	finder   *module.Finder
	module   *module.Module
	exported func() *symtab.Table
}

// Open returns the binary at a path. Its debug file is found on first use.
func (s *Symbolizer) Open(path string) (*Binary, error) {
	m, err := s.finder().Open(path)
	if err != nil {
		return nil, err
	}
	return &Binary{s.finder(), m, sync.OnceValue(func() *symtab.Table { return exportedFunctions(m.File) })}, nil
}

// Lookup returns a location for each address, with its frames. It is much
// faster for many addresses at once than for each in turn. It fails only if the
// file is cut short while it is open.
func (b *Binary) Lookup(addresses ...uint64) ([]profile.Location, error) {
	// In order of address, the workers seldom wait for the same unit.
	sites := make([]site, len(addresses))
	for i, address := range addresses {
		sites[i] = site{address, int32(i)}
	}
	sites = sortSites(sites)
	locations := make([]profile.Location, len(addresses))
	err := b.readAhead(sites)
	if err == nil {
		err = elffile.InParallel(len(sites), func(i int) { locations[sites[i].location] = b.at(sites[i].address) })
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.module.Path, err)
	}
	return locations, nil
}

// readAhead reads debug information on one processor while another indexes the symbols, for which all would wait.
func (b *Binary) readAhead(sites []site) error {
	const stride = 16
	if len(sites) < stride {
		return nil
	}
	var indexed atomic.Bool
	return elffile.InParallel(2, func(job int) {
		if job == 0 {
			b.module.Symbol(sites[len(sites)/2].address)
			indexed.Store(true)
		}
		for i := 0; i < len(sites) && !indexed.Load(); i += stride {
			b.module.Frames(sites[i].address, nil)
		}
	})
}

func (b *Binary) at(address uint64) profile.Location {
	l := profile.Location{LinkAddress: address, Confidence: profile.Exact}
	l.Symbol, l.Reason = b.module.Symbol(address)
	l.Frames = b.frames(address, l.Symbol)
	switch {
	case l.Symbol == nil && len(b.module.File.Sections) > 0 && b.module.File.CodeSection(address) == nil:
		withdraw(&l, "the addresses lie outside the code; give them as linked, not as they were in a process")
	case l.Symbol == nil && (len(l.Frames) == 0 || l.Frames[0].Function == ""):
		l.Confidence, l.Reason = profile.Unknown, whyUnnamed(b.module)
	case l.Reason != "":
		l.Confidence = profile.Inferred
	}
	return l
}

// frames names the last frame after a symbol, since GCC's DWARF has only a bare
// name for a C++ function with internal linkage. Among a function's names it
// chooses as llvm-symbolizer does, so that the two outputs can be compared.
func (b *Binary) frames(address uint64, symbol *profile.Symbol) []profile.Frame {
	frames := framesAt(b.module, address, symbol)
	if symbol == nil {
		return frames
	}
	name := &frames[len(frames)-1].Function
	switch data := b.module.DWARF(); {
	case len(symbol.Aliases) == 0 && b.exported() == nil:
		*name = symbol.Name
	case len(symbol.Aliases) > 0 && data != nil && data.Folded(address):
		// The lines are those of the function that the DWARF names.
	default:
		if f, ok := cmp.Or(b.exported(), b.module.Table()).Lookup(address); ok && f.Start == symbol.Start {
			*name = strings.Clone(cmp.Or(f.Last, f.Name))
		} else if strings.HasPrefix(symbol.Name, "_Z") && !strings.HasPrefix(*name, "_Z") {
			*name = symbol.Name
		}
	}
	return frames
}

// exportedFunctions returns the table of a stripped file, or else nil.
func exportedFunctions(file *elffile.File) *symtab.Table {
	if file.Has(".symtab") {
		return nil
	}
	return symtab.New(nil, []symtab.Input{{File: file, Kind: elf.SHT_DYNSYM}}, nil)
}

// Diagnostics lists the damage and the unfit debug files that lookups have met so far.
func (b *Binary) Diagnostics() diagnostic.List {
	return append(b.module.Diagnostics(), b.finder.Diagnostics()...)
}

// Warnings returns the messages of [Binary.Diagnostics].
func (b *Binary) Warnings() []string { return b.Diagnostics().Messages() }

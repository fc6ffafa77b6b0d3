package execution

import (
	"fmt"
	"slices"

	"github.com/proflens/proflens/internal/binary/pseudoprobe"
	"github.com/proflens/proflens/internal/binary/x86"
)

// HasProbes reports whether any of the binary was built with pseudo-probes.
func (b *Binary) HasProbes() bool { return b.HasSection(pseudoprobe.Section) }

// ProbeDescriptors returns the functions that were given probes, by GUID.
func (b *Binary) ProbeDescriptors() (map[uint64]pseudoprobe.Descriptor, error) {
	data, err := b.SectionData(pseudoprobe.DescriptorSection)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, fmt.Errorf("its pseudo-probes lack the section %s; give the binary as it was linked", pseudoprobe.DescriptorSection)
	}
	return pseudoprobe.ReadDescriptors(data)
}

// A Probe is a pseudo-probe with the index of its instruction.
type Probe struct {
	pseudoprobe.Probe
	At int
}

// Probes finds the pseudo-probes of functions.
type Probes struct {
	binary *Binary
	table  *pseudoprobe.Table
	found  map[*Function][]Probe
	// starts has the addresses of the functions of each name, once namesakes were met.
	starts map[string][]uint64
	// Ambiguous marks the functions that have no probes because unlike ones share their name.
	// The linker keeps the checksum of only one of those.
	Ambiguous map[*Function]bool
}

// Probes indexes the binary's.
func (b *Binary) Probes() (*Probes, error) {
	data, err := b.SectionData(pseudoprobe.Section)
	if err != nil {
		return nil, err
	}
	table, err := pseudoprobe.Read(data)
	return &Probes{binary: b, table: table, found: map[*Function][]Probe{}, Ambiguous: map[*Function]bool{}}, err
}

// Of returns a function's probes, in the order of its instructions.
func (p *Probes) Of(f *Function) []Probe {
	probes, known := p.found[f]
	if known {
		return probes
	}
	for _, name := range append([]string{f.Name}, f.Aliases...) {
		if probes = p.named(f, name); len(probes) > 0 {
			break
		}
	}
	p.found[f] = byInstruction(probes, len(f.Code))
	return p.found[f]
}

// byInstruction sorts stably, by counting, since an interpreter's loop has tens of thousands of probes.
func byInstruction(probes []Probe, instructions int) []Probe {
	next, sorted := make([]int, instructions+1), make([]Probe, len(probes))
	for _, probe := range probes {
		next[probe.At+1]++
	}
	for at := range instructions {
		next[at+1] += next[at]
	}
	for _, probe := range probes {
		sorted[next[probe.At]] = probe
		next[probe.At]++
	}
	return sorted
}

func (p *Probes) named(f *Function, name string) (probes []Probe) {
	byRoot, roots := map[uint64][][]pseudoprobe.Probe{}, []uint64{}
	for _, tree := range p.table.Of(name, f.Start, f.Size) {
		root := tree[0].Root().GUID
		if byRoot[root] == nil {
			roots = append(roots, root)
		}
		byRoot[root] = append(byRoot[root], tree)
	}
	for _, root := range roots {
		if chosen := p.choose(f, name, byRoot[root]); probes == nil {
			probes = chosen
		} else {
			probes = append(probes, chosen...)
		}
	}
	return probes
}

// choose tells a function's own probes from those of static functions of its name, and of weak
// ones that the linker dropped: they fit its instructions best. Among equals, the order of linking decides.
func (p *Probes) choose(f *Function, name string, trees [][]pseudoprobe.Probe) []Probe {
	if len(trees) > 1 && len(p.startsOf(name)) > 1 {
		if slices.ContainsFunc(trees, func(tree []pseudoprobe.Probe) bool { return lastOwn(tree) != lastOwn(trees[0]) }) {
			p.Ambiguous[f] = true
			return nil
		}
		if own := slices.Index(p.startsOf(name), f.Start); own > 0 && own < len(trees) {
			trees[0], trees[own] = trees[own], trees[0]
		}
	}
	var best []Probe
	var fewest int
	for i, tree := range trees {
		if probes, misfits := f.place(tree); i == 0 || misfits < fewest {
			best, fewest = probes, misfits
		}
	}
	// A few are off where an empty block ends the function. Those of another function are mostly off.
	if fewest > len(best) {
		return nil
	}
	return best
}

// lastOwn is the highest index of the probes that were not inlined. Copies of one source agree in it.
func lastOwn(tree []pseudoprobe.Probe) (index uint32) {
	for _, probe := range tree {
		if probe.Caller == nil {
			index = max(index, probe.Index)
		}
	}
	return index
}

func (p *Probes) startsOf(name string) []uint64 {
	if p.starts == nil {
		p.starts = map[string][]uint64{}
		for _, symbol := range p.binary.Table().Functions() {
			p.starts[symbol.Name] = append(p.starts[symbol.Name], symbol.Start)
		}
	}
	return p.starts[name]
}

func (f *Function) place(tree []pseudoprobe.Probe) (probes []Probe, misfits int) {
	probes = make([]Probe, 0, len(tree))
	for _, probe := range tree {
		at, found := f.Find(probe.Address)
		if found {
			probes = append(probes, Probe{probe, at})
		}
		if !found && probe.Address != f.Start+f.Size || found && probe.Call && f.Code[at].Branch == x86.NotBranch {
			misfits++
		}
	}
	return probes, misfits
}

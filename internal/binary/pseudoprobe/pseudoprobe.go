// Package pseudoprobe reads the sections of clang -fpseudo-probe-for-profiling, which say where
// each block and call of the source ended up. Start with [Read].
package pseudoprobe

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/proflens/proflens/internal/binary/leb"
	"github.com/proflens/proflens/internal/binary/symname"
)

// The names of the sections.
const (
	Section           = ".pseudo_probe"
	DescriptorSection = ".pseudo_probe_desc"
)

// A Descriptor names a function of the source, and sums up its control flow.
type Descriptor struct {
	Name     string
	Checksum uint64
}

// A Body is a function, or a copy of one that was inlined at the probe Site of its Caller.
type Body struct {
	GUID   uint64
	Caller *Body
	Site   uint32
}

// A Probe marks a block or a call.
type Probe struct {
	*Body
	Address              uint64
	Index, Discriminator uint32
	Call                 bool
}

// Entry is the index of a function's first block.
const Entry = 1

// ReadDescriptors returns them by GUID.
func ReadDescriptors(section []byte) (map[uint64]Descriptor, error) {
	r, descriptors := leb.Reader{Data: section}, map[uint64]Descriptor{}
	for r.More() {
		guid, checksum, name := r.Fixed(8), r.Fixed(8), r.Bytes(r.Unsigned())
		if _, known := descriptors[guid]; !known {
			descriptors[guid] = Descriptor{string(name), checksum}
		}
	}
	if r.Err != nil {
		return nil, fmt.Errorf("the section %s: %w", DescriptorSection, r.Err)
	}
	return descriptors, nil
}

// A Table finds the probes of a function. It decodes them only then, since few of a large program's functions run.
type Table struct {
	// records holds the encoded trees by the GUID of the symbol that their addresses start from.
	records map[uint64][]record
	// absolute holds, by address, the probes of LLVM before 16 and of BOLT, which name no symbol.
	absolute []Probe
}

// A record is an encoded tree, with its number of probes.
type record struct {
	data   []byte
	probes int
}

// Read indexes the section, which must outlive the table.
func Read(section []byte) (*Table, error) {
	t, d := &Table{records: map[uint64][]record{}}, decoder{Reader: leb.Reader{Data: section}}
	for d.More() {
		data, before := d.Data, d.seen
		d.body(nil, 0, 0)
		if !d.absolute {
			t.records[d.symbol] = append(t.records[d.symbol], record{data, d.seen - before})
		}
	}
	if d.Err != nil {
		return nil, fmt.Errorf("the section %s: %w", Section, d.Err)
	}
	if d.absolute {
		d = decoder{Reader: leb.Reader{Data: section}, keep: true}
		for d.More() {
			kept := len(d.probes)
			if d.body(nil, 0, 0); !d.absolute {
				d.probes = d.probes[:kept]
			}
		}
		slices.SortStableFunc(d.probes, func(a, b Probe) int { return cmp.Compare(a.Address, b.Address) })
		t.absolute = d.probes
	}
	return t, nil
}

// Of returns the probes of a symbol, as a list for each tree of inlined calls. The sections know a
// symbol only by its name, so there is also a list for each namesake, in the order of linking.
func (t *Table) Of(symbol string, start, size uint64) (trees [][]Probe) {
	for _, record := range t.records[symname.GUID(symbol)] {
		d := decoder{Reader: leb.Reader{Data: record.data}, keep: true, address: start, probes: make([]Probe, 0, record.probes)}
		if d.body(nil, 0, 0); len(d.probes) > 0 {
			trees = append(trees, d.probes)
		}
	}
	from := func(address uint64) int {
		return sort.Search(len(t.absolute), func(i int) bool { return t.absolute[i].Address >= address })
	}
	if first, end := from(start), from(start+size); first < end {
		trees = append(trees, t.absolute[first:end])
	}
	return trees
}

// Root returns the function that a body was inlined into, or itself.
func (b *Body) Root() *Body {
	for b.Caller != nil {
		b = b.Caller
	}
	return b
}

// The byte after a probe's index.
const (
	kindMask         = 0x0f // 0 is a block, and the others are calls
	isSentinel       = 0x20 // it holds the GUID of the symbol, where that is not the function's
	hasDiscriminator = 0x40
	isDelta          = 0x80
)

// maxDepth limits how deeply inlined calls nest.
const maxDepth = 1000

type decoder struct {
	leb.Reader
	symbol, address uint64
	absolute, keep  bool
	seen            int
	probes          []Probe
}

func (d *decoder) body(caller *Body, site uint32, depth int) {
	guid, probes, inlined := d.Fixed(8), d.Count(), d.Count()
	if depth == 0 {
		d.symbol = guid
	} else if depth > maxDepth {
		d.Fail()
	}
	var body *Body
	if d.keep {
		body = &Body{guid, caller, site}
	}
	for ; probes > 0 && d.Err == nil; probes-- {
		d.probe(body)
	}
	for ; inlined > 0 && d.Err == nil; inlined-- {
		d.body(body, uint32(d.Unsigned()), depth+1)
	}
}

func (d *decoder) probe(body *Body) {
	p := Probe{Body: body, Index: uint32(d.Unsigned())}
	flags := d.Byte()
	d.seen++
	switch {
	case flags&isDelta != 0:
		d.address += uint64(d.Signed())
	case flags&isSentinel != 0:
		d.symbol = d.Fixed(8)
	default:
		d.address, d.absolute = d.Fixed(8), true
	}
	if flags&hasDiscriminator != 0 {
		p.Discriminator = uint32(d.Unsigned())
	}
	if d.keep && flags&isSentinel == 0 {
		p.Address, p.Call = d.address, flags&kindMask != 0
		d.probes = append(d.probes, p)
	}
}

package dwarf

import (
	"github.com/proflens/proflens/internal/warn"
)

// full returns the unit that holds the entries: for a skeleton its split unit,
// if that can be found. A skeleton may describe inlined calls by itself.
func (u *unit) full() *unit {
	if !u.root.values[atDWOName].present() {
		return u
	}
	return u.split.Get(func() *unit {
		d, name := u.file.data, u.rootText(atDWOName)
		if share, found := d.pack().find(u.dwoID); found {
			if split := u.splitUnitIn(share); split != nil {
				return split
			}
		}
		if d.source.Split != nil {
			for candidate := range d.source.Split(u.rootText(atCompDir), name) {
				if split := u.splitUnitIn(d.load(candidate, ".dwo")); split != nil {
					return split
				}
			}
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.unopened[name] = true
		return u
	})
}

func (u *unit) splitUnitIn(s sections) *unit {
	f := u.file.data.newFile(s)
	f.skeleton = u
	for _, offset := range f.unitOffsets() {
		if !f.data.spend(1) {
			break
		}
		if split := f.unitAt(offset); split != nil && split.isCompileUnit() && split.dwoID == u.dwoID {
			return split
		}
	}
	return nil
}

// A pack is a .dwp file, whose index says which part of each section belongs to a unit.
type pack struct {
	sections
	// rows maps a unit's ID to its number, from 0.
	rows map[uint64]uint64
	// kinds holds the DW_SECT_* of each column.
	kinds []uint64
	// offsets and sizes stand at the start of their tables.
	offsets, sizes cursor
}

// The columns of a package's index that matter here.
const (
	columnInfo       = 1
	columnAbbrev     = 3
	columnStrOffsets = 6
	// columnRnglists holds macros in GNU's version, whose units never ask for it.
	columnRnglists = 8
	maxColumns     = 16
)

func (d *Data) openPack() *pack {
	if d.source.Package == nil {
		return nil
	}
	source := d.source.Package()
	if source == nil {
		return nil
	}
	const versionSize = 4
	c := d.cursor(source(".debug_cu_index"), versionSize)
	columns, units, slots := c.uint(4), c.uint(4), c.uint(4)
	if c.failed || columns > maxColumns || 12*slots+4*columns*(1+2*units) > c.left() {
		d.faults.Add(warn.DamagedPackage.New())
		return nil
	}
	p := &pack{sections: d.load(source, ".dwo"), rows: map[uint64]uint64{}}
	ids := c
	c.skip(8 * slots)
	for range slots {
		if id, row := ids.uint(8), c.uint(4); row >= 1 && row <= units {
			p.rows[id] = row - 1
		}
	}
	for range columns {
		p.kinds = append(p.kinds, c.uint(4))
	}
	p.offsets = c
	c.skip(4 * columns * units)
	p.sizes = c
	return p
}

// find returns a unit's share of the sections.
func (p *pack) find(id uint64) (sections, bool) {
	if p == nil {
		return sections{}, false
	}
	row, found := p.rows[id]
	if !found {
		return sections{}, false
	}
	share, offsets, sizes := p.sections, p.offsets, p.sizes
	offsets.skip(4 * row * uint64(len(p.kinds)))
	sizes.skip(4 * row * uint64(len(p.kinds)))
	for _, kind := range p.kinds {
		switch offset, size := offsets.uint(4), sizes.uint(4); kind {
		case columnInfo:
			share.info = p.info.part(offset, size)
		case columnAbbrev:
			share.abbrev = p.abbrev.part(offset, size)
		case columnStrOffsets:
			share.strOffsets = p.strOffsets.part(offset, size)
		case columnRnglists:
			share.rnglists = p.rnglists.part(offset, size)
		}
	}
	return share, true
}

func (s section) part(offset, size uint64) section {
	return func() []byte {
		if whole := s(); offset+size <= uint64(len(whole)) {
			return whole[offset : offset+size]
		}
		return nil
	}
}

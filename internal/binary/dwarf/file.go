package dwarf

import (
	"sort"
	"sync"

	"github.com/proflens/proflens/internal/binary/lazy"
	"github.com/proflens/proflens/internal/warn"
)

// A section is fetched on first use.
type section func() []byte

type sections struct {
	info, abbrev, line, str, lineStr, strOffsets, addr, ranges, rnglists, aranges section
}

// load prepares to fetch the sections whose names end in suffix.
func (d *Data) load(source Sections, suffix string) sections {
	named := func(name string) section {
		return sync.OnceValue(func() []byte {
			content := source(".debug_" + name + suffix)
			d.allowance.Add(rereads * int64(len(content)))
			return content
		})
	}
	return sections{
		info: named("info"), abbrev: named("abbrev"), line: named("line"),
		str: named("str"), lineStr: named("line_str"), strOffsets: named("str_offsets"),
		addr: named("addr"), ranges: named("ranges"), rnglists: named("rnglists"), aranges: named("aranges"),
	}
}

// A file is a set of sections whose offsets refer to each other: the binary's,
// a dwz file's, a .dwo's, or one unit's share of a .dwp.
type file struct {
	sections
	data *Data
	// skeleton is the unit for which a file of split DWARF was opened.
	skeleton *unit

	offsets      lazy.Value[[]int]
	units        lazy.Map[int, *unit]
	abbrevTables lazy.Map[abbrevKey, *abbrevTable]
	lineTables   lazy.Map[lineKey, *lineTable]
}

func (d *Data) newFile(s sections) *file { return &file{sections: s, data: d} }

// unitOffsets touches a page for each unit, so lookups avoid it where they can.
func (f *file) unitOffsets() []int {
	return f.offsets.Get(func() (offsets []int) {
		for c := f.data.cursor(f.info(), 0); c.more(); {
			start := c.pos
			if body, _ := c.contribution(); c.failed {
				f.data.faults.Add(warn.UnitCutShort.New(start))
			} else if body.more() {
				offsets = append(offsets, start)
			}
		}
		return offsets
	})
}

// unitAt returns the unit that starts at offset, or nil if it is damaged.
func (f *file) unitAt(offset int) *unit {
	return f.units.Get(offset, func() *unit {
		u, err := f.readUnit(offset)
		if err != nil {
			f.data.faults.Add(warn.UnreadableUnit.New(offset, err))
		}
		return u
	})
}

// unitHolding returns the unit that an offset lies in, or nil.
func (f *file) unitHolding(offset uint64) *unit {
	if f == nil {
		return nil
	}
	offsets := f.unitOffsets()
	after := sort.Search(len(offsets), func(i int) bool { return uint64(offsets[i]) > offset })
	if after == 0 {
		return nil
	}
	return f.unitAt(offsets[after-1])
}

// openAlt follows the link to the entries and strings that dwz moved out.
func (d *Data) openAlt() *file {
	var name, buildID []byte
	if link := d.cursor(d.source.Sections(".gnu_debugaltlink"), 0); link.more() {
		name = link.text()
		buildID = link.data[link.pos:]
	} else {
		const versionAndFlag = 3
		link = d.cursor(d.source.Sections(".debug_sup"), versionAndFlag)
		name = link.text()
	}
	if d.source.Alt != nil && len(name) > 0 {
		if source := d.source.Alt(string(name), buildID); source != nil {
			return d.newFile(d.load(source, ""))
		}
	}
	d.faults.Add(warn.MissingAltDWARF.New(name))
	return nil
}

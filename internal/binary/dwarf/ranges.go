package dwarf

import (
	"github.com/proflens/proflens/internal/binary/span"
	"github.com/proflens/proflens/internal/warn"
)

// The kinds of entry in .debug_rnglists: DW_RLE_*.
const (
	rangeBaseAddressx = 1 + iota
	rangeStartxEndx
	rangeStartxLength
	rangeOffsetPair
	rangeBaseAddress
	rangeStartEnd
	rangeStartLength
)

// appendRanges appends the live code of an entry.
func (u *unit) appendRanges(ranges []Range, e *entry) []Range {
	list := e.values[atRanges]
	switch {
	case !list.present():
		low, found := u.address(e.values[atLowPC])
		if !found {
			return ranges
		}
		high, absolute := u.address(e.values[atHighPC])
		if !absolute {
			high = low + e.values[atHighPC].number
		}
		return u.file.data.appendLive(ranges, low, high)
	case !u.file.data.spend(0):
		return ranges
	case u.version >= 5:
		return u.appendRnglist(ranges, list)
	default:
		return u.appendPairs(ranges, list.number)
	}
}

// appendLive drops a range that starts at a tombstone too, since its end wraps around.
func (d *Data) appendLive(ranges []Range, start, end uint64) []Range {
	if start < end && d.live(start) {
		return append(ranges, Range{Start: start, End: end})
	}
	return ranges
}

// appendRelative adds a pair of offsets to a base. A base of 0 makes them addresses.
func (d *Data) appendRelative(ranges []Range, base, start, end uint64) []Range {
	if base != 0 && !d.live(base) {
		return ranges
	}
	return d.appendLive(ranges, base+start, base+end)
}

func (u *unit) baseAddress() uint64 {
	linked := u.linked()
	base, _ := linked.address(linked.root.values[atLowPC])
	return base
}

// appendPairs reads a list in .debug_ranges.
func (u *unit) appendPairs(ranges []Range, offset uint64) []Range {
	data, linked := u.file.data, u.linked()
	if linked != u {
		offset += linked.root.values[atGNURangesBase].number
	}
	c := data.cursor(linked.file.ranges(), offset)
	first, base := c.pos, u.baseAddress()
	for {
		switch start, end := c.uint(u.addressSize), c.uint(u.addressSize); {
		case c.failed || start == 0 && end == 0:
			u.finishList(&c, first)
			return ranges
		case start == allOnes(u.addressSize):
			base = end
		default:
			ranges = data.appendRelative(ranges, base, start, end)
		}
	}
}

// appendRnglist reads a list in .debug_rnglists.
func (u *unit) appendRnglist(ranges []Range, list value) []Range {
	data, table, offset := u.file.data, u.file.rnglists(), list.number
	if list.form == formRnglistx {
		base := u.tableBase(atRnglistsBase, 8)
		offset = uint64(len(table))
		if relative, found := u.element(table, base, list.number, u.offsetSize); found {
			offset = base + relative
		}
	}
	c := data.cursor(table, offset)
	first, base := c.pos, u.baseAddress()
	rebase := func(address uint64) {
		base = address
		if !data.live(base) {
			base = tombstone
		}
	}
	for kind := c.byte(); kind != 0; kind = c.byte() {
		switch kind {
		case rangeBaseAddressx:
			rebase(u.indexedAddress(c.uleb()))
		case rangeBaseAddress:
			rebase(c.uint(u.addressSize))
		case rangeOffsetPair:
			ranges = data.appendRelative(ranges, base, c.uleb(), c.uleb())
		case rangeStartxEndx:
			ranges = data.appendLive(ranges, u.indexedAddress(c.uleb()), u.indexedAddress(c.uleb()))
		case rangeStartEnd:
			ranges = data.appendLive(ranges, c.uint(u.addressSize), c.uint(u.addressSize))
		case rangeStartxLength:
			start := u.indexedAddress(c.uleb())
			ranges = data.appendLive(ranges, start, start+c.uleb())
		case rangeStartLength:
			start := c.uint(u.addressSize)
			ranges = data.appendLive(ranges, start, start+c.uleb())
		default:
			c.fail()
		}
	}
	u.finishList(&c, first)
	return ranges
}

func (u *unit) finishList(c *cursor, first int) {
	if u.file.data.spend(c.pos-first) && c.failed {
		u.file.data.faults.Add(warn.DamagedRanges.New(u))
	}
}

// readAranges indexes the units' offsets by .debug_aranges. That is only a
// short cut, so damage to it needs no warning.
func (d *Data) readAranges() (units span.Index[int]) {
	var ranges []Range
	for all := d.cursor(d.main.aranges(), 0); all.more(); {
		start := all.pos
		c, offsetSize := all.contribution()
		version, offset := c.uint(2), c.uint(offsetSize)
		addressSize, segmentSize := int(c.byte()), c.byte()
		if version != 2 || addressSize != 4 && addressSize != 8 || segmentSize != 0 || offset >= uint64(len(d.main.info())) {
			continue
		}
		c.skip(uint64((start - c.pos) & (2*addressSize - 1)))
		// A pair of zeros may be discarded code, and not the end of the set.
		for ranges = ranges[:0]; c.more(); {
			address := c.uint(addressSize)
			ranges = d.appendLive(ranges, address, address+c.uint(addressSize))
		}
		for _, r := range ranges {
			units.Add(r, int(offset))
		}
	}
	units.Sort()
	return units
}

// readUnitRanges indexes the units' offsets by their first entries.
func (d *Data) readUnitRanges() (units span.Index[int]) {
	for _, offset := range d.main.unitOffsets() {
		u := d.main.unitAt(offset)
		if u == nil || !u.isCompileUnit() {
			continue
		}
		for _, r := range u.appendRanges(nil, &u.root) {
			units.Add(r, offset)
		}
		// Strict DWARF 2 cannot say that a unit's code is in several pieces.
		if u.version == 2 && !u.root.values[atHighPC].present() && !u.root.values[atRanges].present() {
			for _, sequence := range u.lineTable().program().index {
				units.Add(sequence.Range, offset)
			}
		}
	}
	units.Sort()
	return units
}

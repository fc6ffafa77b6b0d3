package dwarf

import (
	"errors"
	"fmt"

	"github.com/proflens/proflens/internal/binary/lazy"
)

// The DW_UT_* values whose headers hold more than a compile unit's.
const (
	unitType         = 2
	unitSkeleton     = 4
	unitSplitCompile = 5
	unitSplitType    = 6
)

// A unit is a compilation unit, of which only the first entry has been read.
type unit struct {
	encoding
	file *file
	// info is .debug_info up to the unit's end. The header starts at offset,
	// and the entries at first.
	info          []byte
	offset, first int
	abbrevs       *abbrevTable
	root          entry
	dwoID         uint64

	split      lazy.Value[*unit]
	lines      lazy.Value[*lineTable]
	functions  lazy.Value[*functionTable]
	firstLines lazy.Value[map[origin]int]
}

func (f *file) readUnit(offset int) (*unit, error) {
	whole := f.data.cursor(f.info(), uint64(offset))
	c, offsetSize := whole.contribution()
	u := &unit{file: f, info: c.data, offset: offset}
	u.offsetSize, u.version = offsetSize, int(c.uint(2))
	var abbrevOffset uint64
	if u.version < 5 {
		abbrevOffset = c.uint(offsetSize)
		u.addressSize = int(c.byte())
	} else {
		kind := c.byte()
		u.addressSize = int(c.byte())
		abbrevOffset = c.uint(offsetSize)
		switch kind {
		case unitSkeleton, unitSplitCompile:
			u.dwoID = c.uint(8)
		case unitType, unitSplitType:
			c.skip(8 + uint64(offsetSize))
		}
	}
	switch {
	case c.failed:
		return nil, errors.New("is cut short")
	case u.version < 2 || u.version > 5:
		return nil, fmt.Errorf("has version %d, and only DWARF 2 to 5 can be read", u.version)
	case u.addressSize < 1 || u.addressSize > 8:
		return nil, fmt.Errorf("claims addresses of %d bytes", u.addressSize)
	}
	u.first = c.pos
	u.abbrevs = f.abbrevTable(abbrevKey{abbrevOffset, u.encoding})
	if !u.entryAt(uint64(u.first), &u.root) {
		return nil, errors.New("is damaged")
	}
	if id := u.root.values[atDWOID]; id.present() {
		u.dwoID = id.number
	}
	return u, nil
}

// linked returns the unit in the binary itself, which holds the addresses and
// the line table of a split one.
func (u *unit) linked() *unit {
	if u.file.skeleton != nil {
		return u.file.skeleton
	}
	return u
}

func (u *unit) isCompileUnit() bool {
	return u.root.tag == tagCompileUnit || u.root.tag == tagSkeletonUnit
}

func (u *unit) rootText(a attribute) string { return u.file.data.intern(u.text(u.root.values[a])) }

// String names the unit in a warning.
func (u *unit) String() string {
	for _, a := range []attribute{atName, atDWOName} {
		if name := u.rootText(a); name != "" {
			return fmt.Sprintf("%.200q", name)
		}
	}
	return fmt.Sprintf("the unit at .debug_info+%#x", u.offset)
}

// isC reports whether the language is one whose types hold no functions.
func (u *unit) isC() bool {
	const c89, c, c99, c11, c17 = 0x01, 0x02, 0x0c, 0x1d, 0x2c
	switch u.root.values[atLanguage].number {
	case c89, c, c99, c11, c17:
		return true
	}
	return false
}

// hasQualifiedNames reports whether a function's name is unique without its file.
func (u *unit) hasQualifiedNames() bool {
	const golang, rust = 0x16, 0x1c
	language := u.root.values[atLanguage].number
	return language == golang || language == rust
}

// element reads the i-th integer of a table that starts at base.
func (u *unit) element(table []byte, base, i uint64, size int) (uint64, bool) {
	c := u.file.data.cursor(table, base)
	c.skip(min(i, c.left()) * uint64(size))
	n := c.uint(size)
	return n, !c.failed
}

// tableBase is where a table's elements start. A split unit has no attribute
// for it: they follow the length and the other bytes of the header.
func (u *unit) tableBase(a attribute, otherBytes uint64) uint64 {
	switch base := u.root.values[a]; {
	case base.present() || u.version < 5:
		return base.number
	case u.offsetSize == 8:
		return 12 + otherBytes
	default:
		return 4 + otherBytes
	}
}

// text resolves a string attribute, or returns nil.
func (u *unit) text(v value) []byte {
	var table []byte
	switch v.form {
	case formString:
		table = u.info
	case formStrp:
		table = u.file.str()
	case formLineStrp:
		table = u.file.lineStr()
	case formGNUStrpAlt, formStrpSup:
		if alt := u.file.data.alt(); alt != nil {
			table = alt.str()
		}
	case formStrx, formStrx1, formStrx2, formStrx3, formStrx4, formGNUStrIndex:
		var found bool
		v.number, found = u.element(u.file.strOffsets(), u.tableBase(atStrOffsetsBase, 4), v.number, u.offsetSize)
		if found {
			table = u.file.str()
		}
	}
	c := u.file.data.cursor(table, v.number)
	return c.text()
}

// address resolves an attribute, if it is of the address class.
func (u *unit) address(v value) (address uint64, isAddress bool) {
	switch v.form {
	case formAddr:
		return v.number, true
	case formAddrx, formAddrx1, formAddrx2, formAddrx3, formAddrx4, formGNUAddrIndex:
		return u.indexedAddress(v.number), true
	case formAddrxOffset:
		if base := u.indexedAddress(v.number); u.file.data.live(base) {
			return base + uint64(v.addend), true
		}
		return tombstone, true
	}
	return 0, false
}

// tombstone is an address at which no range can start.
const tombstone = ^uint64(0)

func (u *unit) indexedAddress(i uint64) uint64 {
	linked := u.linked()
	if address, found := u.element(linked.file.addr(), linked.root.values[atAddrBase].number, i, u.addressSize); found {
		return address
	}
	return tombstone
}

// follow resolves a reference to a unit, which may be nil, and an offset in its section.
func (u *unit) follow(v value) (*unit, uint64) {
	switch v.form {
	case formRef1, formRef2, formRef4, formRef8, formRefUdata:
		return u, uint64(u.offset) + v.number
	case formRefAddr:
		if v.number >= uint64(u.first) && v.number < uint64(len(u.info)) {
			return u, v.number
		}
		return u.file.unitHolding(v.number), v.number
	case formGNURefAlt, formRefSup4, formRefSup8:
		return u.file.data.alt().unitHolding(v.number), v.number
	}
	return nil, 0
}

package dwarf

// The DW_TAG_* values that matter here.
const (
	tagArrayType         = 0x01
	tagEnumerationType   = 0x04
	tagCompileUnit       = 0x11
	tagStructureType     = 0x13
	tagSubroutineType    = 0x15
	tagUnionType         = 0x17
	tagInlinedSubroutine = 0x1d
	tagSubprogram        = 0x2e
	tagCallSite          = 0x48
	tagSkeletonUnit      = 0x4a
	tagGNUCallSite       = 0x4109
)

// An attribute is the place in an [entry] of one of the DW_AT_* that matter here.
type attribute uint8

const (
	atOther attribute = iota
	atSibling
	atName
	atLinkageName
	atStmtList
	atLowPC
	atHighPC
	atRanges
	atLanguage
	atCompDir
	atAbstractOrigin
	atSpecification
	atDeclFile
	atDeclLine
	atExternal
	atCallColumn
	atCallFile
	atCallLine
	atDiscriminator
	atStrOffsetsBase
	atAddrBase
	atRnglistsBase
	atGNURangesBase
	atDWOName
	atDWOID
	atProducer
	atEntryPC
	atEntryView
	attributeCount
)

var standardAttributes = [...]attribute{
	0x01: atSibling, 0x03: atName, 0x10: atStmtList, 0x11: atLowPC, 0x12: atHighPC, 0x13: atLanguage,
	0x1b: atCompDir, 0x31: atAbstractOrigin, 0x3a: atDeclFile, 0x3b: atDeclLine, 0x3f: atExternal,
	0x47: atSpecification, 0x55: atRanges, 0x57: atCallColumn, 0x58: atCallFile, 0x59: atCallLine,
	0x6e: atLinkageName, 0x72: atStrOffsetsBase, 0x73: atAddrBase, 0x74: atRnglistsBase, 0x76: atDWOName,
	0x25: atProducer, 0x52: atEntryPC,
}

// attributeOf also knows the vendors' attributes that came before the standard's.
func attributeOf(code uint64) attribute {
	switch code {
	case 0x2007:
		return atLinkageName
	case 0x2130:
		return atDWOName
	case 0x2131:
		return atDWOID
	case 0x2132:
		return atGNURangesBase
	case 0x2133:
		return atAddrBase
	case 0x2136:
		return atDiscriminator
	case 0x2138:
		return atEntryView
	}
	if code < uint64(len(standardAttributes)) {
		return standardAttributes[code]
	}
	return atOther
}

// An abbrev is the layout that entries of one code share.
type abbrev struct {
	tag      uint16
	children bool
	// hasCode is set if the entries have addresses.
	hasCode bool
	// size is the bytes of all the fields, or variable.
	size int16
	// sibling is the position in fields of DW_AT_sibling, or -1.
	sibling int16
	fields  []field
}

type field struct {
	attribute attribute
	size      int8
	form      form
	// constant is the value of a formImplicitConst. Lines, columns and file
	// numbers, which are all that is wanted of them, fit.
	constant uint32
}

// maxFields is far above what compilers write. Without a limit, fields of no
// size would make a one-byte entry arbitrarily slow to read.
const maxFields = 255

// readAbbrev reads what follows a code, and appends the fields to pool.
func readAbbrev(c *cursor, e encoding, pool []field) (abbrev, []field) {
	a := abbrev{tag: uint16(c.uleb()), children: c.byte() != 0, sibling: -1}
	start := len(pool)
	for {
		name, f := c.uleb(), form(c.uleb())
		if len(pool)-start > maxFields {
			c.fail()
		}
		if name == 0 && f == 0 || c.failed {
			a.fields = pool[start:]
			return a, pool
		}
		next := field{attribute: attributeOf(name), size: int8(e.size(f)), form: f}
		switch f {
		case formImplicitConst:
			next.constant = uint32(c.sleb())
		case formFlagPresent:
			next.constant = 1
		}
		switch next.attribute {
		case atLowPC, atRanges:
			a.hasCode = true
		case atSibling:
			a.sibling = int16(len(pool) - start)
		}
		if a.size == variable || next.size == variable {
			a.size = variable
		} else {
			a.size += int16(next.size)
		}
		pool = append(pool, next)
	}
}

// An abbrevTable maps codes to layouts.
type abbrevTable struct {
	// dense holds the codes 1, 2, 3 and so on, which is how compilers number them.
	dense  []abbrev
	sparse map[uint64]*abbrev
}

func (t *abbrevTable) find(code uint64) *abbrev {
	if code-1 < uint64(len(t.dense)) {
		return &t.dense[code-1]
	}
	return t.sparse[code]
}

type abbrevKey struct {
	offset uint64
	encoding
}

// abbrevTable parses a table once, however many units share it.
func (f *file) abbrevTable(key abbrevKey) *abbrevTable {
	return f.abbrevTables.Get(key, func() *abbrevTable {
		table := &abbrevTable{sparse: map[uint64]*abbrev{}}
		c := f.data.cursor(f.abbrev(), key.offset)
		if !f.data.spend(0) {
			return table
		}
		start := c.pos
		var pool []field
		for code := c.uleb(); code != 0; code = c.uleb() {
			if cap(pool)-len(pool) < 24 {
				pool = make([]field, 0, 256) // growing would leave copies behind
			}
			var a abbrev
			a, pool = readAbbrev(&c, key.encoding, pool)
			if c.failed {
				break
			}
			if code == uint64(len(table.dense))+1 {
				table.dense = append(table.dense, a)
			} else {
				table.sparse[code] = new(a)
			}
		}
		f.data.spend(c.pos - start)
		return table
	})
}

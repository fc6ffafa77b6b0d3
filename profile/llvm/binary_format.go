package llvm

import "encoding/binary"

// A binary profile starts with two ULEB128 numbers: "SPROF42" with a byte for
// the form, and the version, which has not changed since LLVM 4.
const (
	magic     = 0x5350524f46343200
	magicSize = 9
	version   = 103

	compactForm = 0x02
	extForm     = 0x04
	plainForm   = 0xff
)

// The kinds of section in the extensible form.
const (
	summarySection  = 1
	nameSection     = 2
	symbolSection   = 3
	offsetSection   = 4
	metadataSection = 5
	contextSection  = 6
	functionSection = 32
)

// The flags of a section. The upper half depends on its kind.
const (
	compressedFlag = 1 << 0
	flatFlag       = 1 << 1

	partialFlag       = 1 << 32 // summary
	contextFlag       = 1 << 33
	flowSensitiveFlag = 1 << 34
	preInlinedFlag    = 1 << 36
	vtableFlag        = 1 << 37

	hashedFlag      = 1 << 32 // names
	fixedLengthFlag = 1 << 33
	uniqueFlag      = 1 << 34
	eytzingerFlag   = 1 << 35

	hashedSymbolsFlag = 1 << 32 // symbols

	orderedFlag = 1 << 32 // offsets

	probeFlag     = 1 << 32 // metadata
	attributeFlag = 1 << 33
)

// knownFlags has those of each kind of section that is read.
var knownFlags = map[uint64]uint64{
	summarySection:  partialFlag | contextFlag | flowSensitiveFlag | preInlinedFlag | vtableFlag,
	nameSection:     hashedFlag | fixedLengthFlag | uniqueFlag | eytzingerFlag,
	symbolSection:   hashedSymbolsFlag,
	metadataSection: probeFlag | attributeFlag,
	contextSection:  0,
	functionSection: 0,
}

// sectionEntrySize is the size of a kind, flags, offset and size in the table of sections.
const sectionEntrySize = 32

func binaryFormat(head []byte) string {
	switch value, _ := binary.Uvarint(head); value {
	case magic | plainForm:
		return FormatBinary
	case magic | compactForm:
		return FormatCompactBinary
	case magic | extForm:
		return FormatExtBinary
	}
	return ""
}

package llvm

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zlib"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/profile"
)

const (
	maxSections = 64 // LLVM writes up to 8
	// The compressed sections may expand to freeSize plus maxRatio times the file.
	freeSize = 32 << 20
	maxRatio = 100
)

// sections reads the extensible form. Its table lists the sections in the
// order in which they depend on each other.
func (b *binaryReader) sections() {
	file := b.data
	left, inflatable := b.fixed(), uint64(freeSize+maxRatio*len(file))
	if left > maxSections {
		b.fail(fmt.Errorf("%d sections are more than the limit of %d; the file is corrupt", left, maxSections))
	}
	for ; left > 0 && b.err == nil; left-- {
		kind, flags, offset, size := b.fixed(), b.fixed(), b.fixed(), b.fixed()
		if offset > uint64(len(file)) || size > uint64(len(file))-offset {
			b.fail(fmt.Errorf("a section of %d bytes at offset %d lies outside the file, which is cut short or corrupt", size, offset))
		}
		if b.err != nil || size == 0 {
			continue
		}
		known, isRead := knownFlags[kind]
		unknown := flags &^ (known | compressedFlag | flatFlag)
		switch {
		case kind == offsetSection: // it serves readers that want only some functions
			continue
		case !isRead:
			b.leaveOut(fmt.Sprintf("a section of kind %d", kind))
			continue
		case kind == symbolSection && (unknown != 0 || flags&hashedSymbolsFlag != 0):
			b.leaveOut("the list of symbols")
			continue
		case unknown != 0:
			b.leaveOut(fmt.Sprintf("what the flags %#x mean in section %d", unknown, kind))
		}
		table := b.cursor
		b.cursor = cursor{data: file[:offset+size], at: int(offset)}
		if flags&compressedFlag != 0 {
			b.inflate(inflatable)
			inflatable -= uint64(len(b.data))
		} else {
			b.spend(size)
		}
		b.section(kind, flags)
		table.err = b.err
		b.cursor = table
	}
}

func (b *binaryReader) inflate(limit uint64) {
	start := b.at
	size, packed := b.number(), b.count(1)
	if size > limit {
		b.fail(fmt.Errorf("the sections expand past the limit of %d MiB plus %d times the file's size", freeSize>>20, maxRatio))
	}
	if b.spend(size); b.err != nil {
		return
	}
	var data []byte
	stream, err := zlib.NewReader(bytes.NewReader(b.data[b.at : b.at+packed]))
	if err == nil {
		data, err = feedback.ReadAll(io.LimitReader(stream, int64(size)+1))
	}
	if err == nil && uint64(len(data)) != size {
		err = errors.New("its size is not as stated")
	}
	if err != nil {
		b.fail(fmt.Errorf("a compressed section is corrupt: %w", err))
		return
	}
	b.cursor = cursor{data: data, within: fmt.Sprintf(" of the compressed section at offset %d", start)}
}

func (b *binaryReader) section(kind, flags uint64) {
	switch kind {
	case summarySection:
		b.result.Partial = flags&partialFlag != 0
		b.result.ContextSensitive = flags&contextFlag != 0
		b.result.FlowSensitive = flags&flowSensitiveFlag != 0
		b.result.PreInlined = flags&preInlinedFlag != 0
		if b.vtables = flags&vtableFlag != 0; b.vtables {
			b.leaveOut("the counts of vtables")
		}
	case nameSection:
		b.nameTable(flags)
		if b.more() && len(b.leftOut) > 0 {
			b.fail(errShort) // it is not the table that it seems
		}
	case contextSection:
		b.contextTable()
	case functionSection:
		b.topLevel()
	case symbolSection:
		for b.more() {
			b.result.Symbols = append(b.result.Symbols, b.text())
		}
	case metadataSection:
		b.metadata(flags)
	}
}

func (b *binaryReader) metadata(flags uint64) {
	b.result.Probes = flags&probeFlag != 0
	feedback.Normalize(&b.result)
	byKey := make(map[feedback.Key]*profile.Function, len(b.result.Functions))
	for _, function := range b.result.Functions {
		byKey[feedback.KeyOf(function)] = function
	}
	start := b.cursor
	// Before LLVM 14, inlined copies had no metadata. No flag tells the layouts apart.
	for _, nested := range []bool{!b.result.ContextSensitive, false} {
		b.cursor = start
		for b.more() {
			var named profile.Function
			b.identity(&named)
			b.functionMetadata(byKey[feedback.KeyOf(&named)], flags, nested, 1)
		}
		if b.err == nil {
			return
		}
	}
}

// functionMetadata skips the record if function is nil.
func (b *binaryReader) functionMetadata(function *profile.Function, flags uint64, nested bool, depth int) {
	if function == nil {
		function = &profile.Function{}
	}
	if depth > feedback.MaxDepth {
		b.fail(feedback.ErrTooDeep)
	}
	if flags&probeFlag != 0 {
		function.Checksum = b.number()
	}
	if flags&attributeFlag != 0 {
		function.Attributes = uint32(b.number())
	}
	if !nested {
		return
	}
	for left := b.count(4); left > 0 && b.err == nil; left-- {
		callee := feedback.Callee(function, b.line(), entry(&b.cursor, b.names))
		b.functionMetadata(callee, flags, nested, depth+1)
	}
}

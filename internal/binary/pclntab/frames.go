package pclntab

import "sort"

// The 32-bit fields of runtime._func.
const (
	fieldName       = 1
	fieldStack      = 4
	fieldFiles      = 5
	fieldLines      = 6
	fieldTableCount = 7
	fieldUnit       = 8
	fieldStartLine  = 9
)

// Where the inlined calls are among a function's tables and among its data.
const (
	tableInlineIndex = 2
	dataInlineTree   = 3
)

type function struct {
	*Table
	start, end uint64
	record     []byte
}

func (t *Table) entry(i int) uint64 { return t.text + uint64(t.uint32At(t.functions, 8*uint64(i))) }

func (t *Table) function(i int) function {
	return function{t, t.entry(i), t.entry(i + 1), from(t.functions, uint64(t.uint32At(t.functions, 8*uint64(i)+4)))}
}

func (t *Table) functionAt(address uint64) (function, bool) {
	i := sort.Search(t.count, func(i int) bool { return t.entry(i+1) > address })
	if i == t.count || address < t.entry(i) {
		return function{}, false
	}
	return t.function(i), true
}

// flagsField is the field that holds a function's kind, its flags and the count of its data.
func (t *Table) flagsField() uint64 {
	if t.hasStartLines {
		return fieldStartLine + 1
	}
	return fieldStartLine
}

func (f function) field(i uint64) uint32 { return f.uint32At(f.record, 4*i) }

// codeSize leaves out the padding, or the C code, before the next function.
func (f function) codeSize() uint64 {
	size, limit, count := uint64(0), f.end-f.start, uint64(0)
	f.steps(f.field(fieldFiles), func(_ int32, end uint64) bool {
		size, count = end, count+1
		return end < limit && count < min(limit, maxText)
	})
	return min(size, limit)
}

// valueAt returns what a table says about an offset in the function, or -1.
func (f function) valueAt(table uint32, offset uint64) int32 {
	found := int32(-1)
	f.steps(table, func(value int32, end uint64) bool {
		if offset < end {
			found = value
		}
		return offset >= end
	})
	return found
}

// inlining returns the table of indexes into the tree of inlined calls, and the
// tree's address.
func (f function) inlining() (indexes uint32, tree uint64) {
	flags, tables := f.flagsField(), uint64(f.field(fieldTableCount))
	if data := from(f.record, 4*flags+3); tables <= tableInlineIndex || len(data) == 0 || data[0] <= dataInlineTree {
		return 0, 0
	}
	return f.field(flags + 1 + tableInlineIndex), f.funcData + uint64(f.field(flags+1+tables+dataInlineTree))
}

// call reads an entry of the tree: the callee, and an offset in the function
// whose position is that of the call.
func (f function) call(tree uint64, index int32) (name string, startLine int, site uint64) {
	if f.hasStartLines {
		b := f.file.Code(tree+16*uint64(index), 16)
		return text(f.names, f.uint32At(b, 4)), int(int32(f.uint32At(b, 12))), uint64(f.uint32At(b, 8))
	}
	b := f.file.Code(tree+20*uint64(index), 20)
	return text(f.names, f.uint32At(b, 12)), 0, uint64(f.uint32At(b, 16))
}

const maxInlineDepth = 200

// A Frame is a position in a source function, which may have been inlined.
type Frame struct {
	Function, File  string
	Line, StartLine int
}

// Frames returns the source positions of an address, innermost first, or nil.
func (t *Table) Frames(address uint64) []Frame {
	f, ok := t.functionAt(address)
	if !ok {
		return nil
	}
	indexes, tree := f.inlining()
	var frames []Frame
	for offset := address - f.start; len(frames) < maxInlineDepth; {
		file, line := f.valueAt(f.field(fieldFiles), offset), f.valueAt(f.field(fieldLines), offset)
		if file < 0 || line < 0 {
			break
		}
		frame := Frame{File: text(t.files, t.uint32At(t.units, 4*(uint64(f.field(fieldUnit))+uint64(file)))), Line: int(line)}
		index := f.valueAt(indexes, offset)
		if index < 0 {
			frame.Function = text(t.names, f.field(fieldName))
			if t.hasStartLines {
				frame.StartLine = int(int32(f.field(fieldStartLine)))
			}
			return append(frames, frame)
		}
		frame.Function, frame.StartLine, offset = f.call(tree, index)
		if frame.Function == "" {
			break
		}
		frames = append(frames, frame)
	}
	return nil
}

// Package bat reads BOLT's address translation (llvm-bolt --enable-bat), which leads from the code
// that BOLT wrote back to the code that it was given. Start with [Read].
package bat

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"sort"

	"github.com/proflens/proflens/internal/binary/leb"
)

// The names of the sections.
const (
	Section = ".note.bolt_bat"
	// InfoSection is in every binary that BOLT wrote.
	InfoSection = ".note.bolt_info"
)

// ErrLayout is the error for a section that does not parse. It has no version, and its layout changed up to LLVM 19.
var ErrLayout = errors.New("its address translation is corrupt, or is not in the layout of llvm-bolt 19; " +
	"use the perf2bolt that came with the llvm-bolt that wrote it")

// A Function is one of the original binary.
type Function struct {
	// Address is where its entry is now.
	Address    uint64
	Hash       uint64
	BlockCount uint64
	// Blocks are in order of offset. Entries holds the offsets of the entry points after the first.
	Blocks  []Block
	Entries []uint64
}

// A Block is a basic block of the original binary.
type Block struct{ Offset, Index, Hash uint64 }

// A Fragment is a function's hot or cold code, as BOLT laid it out.
type Fragment struct {
	*Function
	// Marks are in order of Output.
	Marks []Mark
}

// A Mark pairs an offset in a fragment with one in the original function. It is at a block's start, or else at a branch.
type Mark struct {
	Output, Input uint64
	Branch        bool
}

// Read returns the fragments by address.
func Read(note []byte) (map[uint64]*Fragment, error) {
	const noteType = 1
	header := leb.Reader{Data: note}
	nameSize, size, kind := header.Fixed(4), header.Fixed(4), header.Fixed(4)
	name := header.Bytes((nameSize + 3) &^ 3)
	p := parser{Reader: leb.Reader{Data: header.Bytes(size)}, fragments: map[uint64]*Fragment{}}
	if header.Err != nil || kind != noteType || !bytes.HasPrefix(name, []byte("BOLT")) {
		return nil, ErrLayout
	}
	functions := p.hotFragments()
	p.coldFragments(functions)
	if p.Err != nil || p.More() {
		return nil, ErrLayout
	}
	for _, f := range functions {
		slices.SortStableFunc(f.Blocks, func(a, b Block) int { return cmp.Compare(a.Offset, b.Offset) })
		f.Blocks = slices.CompactFunc(f.Blocks, func(a, b Block) bool { return a.Offset == b.Offset })
	}
	return p.fragments, nil
}

type parser struct {
	leb.Reader
	// address is the last one read, which the next is relative to.
	address   uint64
	fragments map[uint64]*Fragment
}

func (p *parser) nextAddress() uint64 {
	p.address += p.Unsigned()
	return p.address
}

func (p *parser) hotFragments() (functions []*Function) {
	for left := p.Count(); left > 0 && p.Err == nil; left-- {
		f := &Function{Address: p.nextAddress(), Hash: p.Fixed(8), BlockCount: p.Unsigned()}
		entries := p.Count()
		p.fragment(f, 0)
		for offset := uint64(0); entries > 0 && p.Err == nil; entries-- {
			offset += p.Unsigned()
			f.Entries = append(f.Entries, offset)
		}
		functions = append(functions, f)
	}
	return functions
}

func (p *parser) coldFragments(functions []*Function) {
	var index uint64
	for left := p.Count(); left > 0 && p.Err == nil; left-- {
		p.nextAddress()
		index += p.Unsigned()
		if index >= uint64(len(functions)) {
			p.Fail()
			return
		}
		p.fragment(functions[index], p.Unsigned())
	}
}

// fragment reads the marks of the code at p.address. The first few have only an
// output offset, which skew turns into the input offset.
func (p *parser) fragment(f *Function, skew uint64) {
	fragment, start := &Fragment{Function: f}, p.address
	p.fragments[start] = fragment
	marks, unmoved := p.Count(), p.Count()
	branchBits := p.Bytes(uint64(unmoved+7) / 8)
	var input, index uint64 // the lowest bit of input marks a branch
	for i := 0; i < marks && p.Err == nil; i++ {
		output := p.nextAddress() - start
		if i < unmoved {
			input = (output+skew)<<1 | uint64(branchBits[i/8]>>(i%8)&1)
		} else {
			input += uint64(p.Signed())
		}
		mark := Mark{output, uint64(uint32(input) >> 1), input&1 != 0}
		fragment.Marks = append(fragment.Marks, mark)
		if !mark.Branch {
			hash := p.Fixed(8)
			index += p.Unsigned()
			f.Blocks = append(f.Blocks, Block{mark.Input, uint64(uint32(index)), hash})
		}
	}
}

// markAt returns the last mark at or before an offset.
func (f *Fragment) markAt(offset uint64) Mark {
	after := sort.Search(len(f.Marks), func(i int) bool { return f.Marks[i].Output > offset })
	if after == 0 {
		return Mark{Output: offset, Input: offset}
	}
	return f.Marks[after-1]
}

// Source translates the offset of a branch. One that BOLT added becomes the branch or the block before it.
func (f *Fragment) Source(offset uint64) uint64 { return f.markAt(offset).Input }

// Target translates any other offset.
func (f *Fragment) Target(offset uint64) uint64 {
	mark := f.markAt(offset)
	return mark.Input + offset - mark.Output
}

// BlockAt returns the index in Blocks of the one that holds an original offset, or -1.
func (f *Function) BlockAt(offset uint64) int {
	return sort.Search(len(f.Blocks), func(i int) bool { return f.Blocks[i].Offset > offset }) - 1
}

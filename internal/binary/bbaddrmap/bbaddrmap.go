// Package bbaddrmap reads the basic-block address map of clang -fbasic-block-address-map. Start with [Read].
package bbaddrmap

import (
	"debug/elf"
	"errors"
	"fmt"

	"github.com/proflens/proflens/internal/binary/leb"
)

// SectionType is SHT_LLVM_BB_ADDR_MAP.
const SectionType elf.SectionType = 0x6fff4c0a

// A Block is one of the compiler's basic blocks. It may be empty.
type Block struct {
	ID            uint32
	Address, Size uint64
}

// A Function is its blocks, with the entry first. A function that was split has them in several places.
type Function []Block

// The features of a function's record.
const (
	hasEntryCount = 1 << iota
	hasFrequencies
	hasProbabilities
	hasRanges
	omitsBlocks
	hasCallSites
	hasHashes
	hasPostLinkCounts
	knownFeatures = 1<<iota - 1
)

const newestVersion = 5

// Read reads a section of a 64-bit binary.
func Read(section []byte) (functions []Function, err error) {
	p := parser{Reader: leb.Reader{Data: section}}
	for p.More() {
		p.version = p.Fixed(1)
		p.features = p.Fixed(1)
		if p.version >= 5 {
			p.features |= p.Fixed(1) << 8
		}
		switch {
		case p.version > newestVersion || p.features > knownFeatures:
			return nil, fmt.Errorf("its basic-block address map (version %d, features %#x) is newer than the known version %d",
				p.version, p.features, newestVersion)
		case p.features&omitsBlocks != 0:
			return nil, errors.New("its basic-block address map leaves out the blocks; " +
				"rebuild without -basic-block-address-map-skip-bb-entries")
		}
		if f := p.function(); len(f) > 0 {
			functions = append(functions, f)
		}
	}
	if p.Err != nil {
		return nil, fmt.Errorf("its basic-block address map: %w", p.Err)
	}
	return functions, nil
}

type parser struct {
	leb.Reader
	version, features uint64
}

func (p *parser) function() (f Function) {
	ranges := 1
	if p.features&hasRanges != 0 {
		ranges = p.Count()
	}
	for ; ranges > 0 && p.Err == nil; ranges-- {
		start := p.Fixed(8)
		for left, end := p.Count(), start; left > 0 && p.Err == nil; left-- {
			block := p.block(uint32(len(f)), end)
			if p.version > 0 {
				end = block.Address + block.Size
			}
			f = append(f, block)
		}
	}
	p.skipCounts(len(f))
	return f
}

func (p *parser) block(position uint32, base uint64) Block {
	block := Block{ID: position}
	if p.version >= 2 {
		block.ID = uint32(p.Unsigned())
	}
	block.Address = base + p.Unsigned()
	if p.features&hasCallSites != 0 {
		for left := p.Count(); left > 0 && p.Err == nil; left-- {
			block.Size += p.Unsigned()
		}
	}
	block.Size += p.Unsigned()
	p.Unsigned() // how it ends
	if p.features&hasHashes != 0 {
		p.Fixed(8)
	}
	return block
}

// skipCounts passes what -pgo-analysis-map adds.
func (p *parser) skipCounts(blocks int) {
	skipCount := func() {
		p.Unsigned()
		if p.features&hasPostLinkCounts != 0 {
			p.Unsigned()
		}
	}
	if p.features&hasEntryCount != 0 {
		p.Unsigned()
	}
	for range blocks {
		if p.features&hasFrequencies != 0 {
			skipCount()
		}
		if p.features&hasProbabilities != 0 {
			for left := p.Count(); left > 0 && p.Err == nil; left-- {
				p.Unsigned() // the successor
				skipCount()
			}
		}
	}
}

package emulate

import (
	"bytes"

	"github.com/proflens/proflens/internal/binary/x86"
)

const (
	maxBlockLength = 64
	// maxCached instructions take about 30 MB. Then the cache starts again.
	maxCached = 400_000
)

// A block is decoded code, up to and including a branch.
type block struct {
	address uint64
	insts   []inst
	burst   uint32 // the last to use it
	// volatile code is checked before each use, and other code after the burst.
	volatile bool
	// divisions and x87 count such instructions.
	divisions, x87 uint8
	// next are the blocks that have lately followed this one.
	next [2]*block
	code []byte
}

// A codeCache is shared by all processes. A block is never trusted beyond a
// comparison of its bytes, so code may be patched, unloaded or replaced.
type codeCache struct {
	blocks map[uint64]*block
	size   int
	// volatile holds the pages on which code has changed.
	volatile map[uint64]bool
	burst    uint32
	assumed  []*block
	// The instructions of new blocks lie side by side, as they run.
	arena []inst
}

func (c *codeCache) beginBurst() {
	if c.blocks == nil || c.size > maxCached {
		*c = codeCache{blocks: map[uint64]*block{}, volatile: map[uint64]bool{}}
	}
	c.burst++
	c.assumed = c.assumed[:0]
}

// enter returns the block at IP, or ends the burst.
func (m *Machine) enter(previous *block) *block {
	c := &m.cache
	b := c.after(previous, m.IP)
	switch {
	case b.insts == nil, b.volatile && !m.holds(b):
		b.burst, b.volatile = c.burst, c.volatile[b.address/pageSize]
		if m.decode(b); b.insts == nil {
			return nil
		}
		c.assumed = append(c.assumed, b) // the burst itself may yet overwrite it
	case b.burst != c.burst:
		b.burst = c.burst
		c.assumed = append(c.assumed, b)
	}
	return b
}

func (c *codeCache) after(previous *block, address uint64) *block {
	if previous != nil {
		for _, b := range previous.next {
			if b != nil && b.address == address {
				return b
			}
		}
	}
	b := c.blocks[address]
	if b == nil {
		b = &block{address: address}
		c.blocks[address] = b
		c.size++
	}
	if previous != nil {
		previous.next = [2]*block{b, previous.next[0]}
	}
	return b
}

// decode fills a block with what starts on its page.
func (m *Machine) decode(b *block) {
	c := &m.cache
	if cap(c.arena) < maxBlockLength {
		c.arena = make([]inst, 0, 16*maxBlockLength)
	}
	insts, code, length := c.arena, m.code(b.address), 0
	b.divisions, b.x87 = 0, 0
	for len(insts) < maxBlockLength {
		in, err := x86.Decode(code[length:])
		if err != nil {
			break
		}
		insts, length = append(insts, m.table.prepare(in)), length+int(in.Len)
		b.divisions, b.x87 = b.divisions+uint8(bit(isDivision(&in))), b.x87+uint8(bit(isX87(&in)))
		if in.Branch != x86.NotBranch {
			break
		}
	}
	b.insts = nil
	if len(insts) > 0 {
		b.insts, b.code, c.arena = insts, bytes.Clone(code[:length]), insts[len(insts):]
		c.size += len(insts)
	} else if len(code) < x86.MaxLen {
		m.stop(Unreadable)
	} else {
		m.stop(Unsupported)
	}
}

// code returns the known bytes from an address to the end of its page, and
// enough beyond for one instruction.
func (m *Machine) code(address uint64) []byte {
	code := m.knownBytes(address, pageSize)
	if len(code) < x86.MaxLen && (address+uint64(len(code)))%pageSize == 0 {
		return append(bytes.Clone(code), m.knownBytes(address+uint64(len(code)), x86.MaxLen)...)
	}
	return code
}

func (m *Machine) knownBytes(address, limit uint64) []byte {
	p, start := m.page(address), address%pageSize
	if p == nil {
		return nil
	}
	end := min(start+limit, pageSize)
	for at := start; p.hasUnknown && at < end; at++ {
		if p.unknown[at] {
			end = at
		}
	}
	return p.data[start:end]
}

// holds reports whether a block's code is still in memory.
func (m *Machine) holds(b *block) bool {
	for address, code := b.address, b.code; len(code) > 0; {
		found := m.knownBytes(address, uint64(len(code)))
		if len(found) == 0 || !bytes.HasPrefix(code, found) {
			return false
		}
		address, code = address+uint64(len(found)), code[len(found):]
	}
	return true
}

func (m *Machine) checkAssumedCode() (unchanged bool) {
	unchanged = true
	for _, b := range m.cache.assumed {
		if !b.volatile && !m.holds(b) {
			unchanged, m.cache.volatile[b.address/pageSize] = false, true
		}
	}
	if !unchanged {
		for _, b := range m.cache.blocks {
			b.volatile = m.cache.volatile[b.address/pageSize]
		}
	}
	return unchanged
}

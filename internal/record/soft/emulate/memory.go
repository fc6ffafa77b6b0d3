package emulate

import "encoding/binary"

const (
	pageSize = 4096
	// maxPages bounds the time of a burst that strides through memory.
	maxPages = 256
)

// A page is a private copy, which stores change.
type page struct {
	address    uint64
	hasUnknown bool
	data       [pageSize + 8]byte // padded, so that any value loads as 8 bytes
	unknown    [pageSize]bool
}

type memory struct {
	slots    [2 * maxPages]*page // a hash table with linear probing
	pool     []*page
	used     int
	codePage *page
	straddle [16]byte
}

func (mem *memory) reset() {
	clear(mem.slots[:])
	mem.used, mem.codePage = 0, nil
}

// page returns nil if the thread's memory cannot be read there.
func (m *Machine) page(address uint64) *page {
	mem := &m.memory
	address &^= pageSize - 1
	slot := address * 0x9e3779b97f4a7c15 >> 55
	for ; mem.slots[slot] != nil; slot = (slot + 1) % uint64(len(mem.slots)) {
		if p := mem.slots[slot]; p.address == address {
			return p
		}
	}
	if mem.used == maxPages {
		m.stop(Complete)
		return nil
	}
	if mem.used == len(mem.pool) {
		mem.pool = append(mem.pool, new(page))
	}
	p := mem.pool[mem.used]
	if !m.thread.ReadMemory(address, p.data[:pageSize]) {
		return nil
	}
	if p.hasUnknown {
		clear(p.unknown[:])
	}
	p.address, p.hasUnknown = address, false
	mem.slots[slot] = p
	mem.used++
	return p
}

// code returns the 16 bytes at IP, or as many as can be read.
func (m *Machine) code() []byte {
	p, offset := m.memory.codePage, m.IP%pageSize
	if p == nil || p.address != m.IP-offset || p.hasUnknown {
		if p = m.page(m.IP); p == nil || p.hasUnknown && p.anyUnknown(offset, min(16, pageSize-offset)) {
			return m.memory.straddle[:0]
		}
		m.memory.codePage = p
	}
	if offset <= pageSize-16 {
		return p.data[offset : offset+16]
	}
	code := append(m.memory.straddle[:0], p.data[offset:pageSize]...)
	if next := m.page(p.address + pageSize); next != nil && !next.hasUnknown {
		code = append(code, next.data[:16-len(code)]...)
	}
	return code
}

func (p *page) anyUnknown(offset, size uint64) bool {
	for _, unknown := range p.unknown[offset : offset+size] {
		if unknown {
			return true
		}
	}
	return false
}

// load reads a value of 1 to 8 bytes.
func (m *Machine) load(address uint64, size uint8) uint64 {
	offset := address % pageSize
	if offset+uint64(size) <= pageSize {
		if p := m.page(address); p != nil && !p.hasUnknown {
			return binary.LittleEndian.Uint64(p.data[offset:]) & ones(size)
		}
	}
	var buffer [8]byte
	m.loadBytes(address, buffer[:size])
	return binary.LittleEndian.Uint64(buffer[:])
}

func (m *Machine) store(address uint64, size uint8, value uint64) {
	var buffer [8]byte
	binary.LittleEndian.PutUint64(buffer[:], value)
	m.storeBytes(address, buffer[:size])
}

func (m *Machine) loadBytes(address uint64, buffer []byte) {
	for len(buffer) > 0 {
		p, offset := m.page(address), address%pageSize
		if p == nil {
			m.stop(Unreadable)
			return
		}
		n := copy(buffer, p.data[offset:pageSize])
		if p.hasUnknown && p.anyUnknown(offset, uint64(n)) {
			m.tainted = true
		}
		address, buffer = address+uint64(n), buffer[n:]
	}
}

func (m *Machine) storeBytes(address uint64, data []byte) {
	for len(data) > 0 {
		p, offset := m.page(address), address%pageSize
		if p == nil {
			m.stop(Unreadable)
			return
		}
		n := copy(p.data[offset:pageSize], data)
		if p.hasUnknown = p.hasUnknown || m.tainted; p.hasUnknown {
			for i := range uint64(n) {
				p.unknown[offset+i] = m.tainted
			}
		}
		address, data = address+uint64(n), data[n:]
	}
}

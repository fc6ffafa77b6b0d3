package emulate

import "encoding/binary"

const (
	pageSize = 4096
	// A burst that strides through memory ends after burstPages, which bounds
	// its time. The rest are for checking its code.
	burstPages = 200
	maxPages   = 384
	// Below lowestMapping, an address is a null pointer.
	lowestMapping = 1 << 16
)

// A page is a private copy, which stores change.
type page struct {
	address    uint64
	hasUnknown bool
	data       [pageSize + 8]byte // padded, so that any value loads as 8 bytes
	unknown    [pageSize]bool
}

type memory struct {
	slots [512]*page // a hash table with linear probing
	pool  []*page
	used  int
}

func (mem *memory) reset() {
	clear(mem.slots[:])
	mem.used = 0
}

// page returns nil if the thread's memory cannot be read there.
func (m *Machine) page(address uint64) *page { return m.find(address, false) }

func (m *Machine) find(address uint64, storing bool) *page {
	mem := &m.memory
	address &^= pageSize - 1
	slot := address * 0x9e3779b97f4a7c15 >> 55
	for ; mem.slots[slot] != nil; slot = (slot + 1) % uint64(len(mem.slots)) {
		if p := mem.slots[slot]; p.address == address {
			return p
		}
	}
	return m.readPage(address, slot, storing)
}

func (m *Machine) readPage(address, slot uint64, storing bool) *page {
	mem := &m.memory
	if mem.used >= burstPages {
		m.stop(Complete)
	}
	if mem.used == maxPages {
		return nil
	}
	if mem.used == len(mem.pool) {
		mem.pool = append(mem.pool, new(page))
	}
	p := mem.pool[mem.used]
	// A store to a page that is not there is most likely the first touch of fresh memory.
	fresh := !m.thread.ReadMemory(address, p.data[:pageSize])
	if fresh && (!storing || address < lowestMapping) {
		return nil
	}
	if fresh || p.hasUnknown {
		for i := range p.unknown {
			p.unknown[i] = fresh
		}
	}
	p.address, p.hasUnknown = address, fresh
	mem.slots[slot] = p
	mem.used++
	return p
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
	m.touch(address)
	offset := address % pageSize
	if offset+uint64(size) <= pageSize {
		if p := m.page(address); p != nil && !p.hasUnknown {
			value := binary.LittleEndian.Uint64(p.data[offset:]) & ones(size)
			m.effort.loaded(address, value)
			return value
		}
	}
	var buffer [8]byte
	m.loadBytes(address, buffer[:size])
	return binary.LittleEndian.Uint64(buffer[:])
}

func (m *Machine) store(address uint64, size uint8, value uint64) {
	offset := address % pageSize
	if offset+uint64(size) <= pageSize && !m.tainted {
		if p := m.page(address); p != nil && !p.hasUnknown {
			word := p.data[offset : offset+8]
			binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)&^ones(size)|value&ones(size))
			return
		}
	}
	var buffer [8]byte
	binary.LittleEndian.PutUint64(buffer[:], value)
	m.storeBytes(address, buffer[:size])
}

func (m *Machine) loadBytes(address uint64, buffer []byte) {
	m.touch(address)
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
		p, offset := m.find(address, true), address%pageSize
		if p == nil {
			m.stop(Unreadable)
			return
		}
		n := copy(p.data[offset:pageSize], data)
		p.hasUnknown = p.hasUnknown || m.tainted
		if p.hasUnknown {
			for i := range uint64(n) {
				p.unknown[offset+i] = m.tainted
			}
		}
		address, data = address+uint64(n), data[n:]
	}
}

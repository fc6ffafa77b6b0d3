package emulate

import "github.com/proflens/proflens/internal/binary/x86"

// operands is room for a vector instruction's values, which would otherwise
// escape to the heap.
type operands struct {
	a, b, result vector
	sources      sources
	inst         inst
}

// width is the size of the instruction's vectors.
func (in *inst) width() int { return 16 << min(in.L, 2) }

// first is the register of the first source, which without VEX is the destination.
func (in *inst) first() uint8 {
	if in.Encoding == x86.Legacy {
		return in.Reg
	}
	return in.V
}

// byW, as the size of an element, means 8 bytes under the W bit and otherwise 4.
const byW = 0

func (in *inst) element(size uint8) uint8 {
	switch {
	case size != byW:
		return size
	case in.W:
		return 8
	}
	return 4
}

// vector returns a register, of which the instruction reads size bytes.
func (m *Machine) vector(register uint8, size int) *vector {
	s := m.vectorState()
	if s.unknown[register]&lowBits(size) != 0 {
		m.tainted = true
	}
	return &s.registers[register]
}

// vectorRM returns the operand that ModRM.rm names. EVEX may broadcast one element to it.
func (m *Machine) vectorRM(in *inst, size int, element uint8) *vector {
	if !in.Memory {
		m.tainted = m.tainted || in.Broadcast // another rounding mode
		return m.vector(in.RM, size)
	}
	v := &m.operands.b
	if in.Broadcast {
		v.fill(size, element, m.rm(in, element))
	} else if address, known := m.address(in, uint8(size)); known {
		m.loadBytes(address, v[:size])
	} else {
		m.tainted = true
	}
	return v
}

func (v *vector) fill(size int, element uint8, value uint64) {
	for i := range size / int(element) {
		v.setLane(i, element, value)
	}
}

// writeMask has a bit for each element that the instruction may write.
func (m *Machine) writeMask(in *inst) uint64 {
	if in.Mask == 0 {
		return ^uint64(0)
	}
	return m.control(m.vectorState().masks[in.Mask])
}

// setVector writes size bytes of a register, under the instruction's mask. The
// rest is cleared, except what lies beyond an xmm register without VEX.
func (m *Machine) setVector(in *inst, register uint8, v *vector, size int, element uint8) {
	s := m.vectorState()
	target := &s.registers[register]
	if in.Mask == 0 {
		copy(target[:size], v[:])
	} else {
		mask := m.writeMask(in)
		if !in.Zeroing {
			m.vector(register, size)
		}
		for i := range size / int(element) {
			if mask>>i&1 != 0 {
				target.setLane(i, element, v.lane(i, element))
			} else if in.Zeroing {
				target.setLane(i, element, 0)
			}
		}
	}
	end := len(target)
	if in.Encoding == x86.Legacy {
		end = 16
	}
	clear(target[size:end])
	s.unknown[register] = s.unknown[register]&^lowBits(end) | lowBits(size)*bit(m.tainted)
}

// setVectorRM writes the operand that ModRM.rm names.
func (m *Machine) setVectorRM(in *inst, v *vector, size int, element uint8) {
	switch {
	case !in.Memory:
		m.setVector(in, in.RM, v, size, element)
	case in.Mask == 0:
		m.storeOperand(in, v[:size])
	default:
		m.storeElements(in, v, size, element, m.writeMask(in))
	}
}

func (m *Machine) storeOperand(in *inst, data []byte) {
	if address, known := m.address(in, uint8(len(data))); known {
		m.storeBytes(address, data)
	} else {
		m.stop(UnknownStore)
	}
}

func (m *Machine) storeElements(in *inst, v *vector, size int, element uint8, mask uint64) {
	address, known := m.address(in, uint8(size))
	if !known {
		m.stop(UnknownStore)
		return
	}
	for i := range size / int(element) {
		if mask>>i&1 != 0 || m.tainted {
			m.store(address+uint64(i)*uint64(element), element, v.lane(i, element))
		}
	}
}

// setElement writes the first source to the destination with one element replaced.
// The others stay as known as they were.
func (m *Machine) setElement(in *inst, source uint8, index int, element uint8, value uint64) {
	s, result := m.vectorState(), &m.operands.result
	if m.writeMask(in)&1 == 0 {
		value = m.vector(in.Reg, int(element)).lane(0, element) * bit(!in.Zeroing)
	}
	replaced := lowBits(int(element)) << (index * int(element))
	unknown := s.unknown[source]&lowBits(16)&^replaced | replaced*bit(m.tainted)
	*result = s.registers[source]
	result.setLane(index, element, value)
	copy(s.registers[in.Reg][:16], result[:])
	s.unknown[in.Reg] = s.unknown[in.Reg]&^lowBits(16) | unknown
	if in.Encoding != x86.Legacy {
		clear(s.registers[in.Reg][16:])
		s.unknown[in.Reg] = unknown
	}
}

// scalarRM returns the lowest element of the operand that ModRM.rm names.
func (m *Machine) scalarRM(in *inst, element uint8) uint64 {
	return m.vectorRM(in, int(element), element).lane(0, element)
}

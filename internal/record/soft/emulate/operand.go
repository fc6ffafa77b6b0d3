package emulate

import "github.com/proflens/proflens/internal/binary/x86"

const (
	rax = iota
	rcx
	rdx
	rbx
	rsp
	rbp
	rsi
	rdi
)

// get reads the low bytes of a register.
func (m *Machine) get(register, size uint8) uint64 {
	if m.unknown[register&15]<<((8-size)&7) != 0 {
		m.tainted = true
	}
	return m.General[register&15] & ones(size)
}

// set writes a register as the CPU does: four bytes clear the rest, fewer keep it.
func (m *Machine) set(register, size uint8, value uint64) {
	register &= 15
	bytes := uint8(0xff) >> ((8 - size) & 7)
	if size >= 4 {
		m.General[register], m.unknown[register] = value&ones(size), 0
	} else {
		m.General[register] = m.General[register]&^ones(size) | value&ones(size)
		m.unknown[register] &^= bytes
	}
	if m.tainted {
		m.unknown[register] |= bytes
	}
}

// isHighByte reports whether the operand is ah, ch, dh or bh.
func (in *inst) isHighByte(register, size uint8) bool {
	return size == 1 && register >= 4 && !in.HasREX
}

func (m *Machine) register(in *inst, register, size uint8) uint64 {
	if in.isHighByte(register, size) {
		return m.highByte(register & 3)
	}
	return m.get(register, size)
}

func (m *Machine) setRegister(in *inst, register, size uint8, value uint64) {
	if in.isHighByte(register, size) {
		m.setHighByte(register&3, value)
	} else {
		m.set(register, size, value)
	}
}

func (m *Machine) highByte(register uint8) uint64 {
	m.tainted = m.tainted || m.unknown[register]&2 != 0
	return m.General[register] >> 8 & 0xff
}

func (m *Machine) setHighByte(register uint8, value uint64) {
	m.General[register] = m.General[register]&^0xff00 | value&0xff<<8
	m.unknown[register] = m.unknown[register]&^2 | uint8(bit(m.tainted))<<1
}

// reg reads the operand that ModRM.reg names.
func (m *Machine) reg(in *inst) uint64 { return m.register(in, in.Reg, in.size) }

func (m *Machine) setReg(in *inst, value uint64) { m.setRegister(in, in.Reg, in.size, value) }

// rm reads the operand that ModRM.rm names.
func (m *Machine) rm(in *inst, size uint8) uint64 {
	if !in.Memory {
		return m.register(in, in.RM, size)
	}
	if address, known := m.address(in, size); known {
		return m.load(address, size)
	}
	m.tainted = true
	return 0
}

func (m *Machine) setRM(in *inst, size uint8, value uint64) {
	if !in.Memory {
		m.setRegister(in, in.RM, size, value)
	} else if address, known := m.address(in, size); known {
		m.store(address, size, value)
	} else {
		m.stop(UnknownStore)
	}
}

// address locates a memory operand of some size.
func (m *Machine) address(in *inst, size uint8) (address uint64, known bool) {
	address, unknown := m.effectiveAddress(in, size)
	switch in.Segment {
	case x86.SegmentFS:
		address += m.FS
	case x86.SegmentGS:
		address += m.GS
	}
	return address, unknown == 0
}

func (m *Machine) effectiveAddress(in *inst, size uint8) (address uint64, unknownBytes uint8) {
	address = uint64(int64(in.Disp))
	if in.Encoding == x86.EVEX && in.ShortDisp {
		address *= uint64(size)
	}
	if in.Base < 16 {
		address += m.General[in.Base]
		unknownBytes = m.unknown[in.Base]
	} else if in.Base == x86.RIP {
		address += m.IP
	}
	if in.Index < 16 {
		address += m.General[in.Index] << (in.Scale & 3)
		unknownBytes |= m.unknown[in.Index]
	}
	if in.Address32 {
		return address & ones(4), unknownBytes & 15
	}
	return address, unknownBytes
}

// pointer reads a register that must be known for the burst to go on.
func (m *Machine) pointer(register uint8) uint64 {
	if m.unknown[register] != 0 {
		m.stop(UnknownStore)
	}
	return m.General[register]
}

func (m *Machine) push(value uint64) {
	m.General[rsp] = m.pointer(rsp) - 8
	m.store(m.General[rsp], 8, value)
}

func (m *Machine) pop() uint64 {
	value := m.load(m.pointer(rsp), 8)
	m.General[rsp] += 8
	return value
}

package emulate

import "math/bits"

func (t *table) addMoves() {
	t.addSized(0x88, -1, func(m *Machine, in *inst) { m.setRM(in, in.size, m.reg(in)) })
	t.addSized(0x8a, -1, func(m *Machine, in *inst) { m.setReg(in, m.rm(in, in.size)) })
	t.addSized(0xc6, 0, func(m *Machine, in *inst) { m.setRM(in, in.size, uint64(in.Imm)) })
	moveImmediate := func(m *Machine, in *inst) { m.setReg(in, uint64(in.Imm)) }
	t.addRange(byteSized|0xb0, 8, moveImmediate)
	t.addRange(0xb8, 8, moveImmediate)
	t.add(np|memoryOnly|0x0fc3, func(m *Machine, in *inst) { m.setRM(in, in.size, m.reg(in)) }) // movnti
	t.add(memoryOnly|0x8d, loadAddress)

	t.addRange(0x0fb6, 2, func(m *Machine, in *inst) { m.setReg(in, m.rm(in, 1+in.Opcode&1)) }) // movzx
	t.add(0x0fbe, moveSigned(1))
	t.add(0x0fbf, moveSigned(2))
	t.add(np|0x63, moveSigned(4))
	t.add(0x98, func(m *Machine, in *inst) { // cdqe
		m.set(rax, in.size, uint64(signExtend(m.get(rax, in.size/2), in.size/2)))
	})
	t.add(0x99, func(m *Machine, in *inst) { m.set(rdx, in.size, -signBit(m.get(rax, in.size), in.size)) }) // cqo

	t.addRange(0x0f40, 16, moveIf)
	t.addRange(0x0f90, 16, func(m *Machine, in *inst) { m.setRM(in, 1, bit(m.condition(in.Opcode))) }) // setcc

	t.addRange(np|0x0fc8, 8, func(m *Machine, in *inst) { m.setReg(in, swapBytes(m.reg(in), in.size)) })
	t.add(np|p66|memoryOnly|0x38f0, func(m *Machine, in *inst) { m.setReg(in, swapBytes(m.rm(in, in.size), in.size)) })
	t.add(np|p66|memoryOnly|0x38f1, func(m *Machine, in *inst) { m.setRM(in, in.size, swapBytes(m.reg(in), in.size)) })

	t.addSized(0x86, -1, exchange)
	t.add(pF3|0x90, pause)
	t.addRange(0x90, 8, exchangeAccumulator)
	t.addSized(0x0fb0, -1, compareExchange)
	t.addGroup(memoryOnly|0x0fc7, 1, compareExchangePair)
	t.addSized(0x0fc0, -1, exchangeAdd)

	t.addRange(np|0x50, 8, func(m *Machine, in *inst) { m.push(m.get(in.Reg, 8)) })
	t.addRange(np|0x58, 8, func(m *Machine, in *inst) { m.set(in.Reg, 8, m.pop()) })
	pushImmediate := func(m *Machine, in *inst) { m.push(uint64(in.Imm)) }
	t.add(np|0x68, pushImmediate)
	t.add(np|0x6a, pushImmediate)
	t.addGroup(np|0xff, 6, func(m *Machine, in *inst) { m.push(m.rm(in, 8)) })
	t.addGroup(np|0x8f, 0, func(m *Machine, in *inst) { m.setRM(in, 8, m.pop()) })
	t.add(np|0xc9, func(m *Machine, _ *inst) { // leave
		m.set(rsp, 8, m.get(rbp, 8))
		m.set(rbp, 8, m.pop())
	})
}

func loadAddress(m *Machine, in *inst) {
	address, unknownBytes := m.effectiveAddress(in, 0)
	m.tainted = unknownBytes<<(8-in.size) != 0
	m.setReg(in, address)
}

func moveSigned(size uint8) handler {
	return func(m *Machine, in *inst) { m.setReg(in, uint64(signExtend(m.rm(in, size), size))) }
}

func moveIf(m *Machine, in *inst) {
	if m.condition(in.Opcode) {
		m.setReg(in, m.rm(in, in.size))
	} else {
		m.setReg(in, m.reg(in))
	}
}

func swapBytes(value uint64, size uint8) uint64 { return bits.ReverseBytes64(value) >> (64 - 8*size) }

func exchange(m *Machine, in *inst) {
	a, b := m.rm(in, in.size), m.reg(in)
	m.setRM(in, in.size, b)
	m.setReg(in, a)
}

// pause with REX.B is still a pause on Intel's processors, and an exchange with r8 on AMD's.
func pause(m *Machine, in *inst) {
	if in.Reg != rax {
		m.stop(Unsupported)
	}
}

func exchangeAccumulator(m *Machine, in *inst) {
	if in.Reg != rax { // or else it is nop
		a, b := m.get(rax, in.size), m.reg(in)
		m.set(rax, in.size, b)
		m.setReg(in, a)
	}
}

func compareExchange(m *Machine, in *inst) {
	expected, found := m.get(rax, in.size), m.rm(in, in.size)
	sub(m, expected, found, in.size)
	switch {
	case m.tainted:
		m.stop(UnknownStore)
	case expected == found:
		m.setRM(in, in.size, m.reg(in))
	default:
		m.set(rax, in.size, found)
	}
}

func compareExchangePair(m *Machine, in *inst) {
	size := max(in.size, 4)
	address, known := m.address(in, size)
	low, high := m.load(address, size), m.load(address+uint64(size), size)
	equal := low == m.get(rax, size) && high == m.get(rdx, size)
	m.setFlags(bit(equal)*zero, zero, 0)
	switch {
	case m.tainted || !known:
		m.stop(UnknownStore)
	case equal:
		m.store(address, size, m.get(rbx, size))
		m.store(address+uint64(size), size, m.get(rcx, size))
	default:
		m.set(rax, size, low)
		m.set(rdx, size, high)
	}
}

func exchangeAdd(m *Machine, in *inst) {
	old := m.rm(in, in.size)
	m.setRM(in, in.size, add(m, old, m.reg(in), in.size))
	if in.Memory || in.RM != in.Reg {
		m.setReg(in, old)
	}
}

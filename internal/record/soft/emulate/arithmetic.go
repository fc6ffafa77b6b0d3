package emulate

// An operation computes from two values of one size, and sets the flags.
type operation func(m *Machine, a, b uint64, size uint8) uint64

func (t *table) addArithmetic() {
	for i, op := range []operation{add, or, addWithCarry, subWithBorrow, and, sub, xor, sub} {
		t.addBinary(i, op)
	}
	t.addSized(0x84, -1, func(m *Machine, in *inst) { and(m, m.rm(in, in.size), m.reg(in), in.size) }) // test
	t.addSized(0xa8, -1, func(m *Machine, in *inst) { and(m, m.get(rax, in.size), uint64(in.Imm), in.size) })
	t.addSized(0xf6, 0, func(m *Machine, in *inst) { and(m, m.rm(in, in.size), uint64(in.Imm), in.size) })
	t.addSized(0xf6, 2, func(m *Machine, in *inst) { m.setRM(in, in.size, ^m.rm(in, in.size)) })
	t.addSized(0xf6, 3, func(m *Machine, in *inst) { m.setRM(in, in.size, sub(m, 0, m.rm(in, in.size), in.size)) })
	t.addSized(0xfe, 0, step(add))
	t.addSized(0xfe, 1, step(sub))
	t.add(p66|0x38f6, addThroughFlag(carry))    // adcx
	t.add(pF3|0x38f6, addThroughFlag(overflow)) // adox

	t.addSized(0xf6, 4, multiplyWide(multiply))
	t.addSized(0xf6, 5, multiplyWide(multiplySigned))
	t.addSized(0xf6, 6, divide)
	t.addSized(0xf6, 7, divide)
	t.add(0x0faf, func(m *Machine, in *inst) { m.truncatedProduct(in, m.reg(in)) })
	multiplyImmediate := func(m *Machine, in *inst) { m.truncatedProduct(in, uint64(in.Imm)) }
	t.add(0x69, multiplyImmediate)
	t.add(0x6b, multiplyImmediate)
	t.add(vex|pF2|0x38f6, func(m *Machine, in *inst) { // mulx
		high, low, _ := multiply(m.get(rdx, in.size), m.rm(in, in.size), in.size)
		m.set(in.V, in.size, low)
		m.setReg(in, high)
	})
}

// addBinary adds every form of one of add, or, adc, sbb, and, sub, xor and cmp.
func (t *table) addBinary(index int, op operation) {
	const sbbIndex, subIndex, xorIndex, cmpIndex = 3, 5, 6, 7
	writes := index != cmpIndex
	// These give the same result whatever a register holds, if it is both operands.
	cancels := index == sbbIndex || index == subIndex || index == xorIndex
	operands := func(m *Machine, in *inst) (rm, reg uint64) {
		if cancels && !in.Memory && in.RM == in.Reg {
			return 0, 0
		}
		return m.rm(in, in.size), m.reg(in)
	}
	base := form(index * 8)
	t.addSized(base, -1, func(m *Machine, in *inst) {
		rm, reg := operands(m, in)
		if result := op(m, rm, reg, in.size); writes {
			m.setRM(in, in.size, result)
		}
	})
	t.addSized(base+2, -1, func(m *Machine, in *inst) {
		rm, reg := operands(m, in)
		if result := op(m, reg, rm, in.size); writes {
			m.setReg(in, result)
		}
	})
	t.addSized(base+4, -1, func(m *Machine, in *inst) {
		if result := op(m, m.get(rax, in.size), uint64(in.Imm), in.size); writes {
			m.set(rax, in.size, result)
		}
	})
	immediate := func(m *Machine, in *inst) {
		if result := op(m, m.rm(in, in.size), uint64(in.Imm), in.size); writes {
			m.setRM(in, in.size, result)
		}
	}
	t.addSized(0x80, index, immediate)
	t.addGroup(0x83, index, immediate)
}

func sum(a, b, carryIn uint64) (result, carries uint64) {
	result = a + b + carryIn
	return result, a&b | (a|b)&^result
}

func (m *Machine) sum(a, b, carryIn uint64, size uint8) uint64 {
	result, carries := sum(a, b, carryIn)
	m.setFlags(sumFlags(result, carries, size), status, 0)
	return result
}

func (m *Machine) difference(a, b, borrow uint64, size uint8) uint64 {
	result := a - b - borrow
	m.setFlags(sumFlags(result, ^a&b|^(a^b)&result, size), status, 0)
	return result
}

func (m *Machine) logical(result uint64, size uint8) uint64 {
	m.setFlags(resultFlags(result, size), status, adjust)
	return result
}

func add(m *Machine, a, b uint64, size uint8) uint64 { return m.sum(a, b, 0, size) }
func sub(m *Machine, a, b uint64, size uint8) uint64 { return m.difference(a, b, 0, size) }
func and(m *Machine, a, b uint64, size uint8) uint64 { return m.logical(a&b, size) }
func or(m *Machine, a, b uint64, size uint8) uint64  { return m.logical(a|b, size) }
func xor(m *Machine, a, b uint64, size uint8) uint64 { return m.logical(a^b, size) }

func addWithCarry(m *Machine, a, b uint64, size uint8) uint64 {
	return m.sum(a, b, m.flags(carry), size)
}

func subWithBorrow(m *Machine, a, b uint64, size uint8) uint64 {
	return m.difference(a, b, m.flags(carry), size)
}

// step is inc or dec, which leave the carry flag alone.
func step(op operation) handler {
	return func(m *Machine, in *inst) {
		flags, unknown := m.Flags, m.unknownFlags
		m.setRM(in, in.size, op(m, m.rm(in, in.size), 1, in.size))
		m.Flags = m.Flags&^carry | flags&carry
		m.unknownFlags = m.unknownFlags&^carry | unknown&carry
	}
}

func addThroughFlag(flag uint64) handler {
	return func(m *Machine, in *inst) {
		size := max(in.size, 4)
		result, carries := sum(m.get(in.Reg, size), m.rm(in, size), bit(m.flags(flag) != 0))
		m.set(in.Reg, size, result)
		m.setFlags(signBit(carries, size)*flag, flag, 0)
	}
}

package emulate

// A shift moves a value by a count that is not 0. It returns the carry flag,
// and the overflow flag that a count of 1 would give.
type shift func(value, count uint64, size uint8) (result, carryOut, overflows uint64)

func (t *table) addShifts() {
	shifts := map[int]shift{0: rotateLeft, 1: rotateRight, 4: shiftLeft, 5: shiftRight, 6: shiftLeft, 7: shiftSigned}
	for reg, op := range shifts {
		flags := uint64(status)
		if reg < 4 {
			flags = carry | overflow
		}
		t.addSized(0xc0, reg, func(m *Machine, in *inst) { m.shift(in, op, uint64(in.Imm), flags) })
		t.addSized(0xd0, reg, func(m *Machine, in *inst) { m.shift(in, op, 1, flags) })
		t.addSized(0xd2, reg, func(m *Machine, in *inst) { m.shift(in, op, m.get(rcx, 1), flags) })
	}
	t.addSized(0xd0, 2, rotateThroughCarry)
	t.addSized(0xd0, 3, rotateThroughCarry)
	t.addRange(np|0x0fa4, 2, shiftDouble)
	t.addRange(np|0x0fac, 2, shiftDouble)

	for prefix, op := range map[form]shift{p66: shiftLeft, pF2: shiftRight, pF3: shiftSigned} { // shlx, shrx, sarx
		t.add(vex|prefix|0x38f7, func(m *Machine, in *inst) {
			result, _, _ := op(m.rm(in, in.size), in.shiftCount(m.get(in.V, 1)), in.size)
			m.setReg(in, result)
		})
	}
	t.add(vex|pF2|0x3af0, func(m *Machine, in *inst) { // rorx
		result, _, _ := rotateRight(m.rm(in, in.size), in.shiftCount(uint64(in.Imm)), in.size)
		m.setReg(in, result)
	})
}

func (in *inst) shiftCount(count uint64) uint64 { return count & (uint64(max(in.size, 4))*8 - 1) }

func (m *Machine) shift(in *inst, op shift, count, flags uint64) {
	count = in.shiftCount(count)
	value := m.rm(in, in.size)
	if count == 0 && !m.tainted {
		m.setRM(in, in.size, value)
		return
	}
	result, carryOut, overflows := op(value, count, in.size)
	undefined := adjust&flags | bit(count != 1)*overflow | bit(count >= 8*uint64(in.size))*carry
	m.setFlags(resultFlags(result, in.size)|carryOut*carry|overflows*overflow, flags, undefined)
	m.setRM(in, in.size, result)
}

func shiftLeft(value, count uint64, size uint8) (result, carryOut, overflows uint64) {
	result, carryOut = value<<count, signBit(value<<(count-1), size)
	return result, carryOut, signBit(result, size) ^ carryOut
}

func shiftRight(value, count uint64, size uint8) (result, carryOut, overflows uint64) {
	return value >> count, value >> (count - 1) & 1, signBit(value, size)
}

func shiftSigned(value, count uint64, size uint8) (result, carryOut, overflows uint64) {
	signed := signExtend(value, size)
	return uint64(signed >> count), uint64(signed>>(count-1)) & 1, 0
}

func rotateLeft(value, count uint64, size uint8) (result, carryOut, overflows uint64) {
	width := 8 * uint64(size)
	count &= width - 1
	result = value<<count | value>>(width-count)
	return result, result & 1, signBit(result, size) ^ result&1
}

func rotateRight(value, count uint64, size uint8) (result, carryOut, overflows uint64) {
	result, _, _ = rotateLeft(value, -count, size)
	return result, signBit(result, size), signBit(result^result<<1, size)
}

// rotateThroughCarry is rcl or rcr by one bit.
func rotateThroughCarry(m *Machine, in *inst) {
	value, carryIn := m.rm(in, in.size), m.flags(carry)
	result, carryOut := value<<1|carryIn, signBit(value, in.size)
	if in.Reg&1 != 0 {
		result, carryOut = value>>1|carryIn<<(8*in.size-1), value&1
	}
	m.setFlags(carryOut*carry|signBit(value^result, in.size)*overflow, carry|overflow, 0)
	m.setRM(in, in.size, result)
}

// shiftDouble is shld or shrd.
func shiftDouble(m *Machine, in *inst) {
	count, fill := uint64(in.Imm), m.reg(in)
	if in.Opcode&1 != 0 {
		count = m.get(rcx, 1)
	}
	m.shift(in, func(value, count uint64, size uint8) (result, carryOut, overflows uint64) {
		if rest := 8*uint64(size) - count; in.Opcode&8 == 0 {
			result, carryOut, _ = shiftLeft(value, count, size)
			result |= fill >> rest
		} else {
			result, carryOut, _ = shiftRight(value, count, size)
			result |= fill << rest
		}
		return result, carryOut, signBit(value^result, size)
	}, count, status)
}

package emulate

import (
	"hash/crc32"
	"math/bits"
)

func (t *table) addBits() {
	for i := range 4 { // bt, bts, btr, btc
		t.add(form(0x0fa3+8*i), func(m *Machine, in *inst) { m.testBitAt(in, i) })
		t.addGroup(0x0fba, 4+i, func(m *Machine, in *inst) { m.testBit(in, i, uint64(in.Imm)) })
	}
	t.addRange(np|p66|0x0fbc, 2, scanBits)
	t.addRange(pF3|0x0fbc, 2, countZeros)
	t.add(pF3|0x0fb8, func(m *Machine, in *inst) { // popcnt
		value := m.rm(in, in.size)
		m.setReg(in, uint64(bits.OnesCount64(value)))
		m.setFlags(bit(value == 0)*zero, status, 0)
	})
	t.addSized(pF2|0x38f0, -1, accumulateCRC)

	t.add(vex|np|0x38f2, func(m *Machine, in *inst) { // andn
		m.setBMI(in, in.Reg, m.rm(in, in.size)&^m.get(in.V, in.size), false)
	})
	t.addGroup(vex|np|0x38f3, 1, lowestBit(func(x uint64) (uint64, bool) { return x & (x - 1), x == 0 })) // blsr
	t.addGroup(vex|np|0x38f3, 2, lowestBit(func(x uint64) (uint64, bool) { return x ^ (x - 1), x == 0 })) // blsmsk
	t.addGroup(vex|np|0x38f3, 3, lowestBit(func(x uint64) (uint64, bool) { return x & -x, x != 0 }))      // blsi

	t.add(vex|np|0x38f5, func(m *Machine, in *inst) { // bzhi
		n := m.get(in.V, 1)
		m.setBMI(in, in.Reg, m.rm(in, in.size)&(1<<n-1), n >= 8*uint64(in.size))
	})
	t.add(vex|np|0x38f7, func(m *Machine, in *inst) { // bextr
		field := m.get(in.V, 2)
		m.setBMI(in, in.Reg, m.rm(in, in.size)>>(field&0xff)&(1<<(field>>8)-1), false)
		m.unknownFlags |= sign
	})
	t.add(vex|pF2|0x38f5, func(m *Machine, in *inst) { m.setReg(in, deposit(m.get(in.V, in.size), m.rm(in, in.size))) })
	t.add(vex|pF3|0x38f5, func(m *Machine, in *inst) { m.setReg(in, extract(m.get(in.V, in.size), m.rm(in, in.size))) })
}

// testBitAt takes the bit's number from a register, which may reach beyond a memory operand.
func (m *Machine) testBitAt(in *inst, change int) {
	number := m.reg(in)
	moved := *in
	if in.Memory {
		disp := int64(in.Disp) + signExtend(number, in.size)>>3&-int64(in.size)
		moved.Disp = int32(disp)
		if m.tainted || int64(moved.Disp) != disp {
			m.stop(UnknownStore)
		}
	}
	m.testBit(&moved, change, number)
}

func (m *Machine) testBit(in *inst, change int, number uint64) {
	value, mask := m.rm(in, in.size), uint64(1)<<(number%(8*uint64(in.size)))
	m.setFlags(bit(value&mask != 0), carry, status&^(carry|zero))
	if change != 0 {
		m.setRM(in, in.size, [4]uint64{1: value | mask, 2: value &^ mask, 3: value ^ mask}[change])
	}
}

// scanBits is bsf or bsr. On zero, every CPU leaves the destination alone.
func scanBits(m *Machine, in *inst) {
	value := m.rm(in, in.size)
	switch {
	case m.tainted:
		m.set(in.Reg, 8, 0)
	case value != 0 && in.Opcode&1 == 0:
		m.setReg(in, uint64(bits.TrailingZeros64(value)))
	case value != 0:
		m.setReg(in, uint64(bits.Len64(value)-1))
	}
	m.setFlags(bit(value == 0)*zero, zero, status&^zero)
}

// countZeros is tzcnt or lzcnt.
func countZeros(m *Machine, in *inst) {
	value, width := m.rm(in, in.size), 8*int(in.size)
	count := min(bits.TrailingZeros64(value), width)
	if in.Opcode&1 != 0 {
		count = width - bits.Len64(value)
	}
	m.setReg(in, uint64(count))
	m.setFlags(bit(value == 0)*carry|bit(count == 0)*zero, carry|zero, status&^(carry|zero))
}

func accumulateCRC(m *Machine, in *inst) {
	table := crc32.MakeTable(crc32.Castagnoli)
	crc, data := uint32(m.get(in.Reg, 4)), m.rm(in, in.size)
	for range in.size {
		crc, data = table[byte(crc)^byte(data)]^crc>>8, data>>8
	}
	m.set(in.Reg, 4, uint64(crc))
}

func (m *Machine) setBMI(in *inst, register uint8, result uint64, carries bool) {
	m.set(register, in.size, result)
	m.setFlags(resultFlags(result, in.size)|bit(carries), status, adjust|parity)
}

func lowestBit(op func(uint64) (result uint64, carries bool)) handler {
	return func(m *Machine, in *inst) {
		result, carries := op(m.rm(in, in.size))
		m.setBMI(in, in.V, result, carries)
	}
}

func deposit(value, mask uint64) (result uint64) {
	for ; mask != 0; mask, value = mask&(mask-1), value>>1 {
		result |= mask & -mask * (value & 1)
	}
	return result
}

func extract(value, mask uint64) (result uint64) {
	for i := 0; mask != 0; mask, i = mask&(mask-1), i+1 {
		result |= bit(value&mask&-mask != 0) << i
	}
	return result
}

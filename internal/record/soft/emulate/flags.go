package emulate

import "math/bits"

const (
	carry     = 1 << 0
	parity    = 1 << 2
	adjust    = 1 << 4
	zero      = 1 << 6
	sign      = 1 << 7
	direction = 1 << 10
	overflow  = 1 << 11

	status = carry | parity | adjust | zero | sign | overflow
)

// setFlags writes the defined flags, and makes unknown those on which CPUs differ.
func (m *Machine) setFlags(values, defined, undefined uint64) {
	m.Flags = m.Flags&^defined | values&defined
	m.unknownFlags = m.unknownFlags&^defined | undefined
	if m.tainted {
		m.unknownFlags |= defined
	}
}

func (m *Machine) flags(which uint64) uint64 {
	if m.unknownFlags&which != 0 {
		m.tainted = true
	}
	return m.Flags & which
}

// resultFlags are the zero, sign and parity flags of a value.
func resultFlags(value uint64, size uint8) uint64 {
	return bit(value&ones(size) == 0)*zero | signBit(value, size)*sign | uint64(^bits.OnesCount8(uint8(value))&1)*parity
}

// sumFlags are the flags of a sum or a difference, given the carry or borrow out of each bit.
func sumFlags(result, carries uint64, size uint8) uint64 {
	return resultFlags(result, size) | signBit(carries, size)*carry | carries<<1&adjust | signBit(carries^carries<<1, size)*overflow
}

var conditionFlags = [8]uint64{overflow, carry, zero, carry | zero, sign, parity, sign | overflow, zero | sign | overflow}

// condition tests the condition code in the low four bits of an opcode.
func (m *Machine) condition(opcode uint8) bool {
	code := opcode >> 1 & 7
	flags := m.flags(conditionFlags[code])
	if code >= 6 {
		flags = flags&zero | (flags/sign^flags/overflow)&1
	}
	return (flags != 0) != (opcode&1 != 0)
}

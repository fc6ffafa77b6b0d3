package emulate

import "math/bits"

func multiply(a, b uint64, size uint8) (high, low uint64, overflows bool) {
	high, low = bits.Mul64(a, b)
	if size < 8 {
		high = low >> (8 * size)
	}
	return high, low, high != 0
}

func multiplySigned(a, b uint64, size uint8) (high, low uint64, overflows bool) {
	x, y := signExtend(a, size), signExtend(b, size)
	high, low = bits.Mul64(uint64(x), uint64(y))
	high -= uint64(x>>63&y + y>>63&x)
	if size < 8 {
		high = low >> (8 * size)
	}
	return high, low, (high+signBit(low, size))&ones(size) != 0
}

func (m *Machine) setProductFlags(overflows bool) {
	m.setFlags(-bit(overflows), carry|overflow, status&^(carry|overflow))
}

// setPair writes rdx:rax, or ah:al.
func (m *Machine) setPair(high, low uint64, size uint8) {
	m.set(rax, size, low)
	if size == 1 {
		m.setHighByte(rax, high)
	} else {
		m.set(rdx, size, high)
	}
}

func multiplyWide(op func(a, b uint64, size uint8) (high, low uint64, overflows bool)) handler {
	return func(m *Machine, in *inst) {
		high, low, overflows := op(m.get(rax, in.size), m.rm(in, in.size), in.size)
		m.setPair(high, low, in.size)
		m.setProductFlags(overflows)
	}
}

func (m *Machine) truncatedProduct(in *inst, factor uint64) {
	_, low, overflows := multiplySigned(m.rm(in, in.size), factor, in.size)
	m.setReg(in, low)
	m.setProductFlags(overflows)
}

// dividend reads rdx:rax, or ah:al, as 128 bits.
func (m *Machine) dividend(size uint8, signed bool) (high, low uint64) {
	switch size {
	case 8:
		return m.get(rdx, 8), m.get(rax, 8)
	case 1:
		low = m.get(rax, 2)
	default:
		low = m.get(rdx, size)<<(8*size) | m.get(rax, size)
	}
	if signed {
		low = uint64(signExtend(low, 2*size))
		high = -signBit(low, 8)
	}
	return high, low
}

func divide(m *Machine, in *inst) {
	signed := in.Reg&1 != 0
	high, low := m.dividend(in.size, signed)
	divisor, limit := m.rm(in, in.size), ones(in.size)
	var negativeDividend, negativeQuotient bool
	if signed {
		negativeDividend = int64(high) < 0
		negativeQuotient = negativeDividend != (signBit(divisor, in.size) != 0)
		if negativeDividend {
			high, low = ^high+bit(low == 0), -low
		}
		divisor, limit = absolute(divisor, 0, in.size), limit>>1+bit(negativeQuotient)
	}
	var quotient, remainder uint64
	if high < divisor {
		quotient, remainder = bits.Div64(high, low, divisor)
	}
	if (high >= divisor || quotient > limit) && !m.tainted {
		m.stop(Trap)
	}
	if negativeQuotient {
		quotient = -quotient
	}
	if negativeDividend {
		remainder = -remainder
	}
	m.setPair(remainder, quotient, in.size)
	m.setFlags(0, 0, status)
}

func absolute(a, _ uint64, size uint8) uint64 {
	if signBit(a, size) != 0 {
		return -a & ones(size)
	}
	return a
}

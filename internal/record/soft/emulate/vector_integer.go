package emulate

import "math/bits"

// A laneOp computes an element from those in the same place of two sources.
type laneOp func(a, b uint64, size uint8) uint64

// lanes applies an operation to each pair of elements.
func lanes(size uint8, op laneOp) handler {
	return func(m *Machine, in *inst) {
		element := in.element(size)
		m.mapLanes(in, element, m.vector(in.first(), in.width()), m.vectorRM(in, in.width(), element), op)
	}
}

// unaryLanes gives the operation the only source as a, and the immediate as b.
func unaryLanes(size uint8, op laneOp) handler {
	return func(m *Machine, in *inst) {
		element := in.element(size)
		m.operands.a.fill(in.width(), element, uint64(uint8(in.Imm)))
		m.mapLanes(in, element, m.vectorRM(in, in.width(), element), &m.operands.a, op)
	}
}

func (m *Machine) mapLanes(in *inst, element uint8, a, b *vector, op laneOp) {
	result := &m.operands.result
	for i := range in.width() / int(element) {
		result.setLane(i, element, op(a.lane(i, element), b.lane(i, element), element))
	}
	m.setVector(in, in.Reg, result, in.width(), element)
}

// cancelling is like lanes, for an operation whose result is the same whatever
// a register holds, if that is both sources. Compilers clear registers so.
func cancelling(size uint8, op laneOp) handler {
	general := lanes(size, op)
	return func(m *Machine, in *inst) {
		if in.Memory || in.RM != in.first() {
			general(m, in)
			return
		}
		clear(m.operands.a[:])
		m.mapLanes(in, in.element(size), &m.operands.a, &m.operands.a, op)
	}
}

func addLanes(a, b uint64, _ uint8) uint64    { return a + b }
func subLanes(a, b uint64, _ uint8) uint64    { return a - b }
func mulLanes(a, b uint64, _ uint8) uint64    { return a * b }
func andLanes(a, b uint64, _ uint8) uint64    { return a & b }
func andNotLanes(a, b uint64, _ uint8) uint64 { return ^a & b }
func orLanes(a, b uint64, _ uint8) uint64     { return a | b }
func xorLanes(a, b uint64, _ uint8) uint64    { return a ^ b }
func minUnsigned(a, b uint64, _ uint8) uint64 { return min(a, b) }
func maxUnsigned(a, b uint64, _ uint8) uint64 { return max(a, b) }
func average(a, b uint64, _ uint8) uint64     { return (a + b + 1) / 2 }

func signed(op func(a, b int64, size uint8) int64) laneOp {
	return func(a, b uint64, size uint8) uint64 {
		return uint64(op(signExtend(a, size), signExtend(b, size), size))
	}
}

func saturate(value int64, size uint8) int64 {
	limit := int64(ones(size) >> 1)
	return max(-limit-1, min(value, limit))
}

func (t *table) addVectorIntegers() {
	// Each row lists opcodes for elements of 1, 2, 4 and 8 bytes. 0 is none.
	for _, row := range []struct {
		opcodes [4]form
		op      laneOp
	}{
		{[4]form{0x0ffc, 0x0ffd, 0x0ffe, 0x0fd4}, addLanes},
		{[4]form{0x0ff8, 0x0ff9, 0x0ffa, 0x0ffb}, subLanes},
		{[4]form{0x0fdc, 0x0fdd}, func(a, b uint64, size uint8) uint64 { return min(a+b, ones(size)) }},
		{[4]form{0x0fd8, 0x0fd9}, func(a, b uint64, _ uint8) uint64 { return a - min(a, b) }},
		{[4]form{0x0fec, 0x0fed}, signed(func(a, b int64, size uint8) int64 { return saturate(a+b, size) })},
		{[4]form{0x0fe8, 0x0fe9}, signed(func(a, b int64, size uint8) int64 { return saturate(a-b, size) })},
		{[4]form{0x0fda, 0x383a, 0x383b}, minUnsigned},
		{[4]form{0x0fde, 0x383e, 0x383f}, maxUnsigned},
		{[4]form{0x3838, 0x0fea, 0x3839}, signed(func(a, b int64, _ uint8) int64 { return min(a, b) })},
		{[4]form{0x383c, 0x0fee, 0x383d}, signed(func(a, b int64, _ uint8) int64 { return max(a, b) })},
		{[4]form{0x3808, 0x3809, 0x380a}, signed(func(a, b int64, _ uint8) int64 { return a * max(-1, min(b, 1)) })},
		{[4]form{0x0fe0, 0x0fe3}, average},
		{[4]form{1: 0x0fd5, 2: 0x3840}, mulLanes},
		{[4]form{1: 0x0fe4}, func(a, b uint64, _ uint8) uint64 { return a * b >> 16 }},
		{[4]form{1: 0x0fe5}, signed(func(a, b int64, _ uint8) int64 { return a * b >> 16 })},
		{[4]form{3: 0x0ff4}, func(a, b uint64, _ uint8) uint64 { return a & ones(4) * (b & ones(4)) }},
		{[4]form{3: 0x3828}, func(a, b uint64, _ uint8) uint64 { return uint64(signExtend(a, 4) * signExtend(b, 4)) }},
		{[4]form{2: 0x0ff5}, multiplyAddWords},
		{[4]form{3: 0x0ff6}, sumOfDifferences},
	} {
		for i, opcode := range row.opcodes {
			if opcode == 0 {
				continue
			}
			if i == 2 && opcode>>8 == 0x38 { // EVEX widens these to 8 bytes
				t.add(evex|p66|opcode, lanes(byW, row.op))
			}
			t.add(all|p66|opcode, lanes(1<<i, row.op))
		}
	}
	for i := range form(4) {
		t.add(all|p66|0x381c+i, unaryLanes(1<<i, absolute))
	}
	t.add(evex|p66|0x3855, unaryLanes(byW, func(a, _ uint64, _ uint8) uint64 { return uint64(bits.OnesCount64(a)) }))

	for i, op := range []laneOp{andLanes, andNotLanes, orLanes, xorLanes} {
		run := lanes(byW, op)
		if i%2 == 1 {
			run = cancelling(byW, op)
		}
		t.add(all|np|p66|0x0f54+form(i), run)
		t.add(all|p66|[]form{0x0fdb, 0x0fdf, 0x0feb, 0x0fef}[i], run)
	}
	t.add(evex|p66|0x3a25, ternaryLogic)
	t.addVectorShifts()
}

func multiplyAddWords(a, b uint64, _ uint8) uint64 {
	return uint64(signExtend(a, 2)*signExtend(b, 2) + signExtend(a>>16, 2)*signExtend(b>>16, 2))
}

func sumOfDifferences(a, b uint64, _ uint8) (sum uint64) {
	for ; a|b != 0; a, b = a>>8, b>>8 {
		sum += max(a&0xff, b&0xff) - min(a&0xff, b&0xff)
	}
	return sum
}

func ternaryLogic(m *Machine, in *inst) {
	element, result := in.element(byW), &m.operands.result
	a, b, c := m.vector(in.Reg, in.width()), m.vector(in.V, in.width()), m.vectorRM(in, in.width(), element)
	for i := range in.width() / 8 {
		var value uint64
		for row := range uint64(8) { // of the truth table
			matches := (a.lane(i, 8) ^ (row>>2 - 1)) & (b.lane(i, 8) ^ (row>>1&1 - 1)) & (c.lane(i, 8) ^ (row&1 - 1))
			value |= -(uint64(in.Imm) >> row & 1) & matches
		}
		result.setLane(i, 8, value)
	}
	m.setVector(in, in.Reg, result, in.width(), element)
}

func (t *table) addVectorShifts() {
	left := func(a, count uint64, _ uint8) uint64 { return a << count }
	right := func(a, count uint64, _ uint8) uint64 { return a >> count }
	signedRight := func(a, count uint64, size uint8) uint64 { return uint64(signExtend(a, size) >> count) }
	for i, op := range []laneOp{right, signedRight, left} {
		byRegister, reg := 0x0fd1+0x10*form(i), 2+2*i
		t.add(evex|p66|byRegister+1, shiftLanes(byW, op))
		t.addGroup(evex|p66|0x0f72, reg, intoFirst(unaryLanes(byW, op)))
		for size := range form(3) {
			if i != 1 || size != 2 {
				t.add(all|p66|byRegister+size, shiftLanes(2<<size, op))
				t.addGroup(all|p66|0x0f71+size, reg, intoFirst(unaryLanes(2<<size, op)))
			}
		}
		t.add(avx|p66|0x3845+form(i), lanes(byW, op))
	}
	t.addGroup(all|p66|0x0f73, 3, intoFirst(shiftBytes(1)))
	t.addGroup(all|p66|0x0f73, 7, intoFirst(shiftBytes(-1)))
}

// intoFirst is for opcodes that ModRM.reg extends. Their destination is
// VEX.vvvv, or without VEX their source.
func intoFirst(run handler) handler {
	return func(m *Machine, in *inst) {
		moved := &m.operands.inst
		*moved = *in
		moved.Reg = in.RM
		moved.Reg = moved.first()
		run(m, moved)
	}
}

func shiftLanes(size uint8, op laneOp) handler {
	return func(m *Machine, in *inst) {
		element := in.element(size)
		m.operands.a.fill(in.width(), element, min(m.vectorRM(in, 16, 8).lane(0, 8), 64))
		m.mapLanes(in, element, m.vector(in.first(), in.width()), &m.operands.a, op)
	}
}

func shiftBytes(towardsLow int) handler {
	return rearrange(1, false, func(s *sources, i int) uint64 {
		if from := i%16 + towardsLow*s.imm; from >= 0 && from < 16 {
			return uint64(s.b[i&^15+from])
		}
		return 0
	})
}

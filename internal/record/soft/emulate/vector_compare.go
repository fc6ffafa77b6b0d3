package emulate

// A predicate compares two elements. imm is the instruction's immediate.
type predicate func(a, b uint64, size, imm uint8) bool

func equal(a, b uint64, _, _ uint8) bool      { return a == b }
func greater(a, b uint64, size, _ uint8) bool { return signExtend(a, size) > signExtend(b, size) }
func overlap(a, b uint64, _, _ uint8) bool    { return a&b != 0 }
func disjoint(a, b uint64, _, _ uint8) bool   { return a&b == 0 }

func unsignedRelation(a, b uint64, _, imm uint8) bool {
	return [4]bool{a == b, a < b, a <= b}[imm&3] != (imm&4 != 0)
}

func signedRelation(a, b uint64, size, imm uint8) bool {
	top := uint64(1) << (8*size - 1)
	return unsignedRelation(a^top, b^top, size, imm)
}

func (t *table) addVectorCompares() {
	for i := range 4 {
		size := uint8(1) << i
		pcmpeq, pcmpgt := []form{0x0f74, 0x0f75, 0x0f76, 0x3829}[i], []form{0x0f64, 0x0f65, 0x0f66, 0x3837}[i]
		for opcode, holds := range map[form]predicate{pcmpeq: equal, pcmpgt: greater} {
			t.add(sseVEX|p66|opcode, cancelling(size, func(a, b uint64, size uint8) uint64 { return -bit(holds(a, b, size, 0)) }))
			t.add(evex|p66|opcode, compareToMask(size, holds))
		}
	}
	for _, row := range []struct {
		narrow, wide form
		holds        predicate
	}{
		{p66 | 0x3a3e, p66 | 0x3a1e, unsignedRelation}, {p66 | 0x3a3f, p66 | 0x3a1f, signedRelation}, // vpcmp
		{p66 | 0x3826, p66 | 0x3827, overlap}, {pF3 | 0x3826, pF3 | 0x3827, disjoint}, // vptestm, vptestnm
	} {
		t.add(evex|row.narrow, byWidth(compareToMask(1, row.holds), compareToMask(2, row.holds)))
		t.add(evex|row.wide, compareToMask(byW, row.holds))
	}

	for f, size := range map[form]uint8{p66 | 0x0fd7: 1, np | 0x0f50: 4, p66 | 0x0f50: 8} { // pmovmskb, movmskps
		t.add(sseVEX|registerOnly|f, func(m *Machine, in *inst) { m.set(in.Reg, 4, m.signs(in.RM, in.width(), size)) })
	}
	t.add(sseVEX|p66|0x3817, testVector(^uint64(0)))
	t.add(vex|p66|0x380e, testVector(1<<63|1<<31))
	t.add(vex|p66|0x380f, testVector(1<<63))
}

func compareToMask(size uint8, holds predicate) handler {
	return func(m *Machine, in *inst) {
		element := in.element(size)
		a, b := m.vector(in.V, in.width()), m.vectorRM(in, in.width(), element)
		var mask uint64
		for i := range in.width() / int(element) {
			mask |= bit(holds(a.lane(i, element), b.lane(i, element), element, uint8(in.Imm))) << i
		}
		m.setMask(in.Reg, mask&m.writeMask(in))
	}
}

// signs gathers the top bit of each of a register's elements.
func (m *Machine) signs(register uint8, width int, element uint8) (mask uint64) {
	v := m.vector(register, width)
	for i := range width / int(element) {
		mask |= uint64(v[(i+1)*int(element)-1]>>7) << i
	}
	return mask
}

func testVector(tested uint64) handler {
	return func(m *Machine, in *inst) {
		a, b := m.vector(in.Reg, in.width()), m.vectorRM(in, in.width(), 8)
		var common, onlyB uint64
		for i := range in.width() / 8 {
			common |= a.lane(i, 8) & b.lane(i, 8)
			onlyB |= b.lane(i, 8) &^ a.lane(i, 8)
		}
		m.setTestFlags(common&tested == 0, onlyB&tested == 0)
	}
}

func (m *Machine) setTestFlags(isZero, carries bool) {
	m.setFlags(bit(isZero)*zero|bit(carries)*carry, status, 0)
}

package emulate

import "github.com/proflens/proflens/internal/binary/x86"

func (m *Machine) mask(register, size uint8) uint64 {
	return m.control(m.vectorState().masks[register&7]) & ones(size)
}

func (m *Machine) setMask(register uint8, value uint64) {
	m.vectorState().masks[register&7] = control{value, m.tainted}
}

// maskSize is how many bytes of a mask register most of their instructions use.
func (in *inst) maskSize() uint8 {
	size := uint8(2)
	switch in.Prefix {
	case x86.Prefix66:
		size = 1
	case x86.PrefixF2:
		return in.element(byW)
	}
	if in.W {
		size *= 4
	}
	return size
}

func (t *table) addMasks() {
	const k = vex | np | p66 | registerOnly
	for opcode, op := range map[form]laneOp{
		0x0f41: andLanes, 0x0f42: andNotLanes, 0x0f45: orLanes, 0x0f47: xorLanes, 0x0f4a: addLanes,
		0x0f46: func(a, b uint64, _ uint8) uint64 { return ^(a ^ b) },
	} {
		t.add(k|opcode, func(m *Machine, in *inst) {
			size := in.maskSize()
			m.setMask(in.Reg, op(m.mask(in.V, size), m.mask(in.RM, size), size)&ones(size))
		})
	}
	t.add(k|0x0f44, func(m *Machine, in *inst) { m.setMask(in.Reg, m.mask(in.RM, in.maskSize())^ones(in.maskSize())) })
	t.add(k|0x0f4b, func(m *Machine, in *inst) { // kunpck
		size := min(in.maskSize(), 4)
		m.setMask(in.Reg, m.mask(in.V, size)<<(8*size)|m.mask(in.RM, size))
	})

	t.add(k|0x0f90, func(m *Machine, in *inst) { m.setMask(in.Reg, m.mask(in.RM, in.maskSize())) })
	load := func(m *Machine, in *inst) { m.setMask(in.Reg, m.elementRM(in, in.maskSize())) }
	t.add(vex|np|p66|memoryOnly|0x0f90, load)
	t.add(k|pF2|0x0f92, load)
	t.add(vex|np|p66|memoryOnly|0x0f91, func(m *Machine, in *inst) { m.setRM(in, in.maskSize(), m.mask(in.Reg, 8)) })
	t.add(k|pF2|0x0f93, func(m *Machine, in *inst) { m.set(in.Reg, 8, m.mask(in.RM, in.maskSize())) })

	t.add(k|0x0f98, func(m *Machine, in *inst) { // kortest
		size := in.maskSize()
		either := m.mask(in.Reg, size) | m.mask(in.RM, size)
		m.setTestFlags(either == 0, either == ones(size))
	})
	t.add(k|0x0f99, func(m *Machine, in *inst) { // ktest
		a, b := m.mask(in.Reg, in.maskSize()), m.mask(in.RM, in.maskSize())
		m.setTestFlags(a&b == 0, b&^a == 0)
	})
	t.addRange(vex|p66|registerOnly|0x3a30, 4, shiftMask)

	for i := range form(2) { // vpmovm2b, vpmovb2m and their wider kin
		size := uint8(1) << (2 * i)
		t.add(evex|pF3|registerOnly|0x3828+0x10*i, byWidth(spreadMask(size), spreadMask(2*size)))
		t.add(evex|pF3|registerOnly|0x3829+0x10*i, func(m *Machine, in *inst) {
			m.setMask(in.Reg, m.signs(in.RM, in.width(), size<<bit(in.W)))
		})
	}
}

func shiftMask(m *Machine, in *inst) {
	size := uint8(1) << (in.Opcode&1*2 + uint8(bit(in.W)))
	if value := m.mask(in.RM, size); in.Opcode&2 == 0 {
		m.setMask(in.Reg, value>>uint8(in.Imm))
	} else {
		m.setMask(in.Reg, value<<uint8(in.Imm)&ones(size))
	}
}

func spreadMask(size uint8) handler {
	return func(m *Machine, in *inst) {
		mask := m.mask(in.RM, 8)
		for i := range in.width() / int(size) {
			m.operands.result.setLane(i, size, -(mask >> i & 1))
		}
		m.setVector(in, in.Reg, &m.operands.result, in.width(), size)
	}
}

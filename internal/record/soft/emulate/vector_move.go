package emulate

func (t *table) addVectorMoves() {
	for _, f := range []form{all | np | p66 | 0x0f10, all | np | p66 | 0x0f28} { // movups, movaps
		t.add(f, loadVector(byW))
		t.add(f+1, storeVector(byW))
	}
	t.add(all|p66|pF3|0x0f6f, loadVector(byW)) // movdqa, movdqu
	t.add(all|p66|pF3|0x0f7f, storeVector(byW))
	t.add(evex|pF2|0x0f6f, narrow(loadVector)) // vmovdqu8, vmovdqu16
	t.add(evex|pF2|0x0f7f, narrow(storeVector))
	t.add(sseVEX|pF2|memoryOnly|0x0ff0, loadVector(byW))  // lddqu
	t.add(all|p66|memoryOnly|0x382a, loadVector(byW))     // movntdqa
	t.add(all|np|p66|memoryOnly|0x0f2b, storeVector(byW)) // movntps
	t.add(all|p66|memoryOnly|0x0fe7, storeVector(byW))    // movntdq
	t.add(vex|np|0x0f77, zeroUpper)
	t.addGroup(sseVEX|np|memoryOnly|0x0fae, 2, func(m *Machine, in *inst) { m.vectorState().mxcsr = control{m.rm(in, 4), m.tainted} })
	t.addGroup(sseVEX|np|memoryOnly|0x0fae, 3, func(m *Machine, in *inst) { m.setRM(in, 4, m.control(m.vectorState().mxcsr)) })

	t.addElementMoves()
	t.addBroadcasts()
	t.addLaneMoves()
}

// narrow chooses elements of two bytes under the W bit, and otherwise of one.
func narrow(forSize func(element uint8) handler) handler { return byWidth(forSize(1), forSize(2)) }

func byWidth(w0, w1 handler) handler {
	return func(m *Machine, in *inst) {
		if in.W {
			w1(m, in)
		} else {
			w0(m, in)
		}
	}
}

func loadVector(size uint8) handler {
	return func(m *Machine, in *inst) {
		element := in.element(size)
		m.setVector(in, in.Reg, m.vectorRM(in, in.width(), element), in.width(), element)
	}
}

func storeVector(size uint8) handler {
	return func(m *Machine, in *inst) {
		m.setVectorRM(in, m.vector(in.Reg, in.width()), in.width(), in.element(size))
	}
}

// zeroUpper is vzeroupper or vzeroall.
func zeroUpper(m *Machine, in *inst) {
	s, kept := m.vectorState(), 16-16*int(in.L)
	for i := range 16 {
		clear(s.registers[i][kept:])
		s.unknown[i] &= lowBits(kept)
	}
}

func (t *table) addElementMoves() {
	for prefix, size := range map[form]uint8{pF3: 4, pF2: 8} { // movss, movsd
		t.add(all|prefix|memoryOnly|0x0f10, func(m *Machine, in *inst) { m.setLow(in, in.Reg, size, m.scalarRM(in, size)) })
		t.add(all|prefix|0x0f10, func(m *Machine, in *inst) { m.setElement(in, in.first(), 0, size, m.scalarRM(in, size)) })
		t.add(all|prefix|memoryOnly|0x0f11, func(m *Machine, in *inst) { m.setVectorRM(in, m.vector(in.Reg, int(size)), int(size), size) })
		t.add(all|prefix|0x0f11, func(m *Machine, in *inst) {
			reversed := *in
			reversed.Reg = in.RM
			m.setElement(&reversed, reversed.first(), 0, size, m.vector(in.Reg, int(size)).lane(0, size))
		})
	}
	t.add(all|p66|0x0f6e, func(m *Machine, in *inst) { m.setLow(in, in.Reg, in.element(byW), m.rm(in, in.element(byW))) }) // movd
	t.add(all|p66|0x0f7e, func(m *Machine, in *inst) { m.extractElement(in, in.element(byW), 0) })
	t.add(all|pF3|0x0f7e, func(m *Machine, in *inst) { m.setLow(in, in.Reg, 8, m.scalarRM(in, 8)) }) // movq
	t.add(all|p66|0x0fd6, func(m *Machine, in *inst) { m.setVectorRM(in, m.vector(in.Reg, 8), 8, 8) })

	t.add(all|np|registerOnly|0x0f12, func(m *Machine, in *inst) { // movhlps
		m.setElement(in, in.first(), 0, 8, m.vector(in.RM, 16).lane(1, 8))
	})
	for half, f := range []form{all | np | p66 | 0x0f12, all | np | p66 | 0x0f16} { // movlps, movhps
		t.add(f, func(m *Machine, in *inst) { m.setElement(in, in.first(), half, 8, m.scalarRM(in, 8)) })
		t.add(f+1|memoryOnly, func(m *Machine, in *inst) { m.extractElement(in, 8, half) })
	}

	for f, size := range map[form]uint8{0x3a14: 1, 0x3a15: 2, 0x3a16: byW, 0x3a17: 4} { // pextr
		t.add(all|p66|f, func(m *Machine, in *inst) { m.extractElement(in, in.element(size), in.index(in.element(size))) })
	}
	t.add(all|p66|registerOnly|0x0fc5, func(m *Machine, in *inst) { m.set(in.Reg, 4, m.vector(in.RM, 16).lane(in.index(2), 2)) })
	for f, size := range map[form]uint8{0x3a20: 1, 0x0fc4: 2, 0x3a22: byW} { // pinsr
		t.add(all|p66|f, func(m *Machine, in *inst) {
			element := in.element(size)
			m.setElement(in, in.first(), in.index(element), element, m.elementRM(in, element))
		})
	}
}

// index is the element of an xmm register that the immediate names.
func (in *inst) index(element uint8) int { return int(in.Imm) & (16/int(element) - 1) }

// elementRM is like rm, but never means ah, ch, dh or bh.
func (m *Machine) elementRM(in *inst, element uint8) uint64 {
	if in.Memory {
		return m.rm(in, element)
	}
	return m.get(in.RM, element)
}

// setLow writes a register's first element and clears the others.
func (m *Machine) setLow(in *inst, register, element uint8, value uint64) {
	m.operands.result.setLane(0, element, value)
	m.setVector(in, register, &m.operands.result, int(element), element)
}

func (m *Machine) extractElement(in *inst, element uint8, index int) {
	value := m.vector(in.Reg, (index+1)*int(element)).lane(index, element)
	if in.Memory {
		m.setRM(in, element, value)
	} else {
		m.set(in.RM, max(element, 4), value)
	}
}

func (t *table) addBroadcasts() {
	broadcast := func(size uint8, read func(*Machine, *inst, uint8) uint64) handler {
		return func(m *Machine, in *inst) {
			element := in.element(size)
			m.operands.result.fill(in.width(), element, read(m, in, element))
			m.setVector(in, in.Reg, &m.operands.result, in.width(), element)
		}
	}
	for f, size := range map[form]uint8{0x3878: 1, 0x3879: 2, 0x3858: 4, 0x3818: 4} {
		t.add(avx|p66|f, broadcast(size, (*Machine).scalarRM))
	}
	for f, size := range map[form]uint8{0x387a: 1, 0x387b: 2, 0x387c: byW} {
		t.add(evex|p66|registerOnly|f, broadcast(size, (*Machine).elementRM))
	}
	for f, size := range map[form]int{0x3819: 8, 0x3859: 8, 0x381a: 16, 0x385a: 16, 0x381b: 32, 0x385b: 32} {
		t.add(avx|p66|f, func(m *Machine, in *inst) {
			source := m.vectorRM(in, size, 8)
			for at := 0; at < in.width(); at += size {
				copy(m.operands.result[at:], source[:size])
			}
			m.setVector(in, in.Reg, &m.operands.result, in.width(), in.element(byW))
		})
	}
}

// addLaneMoves adds vinserti128, vextracti128 and their kin.
func (t *table) addLaneMoves() {
	for f, size := range map[form]int{avx | 0x3a18: 16, avx | 0x3a38: 16, evex | 0x3a1a: 32, evex | 0x3a3a: 32} {
		offset := func(in *inst) int { return int(in.Imm) * size & (in.width() - 1) }
		t.add(p66|f, func(m *Machine, in *inst) {
			m.operands.result = *m.vector(in.V, in.width())
			copy(m.operands.result[offset(in):], m.vectorRM(in, size, 8)[:size])
			m.setVector(in, in.Reg, &m.operands.result, in.width(), in.element(byW))
		})
		t.add(p66|f+1, func(m *Machine, in *inst) {
			copy(m.operands.result[:size], m.vector(in.Reg, in.width())[offset(in):])
			m.setVectorRM(in, &m.operands.result, size, in.element(byW))
		})
	}
	for _, f := range []form{0x382c, 0x382d, 0x388c} { // vmaskmov, vpmaskmov
		element := func(in *inst) uint8 { return max(in.element(byW), 4<<(f&1)) }
		t.add(vex|p66|memoryOnly|f, func(m *Machine, in *inst) {
			size := element(in)
			mask, source := m.signs(in.V, in.width(), size), m.vectorRM(in, in.width(), size)
			for i := range in.width() / int(size) {
				m.operands.result.setLane(i, size, source.lane(i, size)*(mask>>i&1))
			}
			m.setVector(in, in.Reg, &m.operands.result, in.width(), size)
		})
		t.add(vex|p66|memoryOnly|f+2, func(m *Machine, in *inst) {
			m.storeElements(in, m.vector(in.Reg, in.width()), in.width(), element(in), m.signs(in.V, in.width(), element(in)))
		})
	}
}

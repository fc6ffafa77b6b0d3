package emulate

// sources are what a shuffle chooses from.
type sources struct {
	a, b  *vector
	size  uint8
	count int // of elements in a vector
	block int // of elements in 16 bytes, within which most shuffles work
	imm   int
	// choices has a bit for each element of a variable blend.
	choices uint64
}

// pick returns element i of the first source, or of the second.
func (s *sources) pick(second bool, i int) uint64 {
	if second {
		return s.b.lane(i, s.size)
	}
	return s.a.lane(i, s.size)
}

// start is the first element of the block that holds element i.
func (s *sources) start(i int) int { return i &^ (s.block - 1) }

// selector is the field of the immediate that governs element i of four.
func (s *sources) selector(i int) int { return s.imm >> (i % 4 * 2) & 3 }

// rearrange makes each element of the result from any of the sources'.
func rearrange(size uint8, readsFirst bool, element func(s *sources, i int) uint64) handler {
	return func(m *Machine, in *inst) {
		s, size := &m.operands.sources, in.element(size)
		s.b, s.imm = m.vectorRM(in, in.width(), size), int(uint8(in.Imm))
		s.size, s.count, s.block = size, in.width()/int(size), 16/int(size)
		if readsFirst {
			s.a = m.vector(in.first(), in.width())
		}
		for i := range s.count {
			m.operands.result.setLane(i, size, element(s, i))
		}
		m.setVector(in, in.Reg, &m.operands.result, in.width(), size)
	}
}

func (t *table) addShuffles() {
	for _, shuffle := range []struct {
		form       form
		size       uint8
		readsFirst bool
		element    func(s *sources, i int) uint64
	}{
		{all | p66 | 0x0f60, 1, true, unpackLow}, {all | p66 | 0x0f68, 1, true, unpackHigh},
		{all | p66 | 0x0f61, 2, true, unpackLow}, {all | p66 | 0x0f69, 2, true, unpackHigh},
		{all | p66 | 0x0f62, 4, true, unpackLow}, {all | p66 | 0x0f6a, 4, true, unpackHigh},
		{all | p66 | 0x0f6c, 8, true, unpackLow}, {all | p66 | 0x0f6d, 8, true, unpackHigh},
		{all | np | 0x0f14, 4, true, unpackLow}, {all | np | 0x0f15, 4, true, unpackHigh},
		{all | p66 | 0x0f14, 8, true, unpackLow}, {all | p66 | 0x0f15, 8, true, unpackHigh},
		{all | p66 | 0x0f70, 4, false, shuffleFour}, {avx | p66 | 0x3a04, 4, false, shuffleFour},
		{avx | p66 | 0x3a00, 8, false, shuffleFour}, {avx | p66 | 0x3a01, 8, false, shuffleFour},
		{all | pF2 | 0x0f70, 2, false, shuffleHalf(0)}, {all | pF3 | 0x0f70, 2, false, shuffleHalf(4)},
		{all | np | 0x0fc6, 4, true, func(s *sources, i int) uint64 { return s.pick(i&2 != 0, s.start(i)+s.selector(i)) }},
		{all | p66 | 0x0fc6, 8, true, func(s *sources, i int) uint64 { return s.pick(i&1 != 0, s.start(i)+s.imm>>i&1) }},
		{avx | p66 | 0x3a05, 8, false, func(s *sources, i int) uint64 { return s.pick(true, s.start(i)+s.imm>>i&1) }},
		{all | pF3 | 0x0f12, 4, false, evenElement}, {all | pF3 | 0x0f16, 4, false, oddElement},
		{all | p66 | 0x3800, 1, true, shuffleBytes},
		{all | p66 | 0x3a0f, 1, true, alignBytes},
		{avx | p66 | 0x3816, byW, true, permute}, {avx | p66 | 0x3836, byW, true, permute},
		{vex | p66 | 0x3a06, 8, true, permuteBlocks}, {vex | p66 | 0x3a46, 8, true, permuteBlocks},
		{sseVEX | p66 | 0x3a0c, 4, true, blend}, {sseVEX | p66 | 0x3a0d, 8, true, blend},
		{sseVEX | p66 | 0x3a0e, 2, true, blend}, {vex | p66 | 0x3a02, 4, true, blend},
		{sseVEX | p66 | 0x0f63, 1, true, packSigned}, {sseVEX | p66 | 0x0f6b, 2, true, packSigned},
		{sseVEX | p66 | 0x0f67, 1, true, packUnsigned}, {sseVEX | p66 | 0x382b, 2, true, packUnsigned},
	} {
		t.add(shuffle.form, rearrange(shuffle.size, shuffle.readsFirst, shuffle.element))
	}

	duplicate := rearrange(8, false, evenElement)
	t.add(all|pF2|0x0f12, func(m *Machine, in *inst) { // movddup
		if in.L != 0 {
			duplicate(m, in)
			return
		}
		m.operands.result.fill(16, 8, m.scalarRM(in, 8))
		m.setVector(in, in.Reg, &m.operands.result, 16, 8)
	})
	for f, size := range map[form]uint8{0x3810: 1, 0x3814: 4, 0x3815: 8, vex | 0x3a4c: 1, vex | 0x3a4a: 4, vex | 0x3a4b: 8} {
		t.add(p66|f, blendBySigns(size))
	}
	for i, sizes := range [][2]uint8{{1, 2}, {1, 4}, {1, 8}, {2, 4}, {2, 8}, {4, 8}} {
		t.add(all|p66|0x3820+form(i), resize(sizes[0], sizes[1], func(x uint64) uint64 { return uint64(signExtend(x, sizes[0])) }))
		t.add(all|p66|0x3830+form(i), resize(sizes[0], sizes[1], func(x uint64) uint64 { return x }))
	}
}

func unpackLow(s *sources, i int) uint64   { return s.pick(i&1 != 0, s.start(i)+i%s.block/2) }
func unpackHigh(s *sources, i int) uint64  { return s.pick(i&1 != 0, s.start(i)+(s.block+i%s.block)/2) }
func shuffleFour(s *sources, i int) uint64 { return s.pick(true, i&^3+s.selector(i)) }
func evenElement(s *sources, i int) uint64 { return s.pick(true, i&^1) }
func oddElement(s *sources, i int) uint64  { return s.pick(true, i|1) }
func permute(s *sources, i int) uint64     { return s.pick(true, int(s.pick(false, i))&(s.count-1)) }
func blend(s *sources, i int) uint64       { return s.pick(s.imm>>(i%8)&1 != 0, i) }

func shuffleHalf(half int) func(*sources, int) uint64 {
	return func(s *sources, i int) uint64 {
		if i&4 == half {
			return shuffleFour(s, i)
		}
		return s.pick(true, i)
	}
}

func shuffleBytes(s *sources, i int) uint64 {
	return uint64(s.a[i&^15+int(s.b[i]&15)]) * bit(s.b[i] < 0x80)
}

func alignBytes(s *sources, i int) uint64 {
	from := i%16 + s.imm
	return s.pick(from < 16, s.start(i)+from%16) * bit(from < 32)
}

func permuteBlocks(s *sources, i int) uint64 {
	selector := s.imm >> (i / 2 * 4)
	return s.pick(selector&2 != 0, selector&1*2+i&1) * bit(selector&8 == 0)
}

// wide returns the element of twice the size that is packed into element i.
func (s *sources) wide(i int) int64 {
	source, half := s.a, s.block/2
	if i%s.block >= half {
		source = s.b
	}
	return signExtend(source.lane(s.start(i)/2+i%half, 2*s.size), 2*s.size)
}

func packSigned(s *sources, i int) uint64   { return uint64(saturate(s.wide(i), s.size)) }
func packUnsigned(s *sources, i int) uint64 { return min(uint64(max(s.wide(i), 0)), ones(s.size)) }

// blendBySigns takes its choices from xmm0, or under VEX from the register in the immediate.
func blendBySigns(size uint8) handler {
	run := rearrange(size, true, func(s *sources, i int) uint64 { return s.pick(s.choices>>i&1 != 0, i) })
	return func(m *Machine, in *inst) {
		m.operands.sources.choices = m.signs(uint8(in.Imm)>>4, in.width(), size)
		run(m, in)
	}
}

// resize converts elements to another size. The larger kind fills the vector.
func resize(from, to uint8, convert func(uint64) uint64) handler {
	return func(m *Machine, in *inst) {
		count := in.width() / int(max(from, to))
		source := m.vectorRM(in, count*int(from), from)
		for i := range count {
			m.operands.result.setLane(i, to, convert(source.lane(i, from)))
		}
		m.setVector(in, in.Reg, &m.operands.result, count*int(to), to)
	}
}

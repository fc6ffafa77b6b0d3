package emulate

import "github.com/proflens/proflens/internal/binary/x86"

// addOpaque adds the vector instructions that are not computed but are known to
// write one register only. A burst goes on past them. They come last, so that
// their ranges may include opcodes that have a handler.
func (t *table) addOpaque() {
	for _, span := range []struct {
		first form
		last  uint8
	}{
		{all | 0x0f51, 0x5f}, {all | p66 | 0x0f63, 0x63}, {all | p66 | 0x0f67, 0x67}, {all | p66 | 0x0f6b, 0x6b},
		{evex | np | p66 | 0x0f78, 0x79}, {evex | 0x0f7a, 0x7b}, {all | p66 | pF2 | 0x0f7c, 0x7d},
		{all | p66 | pF2 | 0x0fd0, 0xd0}, {all | p66 | pF2 | pF3 | 0x0fe6, 0xe6},
		{all | p66 | 0x3801, 0x0d}, {avx | p66 | 0x3810, 0x15}, {evex | p66 | 0x382b, 0x2d}, {all | p66 | 0x3841, 0x44},
		{evex | p66 | 0x384c, 0x4f}, {avx | 0x3850, 0x54}, {evex | p66 | 0x3862, 0x62}, {evex | p66 | 0x3864, 0x66},
		{evex | p66 | 0x3870, 0x77}, {evex | p66 | 0x387d, 0x7f}, {evex | p66 | 0x3883, 0x83}, {evex | p66 | 0x3888, 0x89},
		{evex | p66 | 0x388d, 0x8d}, {avx | p66 | 0x3896, 0x97}, {avx | p66 | 0x38a6, 0xa7}, {avx | p66 | 0x38b4, 0xb7},
		{evex | p66 | 0x38c4, 0xc4}, {np | 0x38c8, 0xcd}, {all | p66 | 0x38cf, 0xcf}, {all | p66 | 0x38db, 0xdf},
		{evex | p66 | 0x3a03, 0x03}, {evex | p66 | 0x3a08, 0x0b}, {all | p66 | 0x3a21, 0x21}, {evex | p66 | 0x3a23, 0x27},
		{all | p66 | 0x3a40, 0x44}, {evex | p66 | 0x3a50, 0x57}, {evex | p66 | 0x3a70, 0x73},
		{np | 0x3acc, 0xcc}, {all | p66 | 0x3ace, 0xcf}, {sseVEX | p66 | 0x3adf, 0xdf},
	} {
		t.addRange(span.first, form(span.last-uint8(span.first))+1, opaque)
	}
	for reg := range 2 { // vpror, vprol
		t.addGroup(evex|p66|0x0f72, reg, intoFirst(opaque))
	}
	t.addRange(avx|p66|memoryOnly|0x3890, 4, gather)
}

func opaque(m *Machine, in *inst) {
	unknown := ^uint64(0)
	if in.Encoding == x86.Legacy {
		unknown = lowBits(16)
	}
	m.vectorState().unknown[in.Reg] |= unknown
}

func gather(m *Machine, in *inst) {
	opaque(m, in)
	if in.Encoding == x86.EVEX {
		m.setMask(in.Mask, 0)
	} else {
		m.setLow(in, in.V, 8, 0)
	}
}

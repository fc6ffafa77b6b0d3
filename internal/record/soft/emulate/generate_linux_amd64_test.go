package emulate

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/proflens/proflens/internal/binary/x86"
)

type generator struct{ *rand.Rand }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// choose returns the index of one of count consecutive bits of f, from first.
func (g generator) choose(f, first form, count int) byte {
	for {
		if i := g.IntN(count); f&(first<<i) != 0 {
			return byte(i)
		}
	}
}

// value favours the edges of integers and floats.
func (g generator) value() uint64 {
	floats := []float64{0, math.Copysign(0, -1), 0.5, 1, -2.5, 1 << 31, -(1 << 63), math.Inf(1), math.NaN(), 5e-324, 1e-42,
		g.NormFloat64() * 1000}
	switch g.IntN(8) {
	case 0:
		return uint64(g.IntN(70))
	case 1:
		return -uint64(g.IntN(3))
	case 2:
		return 1<<(8<<g.IntN(4)-1) - uint64(g.IntN(2))
	case 3:
		return math.Float64bits(floats[g.IntN(len(floats))])
	case 4:
		return fromFloat(floats[g.IntN(len(floats))], 4)<<32 | fromFloat(floats[g.IntN(len(floats))], 4)
	case 5:
		return g.Uint64() & 0x0303030303030303
	}
	return g.Uint64()
}

func (g generator) fill(data []byte) {
	for ; len(data) >= 8; data = data[8:] {
		binary.LittleEndian.PutUint64(data, g.value())
	}
}

// instruction encodes a form with random operands. The CPU may well refuse it.
func (g generator) instruction(f form, reg int) []byte {
	opcodeMap := map[uint8]byte{0x0f: x86.Map0F, 0x38: x86.Map0F38, 0x3a: x86.Map0F3A}[uint8(f>>8)]
	prefix, w := g.choose(f, np, 4), byte(g.IntN(2))
	if f&np != 0 && f&pF2 != 0 && g.oneIn(2) {
		prefix = 0
	}
	v := byte(g.IntN(16) * g.IntN(2))
	var code []byte
	if g.oneIn(16) {
		code = append(code, []byte{x86.SegmentFS, 0x67}[g.IntN(2)])
	}
	extensions := byte(g.IntN(16)|g.IntN(16)|g.IntN(16)) << 4
	switch g.choose(f, sse, 3) {
	case 0:
		code = append(code, [][]byte{nil, {0x66}, {0xf3}, {0xf2}}[prefix]...)
		if g.oneIn(2) {
			code = append(code, 0x40|byte(g.IntN(16)))
		}
		code = append(code, [][]byte{nil, {0x0f}, {0x0f, 0x38}, {0x0f, 0x3a}}[opcodeMap]...)
	case 1:
		code = append(code, 0xc4, extensions&0xe0|opcodeMap, w<<7|^v&15<<3|byte(g.IntN(2))<<2|prefix)
	default:
		last := byte(g.IntN(3))<<5 | byte(bit(g.oneIn(6)))<<4 | byte(bit(v < 12))<<3
		if g.oneIn(2) {
			last |= byte(g.IntN(8)) | byte(g.IntN(2))<<7
		}
		code = append(code, 0x62, extensions|opcodeMap, w<<7|^v&15<<3|4|prefix, last)
	}
	modRM := byte(g.Uint32())
	if reg >= 0 {
		modRM = modRM&^0x38 | byte(reg)<<3
	}
	if f&registerOnly != 0 || f&memoryOnly == 0 && g.oneIn(3) {
		modRM |= 0xc0
	}
	code = append(code, byte(f), modRM)
	for range 2 {
		code = binary.LittleEndian.AppendUint64(code, g.value())
	}
	return code
}

// registers point the instruction's memory operands into the CPU's data.
func (g generator) registers(c *cpu, in x86.Inst) Registers {
	state := Registers{IP: c.code, Flags: g.Uint64()&status | 0x202, FS: 64}
	for i := range state.General {
		state.General[i] = g.value()
	}
	middle := func() uint64 { return c.data + dataSize/2 - uint64(g.IntN(2)*g.IntN(40)) }
	state.General[rsp] = middle()
	switch {
	case isString(in):
		state.General[rsi], state.General[rdi], state.General[rcx] = middle(), middle()+uint64(g.IntN(2)*128), uint64(g.IntN(20))
		state.Flags |= bit(g.oneIn(4)) * direction
	case in.Map == x86.MapOneByte && in.Opcode == 0xc9:
		state.General[rbp] = middle()
	case in.Memory && in.Base < 16:
		if in.Index < 16 {
			state.General[in.Index] = uint64(g.IntN(2) * 64)
		}
		state.General[in.Base] = middle() - uint64(int64(in.Disp))
		if in.Encoding == x86.EVEX && in.ShortDisp {
			state.General[in.Base] = middle() - uint64(int64(in.Disp)<<g.IntN(7))
		}
	}
	return state
}

func isString(in x86.Inst) bool {
	return in.Map == x86.MapOneByte && in.Opcode >= 0xa4 && in.Opcode <= 0xaf && in.Opcode&^1 != 0xa8
}

// vectors fills every vector and mask register.
func (g generator) vectors(area []byte) {
	const presentOffset, sseAndAVX = 512, 6
	mxcsr := uint32(0x1f80)
	if g.oneIn(20) {
		mxcsr |= g.Uint32() & 0xe040
	}
	binary.LittleEndian.PutUint32(area[mxcsrOffset:], mxcsr)
	g.x87(area)
	g.fill(area[xmmOffset : xmmOffset+256])
	g.fill(area[ymmOffset:min(ymmOffset+256, len(area))])
	if offset := avx512Offset(area); offset != 0 {
		g.fill(area[offset : offset+avx512Size])
	}
	area[presentOffset] |= area[featuresOffset] & (sseAndAVX | avx512Features)
}

// x87 leaves six numbers on the stack, and a random rounding mode.
func (g generator) x87(area []byte) {
	const top, presentOffset = 2, 512
	binary.LittleEndian.PutUint16(area, 0x37f|uint16(g.IntN(4))<<10)
	binary.LittleEndian.PutUint16(area[x87StatusOffset:], top<<11)
	area[4] = 0xff &^ (1<<top - 1)
	for i := range 8 {
		binary.LittleEndian.PutUint64(area[32+16*i:], g.value()|1<<63)
		binary.LittleEndian.PutUint64(area[40+16*i:], uint64(0x3ffc+g.IntN(8)|g.IntN(2)<<15))
	}
	area[presentOffset] |= 1
}

// blur makes parts of the machine's state unknown, and wrong.
func (g generator) blur(m *Machine, c *cpu) {
	for i := range m.General {
		if at := g.IntN(32); at < 8 {
			m.unknown[i] = 1 << at
			m.General[i] ^= uint64(g.Uint32()&0xff) << (8 * at)
		}
	}
	m.unknownFlags = g.Uint64() & g.Uint64() & status
	m.Flags ^= m.unknownFlags
	s := m.vectorState()
	for i := range s.registers {
		if at := g.IntN(16 << g.IntN(3)); g.oneIn(3) {
			s.unknown[i] |= 1 << at
			s.registers[i][at] ^= byte(g.Uint32())
		}
	}
	s.masks[g.IntN(8)] = control{g.Uint64(), true}
	m.tainted = true
	m.store(c.data+dataSize/2+uint64(g.IntN(32)), 1, g.Uint64())
}

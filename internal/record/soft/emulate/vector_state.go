package emulate

import "encoding/binary"

// A vector is a register's bytes, or an operand's.
type vector [64]byte

func (v *vector) lane(i int, size uint8) uint64 {
	switch size {
	case 1:
		return uint64(v[i])
	case 2:
		return uint64(binary.LittleEndian.Uint16(v[2*i:]))
	case 4:
		return uint64(binary.LittleEndian.Uint32(v[4*i:]))
	}
	return binary.LittleEndian.Uint64(v[8*i:])
}

func (v *vector) setLane(i int, size uint8, value uint64) {
	switch size {
	case 1:
		v[i] = byte(value)
	case 2:
		binary.LittleEndian.PutUint16(v[2*i:], uint16(value))
	case 4:
		binary.LittleEndian.PutUint32(v[4*i:], uint32(value))
	default:
		binary.LittleEndian.PutUint64(v[8*i:], value)
	}
}

// A control is a register that is known or unknown as a whole.
type control struct {
	value   uint64
	unknown bool
}

func (m *Machine) control(c control) uint64 {
	m.tainted = m.tainted || c.unknown
	return c.value
}

type vectorState struct {
	fetched   bool
	registers [32]vector
	unknown   [32]uint64 // a bit for each byte
	masks     [8]control
	mxcsr     control
	x87       x87State
}

// Where XSAVE's standard layout keeps each part. Intel leaves room for MPX before
// the AVX-512 state and AMD does not, which shows in the area's size.
const (
	mxcsrOffset    = 24
	xmmOffset      = 160
	featuresOffset = 464 // the kernel's copy of XCR0
	ymmOffset      = 576
	legacySize     = 512
	avx512Size     = 64 + 16*32 + 16*64
	intelAVX512    = 1088
	amdAVX512      = 832
	avx512Features = 0xe0
)

// avx512Offset returns where the mask registers are, or 0. The upper halves of
// zmm0 to zmm15 follow them, and then zmm16 to zmm31.
func avx512Offset(area []byte) int {
	switch {
	case len(area) < amdAVX512+avx512Size || area[featuresOffset]&avx512Features != avx512Features:
		return 0
	case len(area) < intelAVX512+avx512Size:
		return amdAVX512
	}
	return intelAVX512
}

// vectorState fetches the registers on first use.
func (m *Machine) vectorState() *vectorState {
	if !m.vectors.fetched {
		m.vectors.parse(m.thread.ExtendedState())
	}
	return &m.vectors
}

// parse leaves unknown the registers that area lacks.
func (s *vectorState) parse(area []byte) {
	s.fetched = true
	for i := range s.unknown {
		s.unknown[i], s.masks[i%8].unknown = ^uint64(0), true
	}
	s.mxcsr.unknown, s.x87.unknown, s.x87.controlUnknown = true, true, true
	if len(area) < legacySize {
		return
	}
	s.x87 = x87State{image: [x87Size]byte(area)}
	s.mxcsr = control{value: uint64(binary.LittleEndian.Uint32(area[mxcsrOffset:]))}
	s.fill(area[xmmOffset:], 0, 0, 16)
	if len(area) >= ymmOffset+16*16 {
		s.fill(area[ymmOffset:], 0, 16, 16)
	}
	if offset := avx512Offset(area); offset != 0 {
		for i := range s.masks {
			s.masks[i] = control{value: binary.LittleEndian.Uint64(area[offset+8*i:])}
		}
		s.fill(area[offset+64:], 0, 32, 32)
		s.fill(area[offset+64+16*32:], 16, 0, 64)
	}
}

// fill sets the same bytes of sixteen registers.
func (s *vectorState) fill(area []byte, first, offset, size int) {
	for i := range 16 {
		copy(s.registers[first+i][offset:offset+size], area[i*size:])
		s.unknown[first+i] &^= lowBits(size) << offset
	}
}

func lowBits(n int) uint64 { return 1<<n - 1 }

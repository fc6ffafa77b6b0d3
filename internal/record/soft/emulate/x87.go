package emulate

import (
	"encoding/binary"
)

// x87 instructions run on our own CPU, with the thread's registers, which is
// the only way to get the same 80-bit results.

// An x87State is known or unknown as a whole, but for its control word: printf
// and strtod branch on the rounding mode.
type x87State struct {
	image                   [x87Size]byte // as FXSAVE lays it out
	unknown, controlUnknown bool
}

const (
	x87Size          = 160
	x87StatusOffset  = 2
	x87Masks         = 0x3f // of the control word's first byte
	x87ErrorPending  = 0x80 // of the status word's
	x87ComparedFlags = carry | parity | zero
)

// x87Operands has the size of the memory operand for each opcode from D8 and each ModRM.reg.
// That of a store is negative. Those that move the whole environment have none.
var x87Operands = [8][8]int{
	{4, 4, 4, 4, 4, 4, 4, 4}, {4, 0, -4, -4, 0, 2, 0, -2},
	{4, 4, 4, 4, 4, 4, 4, 4}, {4, -4, -4, -4, 0, 10, 0, -10},
	{8, 8, 8, 8, 8, 8, 8, 8}, {8, -8, -8, -8, 0, 0, 0, -2},
	{2, 2, 2, 2, 2, 2, 2, 2}, {2, -2, -2, -2, 10, 8, -10, -8},
}

// x87Defined has a bit for each ModRM from C0 that every CPU accepts.
var x87Defined = [8]uint64{
	0xffffffff_ffffffff, 0xffff7f33_0001ffff, 0x00000200_ffffffff, 0x00ffff0c_ffffffff,
	0xffffffff_0000ffff, 0x0000ffff_ffff00ff, 0xffffffff_0200ffff, 0x00ffff01_000000ff,
}

func (t *table) addX87() {
	t.addGroup(memoryOnly|0xd9, 5, func(m *Machine, in *inst) { // fldcw
		s := &m.vectorState().x87
		binary.LittleEndian.PutUint16(s.image[:], uint16(m.rm(in, 2))&0x1f3f|0x40)
		s.controlUnknown = m.tainted
	})
	t.addGroup(memoryOnly|0xd9, 7, func(m *Machine, in *inst) { // fnstcw
		s := &m.vectorState().x87
		m.setRM(in, 2, m.control(control{uint64(binary.LittleEndian.Uint16(s.image[:])), s.controlUnknown}))
	})
	t.addRange(memoryOnly|0xd8, 8, x87WithMemory)
	t.addRange(registerOnly|0xd8, 8, x87WithRegisters)
	t.add(0x9b, nop)
}

func x87WithMemory(m *Machine, in *inst) {
	const atRSI = 6
	var operand [16]byte
	switch size := x87Operands[in.Opcode&7][in.Reg&7]; {
	case size > 0:
		if address, known := m.address(in, 1); known {
			m.loadBytes(address, operand[:size])
		} else {
			m.tainted = true
		}
		m.runX87(in, in.Reg&7<<3|atRSI, &operand)
	case size < 0:
		m.runX87(in, in.Reg&7<<3|atRSI, &operand)
		m.storeOperand(in, operand[:-size])
	default:
		m.stop(Unsupported)
	}
}

func x87WithRegisters(m *Machine, in *inst) {
	form := in.Reg&7<<3 | in.RM&7
	if x87Defined[in.Opcode&7]>>form&1 == 0 {
		m.stop(Unsupported)
		return
	}
	if in.Opcode&^1 == 0xda && form < 0x20 { // fcmov
		m.flags(x87ComparedFlags)
	}
	flags := m.runX87(in, 0xc0|form, nil)
	switch {
	case in.Opcode&^4 == 0xdb && form >= 0x28: // fucomi, fcomi
		m.setFlags(flags&x87ComparedFlags, status, 0)
	case in.Opcode == 0xdf && form == 0x20: // fnstsw
		m.set(rax, 2, uint64(binary.LittleEndian.Uint16(m.vectors.x87.image[x87StatusOffset:])))
	}
}

// runX87 returns the flags that the instruction leaves.
func (m *Machine) runX87(in *inst, modRM uint8, operand *[16]byte) uint64 {
	s := &m.vectorState().x87
	m.tainted = m.tainted || s.unknown || s.controlUnknown
	s.unknown = m.tainted
	switch {
	case !hasX87, s.unknown:
		m.tainted, s.unknown = true, true
		s.controlUnknown = s.controlUnknown || in.Opcode == 0xdb && modRM == 0xe3 // fninit
	case s.image[0]&x87Masks != x87Masks, s.image[x87StatusOffset]&x87ErrorPending != 0:
		m.stop(Unsupported) // it could raise an exception
	default:
		return executeX87(&s.image, uint64(in.Opcode&7)<<8|uint64(modRM), operand, m.Flags)
	}
	return 0
}

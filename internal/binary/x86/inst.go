// Package x86 splits x86-64 machine code into instructions, on any host.
//
// [Decode] finds an instruction's length, its kind of branch and the fields of
// its encoding. It knows the shape of each opcode, not its name, so extensions
// newer than this package decode too. For the same reason it accepts some
// bytes that a CPU would refuse.
package x86

// A Branch says how an instruction may change the flow of control.
type Branch uint8

// The kinds of branch. System calls and traps are not among them.
const (
	NotBranch   Branch = iota
	Conditional        // jcc, loop and jrcxz
	Jump
	IndirectJump
	Call
	IndirectCall
	Return
)

// IsCall reports whether the branch is a direct or an indirect call.
func (b Branch) IsCall() bool { return b == Call || b == IndirectCall }

// IsDirect reports whether the instruction holds its target.
func (b Branch) IsDirect() bool { return b == Conditional || b == Jump || b == Call }

// AlwaysTaken reports whether control never falls through to the next instruction.
func (b Branch) AlwaysTaken() bool { return b != NotBranch && b != Conditional }

// An Encoding is the scheme of prefixes that an instruction uses.
type Encoding uint8

// The encodings.
const (
	Legacy Encoding = iota
	REX2
	VEX
	EVEX
	XOP
)

// A Prefix is the byte that selects among the meanings of a vector opcode.
type Prefix uint8

// The prefixes, numbered as in VEX.pp. F3 is also rep, and F2 repne.
const (
	NoPrefix Prefix = iota
	Prefix66
	PrefixF3
	PrefixF2
)

// The opcode maps, named after their escape bytes.
const (
	MapOneByte = iota
	Map0F
	Map0F38
	Map0F3A
	mapAPX
)

// The segment overrides that mean something in 64-bit mode.
const (
	SegmentFS = 0x64
	SegmentGS = 0x65
)

// What Inst.Base and Inst.Index hold instead of a register's number.
const (
	NoRegister = 0xff
	RIP        = 0xfe
)

// MaxLen is the length of the longest instruction.
const MaxLen = 15

// An Inst is a decoded instruction. Register numbers include their extension bits.
type Inst struct {
	Imm  int64 // sign-extended; for a direct branch, the distance from its end
	Disp int32 // of the memory operand

	Len    uint8
	Branch Branch

	Encoding Encoding
	Map      uint8
	Opcode   uint8
	Prefix   Prefix
	Segment  uint8

	Operand16 bool // has a 66 prefix
	Address32 bool // has a 67 prefix
	Lock      bool
	HasREX    bool
	W         bool

	Reg       uint8 // ModRM.reg; in an opcode without ModRM, its low three bits
	RM        uint8 // ModRM.rm, unless Memory
	Memory    bool
	Base      uint8
	Index     uint8
	Scale     uint8 // a shift count
	ShortDisp bool  // Disp was one byte, which EVEX scales by the operand's size

	V         uint8 // VEX.vvvv
	L         uint8 // the vector has 16<<L bytes
	Mask      uint8
	Zeroing   bool
	Broadcast bool // or rounding control, without Memory
}

// Target returns where the instruction at address branches to, if it is direct.
func (in *Inst) Target(address uint64) (target uint64, ok bool) {
	if !in.Branch.IsDirect() {
		return 0, false
	}
	return address + uint64(in.Len) + uint64(in.Imm), true
}

// RIPRelative returns the address of the memory operand of the instruction at
// address, if that is relative to the instruction, as in a PLT entry.
func (in *Inst) RIPRelative(address uint64) (operand uint64, ok bool) {
	if !in.Memory || in.Base != RIP {
		return 0, false
	}
	return address + uint64(in.Len) + uint64(int64(in.Disp)), true
}

// IsPadding reports whether the instruction is a nop or an int3, with which
// compilers and linkers fill gaps.
func (in *Inst) IsPadding() bool {
	if in.Encoding != Legacy {
		return false
	}
	if in.Map == Map0F {
		return in.Opcode == 0x1f
	}
	return in.Map == MapOneByte && (in.Opcode == 0xcc || in.Opcode == 0x90 && in.Reg == 0 && in.Prefix != PrefixF3)
}

func (in *Inst) classify() Branch {
	switch op := in.Opcode; {
	case in.Encoding > REX2:
		return NotBranch
	case in.Map == Map0F && op&0xf0 == 0x80:
		return Conditional
	case in.Map != MapOneByte:
		return NotBranch
	case op&0xf0 == 0x70, op&0xfc == 0xe0:
		return Conditional
	}
	switch in.Opcode {
	case 0xe8:
		return Call
	case 0xe9, 0xeb:
		return Jump
	case 0xc2, 0xc3, 0xca, 0xcb, 0xcf:
		return Return
	case 0xa1:
		if in.Encoding == REX2 { // jmpabs, whose target is not relative
			return IndirectJump
		}
	case 0xff:
		return [8]Branch{2: IndirectCall, 3: IndirectCall, 4: IndirectJump, 5: IndirectJump}[in.Reg&7]
	}
	return NotBranch
}

package arm64

// Register returns the field that names the destination, or what a store stores.
func (in Inst) Register() int { return int(in & 31) }

// MayWriteRegister is false for stores, branches and vector instructions, which leave the general register of that number alone.
func (in Inst) MayWriteRegister() bool {
	const branches, memory = 0x14000000, 0x08000000
	isStore, isVector := in&0x0a000000 == memory && in&(3<<22) == 0, in&0x0c000000 == 0x0c000000
	return in&0x1c000000 != branches && !isStore && !isVector
}

// Page returns the page that adrp computes, or 0 and false for any other instruction.
func (in Inst) Page(address uint64) (page uint64, ok bool) {
	if in&0x9f000000 != 0x90000000 {
		return 0, false
	}
	return address&^0xfff + in.adrOffset()<<12, true
}

func (in Inst) adrOffset() uint64 { return in.signed(5, 19)<<2 | uint64(in>>29&3) }

// WithoutPage clears the offset of adrp or adr.
func (in Inst) WithoutPage() Inst { return in & 0x9f00001f }

// Relative returns the address that a direct branch, adr or a load of a literal names, and the instruction without it.
func (in Inst) Relative(address uint64) (target uint64, rest Inst, ok bool) {
	kind, target := in.Branch(address)
	switch {
	case in&0x7c000000 == 0x14000000: // b, bl
		return target, in & 0xfc000000, true
	case in&0x7e000000 == 0x36000000: // tbz, tbnz
		return target, in &^ (1<<19 - 1<<5), true
	case kind.IsDirect(), in&0x3b000000 == 0x18000000:
		return address + Size*in.signed(5, 19), in &^ (1<<24 - 1<<5), true
	case in&0x9f000000 == 0x10000000:
		return address + in.adrOffset(), in.WithoutPage(), true
	}
	return 0, in, false
}

// Offset splits an add, a load or a store that has an unsigned offset from a register.
func (in Inst) Offset() (base int, offset uint64, rest Inst, ok bool) {
	base, offset, rest = int(in>>5&31), uint64(in>>10&0xfff), in&^(0xfff<<10)
	switch {
	case in&0xffc00000 == 0x91000000:
		return base, offset, rest, true
	case in&0xff800000 == 0x3d800000: // a whole vector register
		return base, offset << 4, rest, true
	case in&0x3b000000 == 0x39000000:
		return base, offset << (in >> 30), rest, true
	}
	return 0, 0, in, false
}

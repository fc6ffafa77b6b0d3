package arm64

import "github.com/proflens/proflens/internal/binary/x86"

// AddressBits are those of a code address that pointer authentication leaves alone, as programs are mapped by default.
const AddressBits = 1<<48 - 1

// IsSystemCall reports whether it is svc.
func (in Inst) IsSystemCall() bool { return in&0xffe0001f == 0xd4000001 }

// IsTrap reports whether it is udf, or raises an exception as brk and svc do.
func (in Inst) IsTrap() bool { return in>>16 == 0 || in>>24 == 0xd4 }

// IsExclusiveLoad reports whether it is ldxr, ldaxr, ldxp or ldaxp. casp differs from the last two in its size alone.
func (in Inst) IsExclusiveLoad() bool {
	return in&0x3fe00000 == 0x08400000 || in&0xbfe00000 == 0x88600000
}

// Next returns the address that runs after this one, given x0 to x30 and PSTATE.
func (in Inst) Next(address uint64, registers *[31]uint64, state uint64) uint64 {
	register := func(number Inst) uint64 {
		if number&31 == 31 {
			return 0
		}
		return registers[number&31]
	}
	kind, target := in.Branch(address)
	taken, ifSet := kind != x86.NotBranch, in>>24&1 != 0
	switch {
	case in&0xfffffbff == 0xd65f0bff: // retaa and retab name no register
		return register(30) & AddressBits
	case kind == x86.IndirectCall, kind == x86.IndirectJump, kind == x86.Return:
		return register(in>>5) & AddressBits
	case in&0xff000000 == 0x54000000:
		taken = holds(uint8(in&15), state)
	case in&0xfe000000 == 0x34000000:
		taken = (uint32(register(in)) != 0) == ifSet
	case in&0xfe000000 == 0xb4000000:
		taken = (register(in) != 0) == ifSet
	case in&0x7e000000 == 0x36000000:
		taken = (register(in)>>(in>>31<<5|in>>19&31)&1 != 0) == ifSet
	}
	if taken {
		return target
	}
	return address + Size
}

// holds tests a condition. An odd one is the opposite of the one before, but for the last.
func holds(condition uint8, state uint64) bool {
	n, z, c, v := state>>31&1 != 0, state>>30&1 != 0, state>>29&1 != 0, state>>28&1 != 0
	even := [...]bool{z, c, n, v, c && !z, n == v, n == v && !z, true}[condition>>1]
	return even != (condition&1 != 0 && condition != 15)
}

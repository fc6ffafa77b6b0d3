package code

import (
	"debug/elf"
	"encoding/binary"
	"slices"

	"github.com/proflens/proflens/internal/binary/x86"
)

// A class is what an instruction says about vectorization. Moves say nothing:
// scalar code copies structures through vector registers.
type class uint8

const (
	other class = iota
	packedMath
	// packedLogic also serves scalar floating point, for signs and selections.
	packedLogic
	scalarFloat
)

// An operation is an instruction without its operands.
type operation struct {
	opcode uint32
	class  class
}

func (in *Instruction) operation() operation {
	text := in.body.module.Code(in.Address, uint64(in.Size))
	if in.body.module.File.Machine == elf.EM_AARCH64 {
		word := binary.LittleEndian.Uint32(text)
		return operation{word >> 22, classifyARM64(word)}
	}
	decoded, _ := x86.Decode(text) // it was decoded before
	return operation{uint32(decoded.Prefix)<<16 | uint32(decoded.Map)<<8 | uint32(decoded.Opcode), classifyX86(&decoded)}
}

func within(opcode uint8, ranges ...[2]uint8) bool {
	return slices.ContainsFunc(ranges, func(r [2]uint8) bool { return r[0] <= opcode && opcode <= r[1] })
}

func classifyX86(in *x86.Inst) class {
	type span = [2]uint8
	op, first := in.Opcode, in.Reg
	if in.Encoding >= x86.VEX {
		first = in.V
	}
	if in.Map == x86.Map0F38 && in.Prefix == x86.Prefix66 {
		fused := within(op, span{0x96, 0x9f}, span{0xa6, 0xaf}, span{0xb6, 0xbf})
		if fused && op&9 == 9 {
			return scalarFloat
		} else if fused || within(op, span{0x01, 0x0b}, span{0x1c, 0x1f}, span{0x28, 0x29}, span{0x37, 0x40}, span{0x45, 0x47}) {
			return packedMath
		}
	}
	float := within(op, span{0x51, 0x53}, span{0x58, 0x59}, span{0x5c, 0x5f}, span{0xc2, 0xc2})
	integer := in.Prefix == x86.Prefix66
	switch {
	case in.Map != x86.Map0F:
		return other
	case float && in.Prefix >= x86.PrefixF3, within(op, span{0x2a, 0x2a}, span{0x2c, 0x2f}):
		return scalarFloat
	case float:
		return packedMath
	case !in.Memory && first == in.RM && within(op, span{0x57, 0x57}, span{0x74, 0x76}, span{0xef, 0xef}):
		return other // all zeros or all ones
	case within(op, span{0x54, 0x57}), integer && slices.Contains([]uint8{0xdb, 0xdf, 0xeb, 0xef}, op):
		return packedLogic
	case integer && within(op, span{0x64, 0x66}, span{0x71, 0x76}, span{0xd1, 0xd5}, span{0xd8, 0xe5}, span{0xe8, 0xee},
		span{0xf1, 0xf6}, span{0xf8, 0xfe}):
		return packedMath
	}
	return other
}

func classifyARM64(in uint32) class {
	threeSame := in&0x9f200400 == 0x0e200400
	logic := threeSame && in>>11&0x1f == 3
	switch {
	case logic && in>>5&0x1f == in>>16&0x1f: // mov
		return other
	case logic:
		return packedLogic
	case threeSame,
		in&0x9f200c00 == 0x0e200000,                    // widening and narrowing
		in&0x9f800400 == 0x0f000400 && in>>19&0xf != 0, // shifts
		in&0x9f000400 == 0x0f000000,                    // by element
		in&0x1e000000 == 0x04000000:                    // SVE
		return packedMath
	case in&0x5e000000 == 0x1e000000:
		return scalarFloat
	}
	return other
}

// IsVector reports whether the loop computes on several elements at once.
func (l *Loop) IsVector() bool {
	var has [scalarFloat + 1]bool
	for _, in := range l.Code {
		has[in.operation().class] = true
	}
	return has[packedMath] || has[packedLogic] && !has[scalarFloat]
}

// A Step is one operation at one place in the source.
type Step struct {
	function     string
	line, column int
	opcode       uint32
}

// Steps counts how often the loop holds each step.
func (l *Loop) Steps() map[Step]int {
	steps := map[Step]int{}
	for _, in := range l.Code {
		if line, known := in.line(); known && line != NoLine && !in.Padding {
			steps[Step{in.Instance.Name.Identity, line, in.Frames[0].Column, in.operation().opcode}]++
		}
	}
	return steps
}

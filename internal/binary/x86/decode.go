package x86

import (
	"encoding/binary"
	"errors"
	"iter"
)

// The errors of Decode.
var (
	ErrInvalid   = errors.New("not an x86-64 instruction")
	ErrTruncated = errors.New("the code ends within an instruction")
)

// window exceeds what a decoder reads, so that only its end need be checked.
const window = 64

type decoder struct {
	code *[window]byte
	at   int
	// The bits that prefixes add to the register numbers in ModRM and SIB.
	reg, rm, base, index uint8
}

// Decode decodes the instruction with which code starts. It does not allocate.
func Decode(code []byte) (Inst, error) {
	var in Inst
	err := in.decode(code)
	return in, err
}

// Instructions yields the instructions of code, which starts at address, each
// with its own address. It stops before the first that it cannot decode. The
// Inst is valid until the next is yielded.
func Instructions(code []byte, address uint64) iter.Seq2[uint64, *Inst] {
	return func(yield func(uint64, *Inst) bool) {
		var in Inst
		for at := 0; in.decode(code[at:]) == nil; at += int(in.Len) {
			if !yield(address+uint64(at), &in) {
				return
			}
		}
	}
}

func (in *Inst) decode(code []byte) error {
	*in = Inst{}
	var d decoder
	if len(code) >= window {
		d.code = (*[window]byte)(code)
	} else {
		var padded [window]byte
		copy(padded[:], code)
		d.code = &padded
	}
	d.prefixes(in)
	d.opcode(in)
	valid := d.operands(in)
	switch {
	case d.at > len(code) && len(code) < MaxLen:
		return ErrTruncated
	case !valid || d.at > MaxLen:
		return ErrInvalid
	}
	in.Len, in.Branch = uint8(d.at), in.classify()
	return nil
}

func (d *decoder) next() byte {
	d.at++
	return d.code[(d.at-1)%window]
}

func (d *decoder) peek() byte { return d.code[d.at%window] }

func (d *decoder) signed(size int) int64 {
	unused := 64 - 8*size
	value := int64(binary.LittleEndian.Uint64(d.code[d.at:])) << unused >> unused
	d.at += size
	return value
}

func (d *decoder) prefixes(in *Inst) {
	var lastREX byte
	for ; d.at < MaxLen; d.at++ {
		b := d.peek()
		if shape := oneByteShapes[b]; shape == rex {
			lastREX = b
			continue
		} else if shape != prefix {
			break
		}
		lastREX = 0 // it counts only just before the opcode
		switch b {
		case 0x66:
			in.Operand16, in.Prefix = true, max(in.Prefix, Prefix66)
		case 0x67:
			in.Address32 = true
		case 0xf0:
			in.Lock = true
		case 0xf2:
			in.Prefix = PrefixF2
		case 0xf3:
			in.Prefix = PrefixF3
		case SegmentFS, SegmentGS:
			in.Segment = b
		}
	}
	if lastREX != 0 {
		in.HasREX, in.W = true, lastREX&8 != 0
		d.extend(lastREX, 3)
	}
}

// extend puts R, X and B, the low bits of rxb, at a bit of the register numbers.
func (d *decoder) extend(rxb byte, bit int) {
	d.reg |= rxb >> 2 & 1 << bit
	d.index |= rxb >> 1 & 1 << bit
	d.base |= rxb & 1 << bit
	d.rm |= rxb & 1 << bit
}

func (d *decoder) opcode(in *Inst) {
	in.Opcode = d.next()
	if oneByteShapes[in.Opcode] != escape {
		return
	}
	switch in.Opcode {
	case 0x0f:
		in.Map = Map0F
		if b := d.peek(); twoByteShapes[b] == escape {
			in.Map = Map0F38 + b>>1&1
			d.at++
		}
	case 0xc5:
		b := d.next()
		in.Encoding, in.Map = VEX, Map0F
		d.extend(^b>>5&4, 3)
		in.vectorFields(b & 0x7f)
	case 0xc4:
		d.longVEX(in, VEX)
	case 0x8f:
		if d.peek()&0x1f < 8 {
			return // pop
		}
		d.longVEX(in, XOP)
	case 0x62:
		d.evex(in)
	case 0xd5:
		b := d.next()
		in.Encoding, in.Map, in.HasREX, in.W = REX2, b>>7, true, b&8 != 0
		d.extend(b, 3)
		d.extend(b>>4, 4)
	}
	in.Opcode = d.next()
}

func (in *Inst) vectorFields(b byte) {
	in.W, in.V, in.L, in.Prefix = b&0x80 != 0, ^b>>3&15, b>>2&1, Prefix(b&3)
}

func (d *decoder) longVEX(in *Inst, encoding Encoding) {
	b := d.next()
	in.Encoding, in.Map = encoding, b&0x1f
	d.extend(^b>>5, 3)
	in.vectorFields(d.next())
}

func (d *decoder) evex(in *Inst) {
	b := d.next()
	in.Encoding, in.Map = EVEX, b&7
	d.extend(^b>>5, 3)
	d.reg |= ^b & 0x10
	d.rm |= ^b >> 2 & 0x10
	d.base |= b & 8 << 1
	b = d.next()
	in.vectorFields(b)
	d.index |= ^b & 4 << 2
	in.Operand16 = in.Map == mapAPX && in.Prefix == Prefix66
	b = d.next()
	in.Zeroing, in.L, in.Broadcast, in.Mask = b&0x80 != 0, b>>5&3, b&0x10 != 0, b&7
	in.V |= ^b & 8 << 1
}

func (d *decoder) operands(in *Inst) (valid bool) {
	shape := in.shape()
	switch shape {
	case invalid, prefix, rex, escape:
		return false
	case registers:
		d.modRM(in, d.next()|0xc0)
	case modRM, modRMImm8, modRMImm16, modRMImm32, modRMImmZ, testImm8, testImmZ:
		d.modRM(in, d.next())
	default:
		in.Reg = in.Opcode&7 | d.base
	}
	if size := in.immediateSize(shape); size > 0 {
		in.Imm = d.signed(size)
	}
	return true
}

func (d *decoder) modRM(in *Inst, b byte) {
	mod, rm := b>>6, b&7
	in.Reg = b>>3&7 | d.reg
	if mod == 3 {
		in.RM = rm | d.rm
		return
	}
	in.Memory, in.Index = true, NoRegister
	withoutBase := uint8(RIP)
	if rm == 4 {
		sib := d.next()
		if index := sib>>3&7 | d.index; index != 4 {
			in.Index, in.Scale = index, sib>>6
		}
		rm, withoutBase = sib&7, NoRegister
	}
	in.Base = rm | d.base
	switch {
	case mod == 1:
		in.Disp, in.ShortDisp = int32(d.signed(1)), true
	case mod == 2:
		in.Disp = int32(d.signed(4))
	case rm == 5:
		in.Base, in.Disp = withoutBase, int32(d.signed(4))
	}
}

package x86

// A shape says what follows an opcode. The tables below hold one letter for each.
const (
	invalid    = '!'
	bare       = '.'
	modRM      = 'm'
	registers  = 'r' // a ModRM byte that never names memory
	modRMImm8  = 'B'
	modRMImmZ  = 'Z' // z is 2 bytes under a 66 prefix, or else 4
	modRMImm32 = 'D'
	modRMImm16 = 'W'
	testImm8   = 't' // a group in which only test has an immediate
	testImmZ   = 'T'
	imm8       = 'b'
	imm16      = 'w'
	imm24      = 'e'
	imm32      = 'd'
	immZ       = 'z'
	immV       = 'v' // as wide as the operand
	offset     = 'o' // as wide as an address
	prefix     = 'p'
	rex        = 'x'
	escape     = '>'
)

const oneByteShapes = "" +
	"mmmmbz!!mmmmbz!>" + // 00
	"mmmmbz!!mmmmbz!!" + // 10
	"mmmmbzp!mmmmbzp!" + // 20
	"mmmmbzp!mmmmbzp!" + // 30
	"xxxxxxxxxxxxxxxx" + // 40
	"................" + // 50
	"!!>mppppzZbB...." + // 60
	"bbbbbbbbbbbbbbbb" + // 70
	"BZ!Bmmmmmmmmmmm>" + // 80
	"..........!....." + // 90
	"oooo....bz......" + // a0
	"bbbbbbbbvvvvvvvv" + // b0
	"BBw.>>BZe.w..b!." + // c0
	"mmmm!>!.mmmmmmmm" + // d0
	"bbbbbbbbdd!b...." + // e0
	"p.pp..tT......mm" //   f0

const twoByteShapes = "" +
	"mmmm!.....!.!m.B" + // 00
	"mmmmmmmmmmmmmmmm" + // 10
	"rrrr!!!!mmmmmmmm" + // 20
	"......!.>!>!!!!!" + // 30
	"mmmmmmmmmmmmmmmm" + // 40
	"mmmmmmmmmmmmmmmm" + // 50
	"mmmmmmmmmmmmmmmm" + // 60
	"BBBBmmm.mm!!mmmm" + // 70
	"dddddddddddddddd" + // 80
	"mmmmmmmmmmmmmmmm" + // 90
	"...mBmmm...mBmmm" + // a0
	"mmmmmmmmmmBmmmmm" + // b0
	"mmBmBBBm........" + // c0
	"mmmmmmmmmmmmmmmm" + // d0
	"mmmmmmmmmmmmmmmm" + // e0
	"mmmmmmmmmmmmmmmm" //   f0

func (in *Inst) shape() byte {
	switch {
	case in.Encoding == XOP:
		return xopShape(in.Map)
	case in.Encoding > REX2:
		return vectorShape(in)
	case in.Map == MapOneByte && in.Opcode == 0x8f:
		return modRM
	case in.Map == MapOneByte:
		return oneByteShapes[in.Opcode]
	case in.Map == Map0F && in.Opcode == 0x78 && in.Prefix != NoPrefix: // extrq, insertq
		return modRMImm16
	case in.Map == Map0F:
		return twoByteShapes[in.Opcode]
	case in.Map == Map0F38:
		return modRM
	}
	return modRMImm8
}

func vectorShape(in *Inst) byte {
	switch in.Map {
	case Map0F:
		if shape := twoByteShapes[in.Opcode]; in.Opcode == 0x77 || shape == modRMImm8 {
			return shape
		}
		return modRM
	case Map0F38, 5, 6:
		return modRM
	case Map0F3A:
		return modRMImm8
	case mapAPX:
		return apxShape(in.Opcode)
	case 7:
		return modRMImm32
	}
	return invalid
}

func apxShape(opcode uint8) byte {
	switch opcode {
	case 0x24, 0x2c:
		return modRMImm8
	case 0x69, 0x6b, 0x80, 0x81, 0x83, 0xc0, 0xc1, 0xf6, 0xf7:
		return oneByteShapes[opcode]
	}
	return modRM
}

func xopShape(opcodeMap uint8) byte {
	switch opcodeMap {
	case 8:
		return modRMImm8
	case 9:
		return modRM
	case 10:
		return modRMImm32
	}
	return invalid
}

func (in *Inst) immediateSize(shape byte) int {
	if (shape == testImm8 || shape == testImmZ) && in.Reg&7 > 1 {
		return 0
	}
	switch shape {
	case imm8, modRMImm8, testImm8:
		return 1
	case imm16, modRMImm16:
		return 2
	case imm24:
		return 3
	case imm32, modRMImm32:
		return 4
	case offset:
		if in.Address32 {
			return 4
		}
		return 8
	case immV, immZ, modRMImmZ, testImmZ:
		switch {
		case in.W && shape == immV:
			return 8
		case in.Operand16 && !in.W:
			return 2
		}
		return 4
	}
	return 0
}

#include "textflag.h"

// An entry is an instruction, a return and padding.
#define ENTRY(op, m) BYTE $(op); BYTE $(m); BYTE $0xc3; BYTE $0xcc
#define ENTRIES4(op, m) ENTRY(op, m); ENTRY(op, m+1); ENTRY(op, m+2); ENTRY(op, m+3)
#define ENTRIES16(op, m) ENTRIES4(op, m); ENTRIES4(op, m+4); ENTRIES4(op, m+8); ENTRIES4(op, m+12)
#define ENTRIES64(op, m) ENTRIES16(op, m); ENTRIES16(op, m+16); ENTRIES16(op, m+32); ENTRIES16(op, m+48)
#define OPCODE(op) ENTRIES64(op, 0); ENTRIES64(op, 64); ENTRIES64(op, 128); ENTRIES64(op, 192)

TEXT instructions<>(SB), NOSPLIT|NOFRAME, $0
	OPCODE(0xd8)
	OPCODE(0xd9)
	OPCODE(0xda)
	OPCODE(0xdb)
	OPCODE(0xdc)
	OPCODE(0xdd)
	OPCODE(0xde)
	OPCODE(0xdf)
	RET

TEXT ·executeX87(SB), 0, $528-40
	// FXRSTOR needs an aligned area, which also holds our own SSE state.
	LEAQ     15(SP), BX
	ANDQ     $~15, BX
	FXSAVE64 (BX)
	MOVQ     24(BX), R8 // MXCSR
	MOVQ     image+0(FP), SI
	MOVQ     BX, DI
	MOVQ     $20, CX
	REP; MOVSQ
	MOVQ     R8, 24(BX)
	FXRSTOR64 (BX)

	MOVQ code+8(FP), CX
	LEAQ instructions<>(SB), DX
	LEAQ (DX)(CX*4), DX
	MOVQ operand+16(FP), SI
	MOVQ flags+24(FP), AX
	SHLQ $8, AX
	SAHF
	CALL DX
	LAHF
	SHRQ $8, AX
	MOVQ AX, ret+32(FP)

	FXSAVE64 (BX)
	BYTE     $0xdb; BYTE $0xe3 // FNINIT
	MOVQ     BX, SI
	MOVQ     image+0(FP), DI
	MOVQ     $20, CX
	REP; MOVSQ
	RET

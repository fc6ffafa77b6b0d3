package emulate

const hasX87 = true

// executeX87 runs one valid instruction, whose memory operand must be (%rsi). code has the low
// three bits of its opcode, and then its ModRM. Only the low byte of the flags goes in and out.
//
//go:noescape
func executeX87(image *[x87Size]byte, code uint64, operand *[16]byte, flags uint64) uint64

package emulate

import (
	"sync"

	"github.com/proflens/proflens/internal/binary/x86"
)

// A form describes instructions as the manuals do: the opcode, after its escape
// bytes (0x01, 0x0f58, 0x3800 for 0F 38 00, 0x3a0f), joined with the constants below.
type form uint32

const (
	// The encodings. A form that names none is a legacy one.
	sse form = 1 << (16 + iota)
	vex
	evex

	// The prefixes. A form that names none ignores them.
	np
	p66
	pF3
	pF2

	byteSized // its integer operands are bytes
	registerOnly
	memoryOnly

	avx    = vex | evex
	sseVEX = sse | vex
	all    = sse | vex | evex
)

type entry struct {
	form form
	run  handler
	// reg is the value of ModRM.reg that extends the opcode, or -1.
	reg int
}

// A table finds the handler of an instruction. The first entry that fits wins.
type table [4][256][]entry

var instructionSet = sync.OnceValue(func() *table {
	t := new(table)
	t.addMoves()
	t.addArithmetic()
	t.addShifts()
	t.addBits()
	t.addControl()
	t.addStrings()
	t.addSystem()
	t.addX87()
	t.addVectorMoves()
	t.addVectorIntegers()
	t.addVectorCompares()
	t.addShuffles()
	t.addFloats()
	t.addConversions()
	t.addMasks()
	t.addStringCompares()
	t.addAES()
	t.addOpaque()
	return t
})

func (t *table) add(f form, run handler) { t.addGroup(f, -1, run) }

func (t *table) addGroup(f form, reg int, run handler) {
	if f&all == 0 {
		f |= sse
	}
	if f&(np|p66|pF3|pF2) == 0 {
		f |= np | p66 | pF3 | pF2
	}
	var opcodeMap uint8
	switch uint8(f >> 8) {
	case 0x0f:
		opcodeMap = x86.Map0F
	case 0x38:
		opcodeMap = x86.Map0F38
	case 0x3a:
		opcodeMap = x86.Map0F3A
	}
	entries := &t[opcodeMap][uint8(f)]
	*entries = append(*entries, entry{f, run, reg})
}

// addRange adds consecutive opcodes.
func (t *table) addRange(f form, count form, run handler) {
	for i := range count {
		t.add(f+i, run)
	}
}

// addSized adds an opcode for bytes and the next one, for wider operands.
func (t *table) addSized(f form, reg int, run handler) {
	t.addGroup(f|byteSized, reg, run)
	t.addGroup(f+1, reg, run)
}

func (t *table) prepare(decoded x86.Inst) inst {
	in := inst{Inst: decoded, size: 4}
	if in.W {
		in.size = 8
	} else if in.Operand16 {
		in.size = 2
	}
	in.run = t.lookUp(&in)
	return in
}

// lookUp returns the instruction's handler, and corrects its size.
func (t *table) lookUp(in *inst) handler {
	encoding := [...]form{x86.Legacy: sse, x86.VEX: vex, x86.EVEX: evex, x86.XOP: 0}[in.Encoding]
	usesAPX := in.Memory && (in.Base&0xf0 == 16 || in.Index&0xf0 == 16)
	if int(in.Map) >= len(t) || usesAPX {
		return ends(Unsupported)
	}
	excluded := memoryOnly
	if in.Memory {
		excluded = registerOnly
	}
	for _, e := range t[in.Map][in.Opcode] {
		if e.form&encoding != 0 && e.form&(np<<in.Prefix) != 0 && e.form&excluded == 0 && (e.reg < 0 || e.reg == int(in.Reg&7)) {
			if e.form&byteSized != 0 {
				in.size = 1
			}
			return e.run
		}
	}
	return ends(Unsupported)
}

func ends(end End) handler { return func(m *Machine, _ *inst) { m.stop(end) } }

func nop(*Machine, *inst) {}

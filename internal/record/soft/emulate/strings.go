package emulate

import "github.com/proflens/proflens/internal/binary/x86"

// bytesPerInstruction is how much a fast rep movs or rep stos does in the time
// of one ordinary instruction.
const bytesPerInstruction = 16

// A stringOp describes one repetition of a string instruction.
type stringOp struct {
	once                func(m *Machine, size uint8)
	source, destination bool // it advances rsi, rdi
	compares            bool
	// bulk does the repetitions of an ascending, unrestricted run of bytes at once.
	bulk func(m *Machine, size uint8, run []byte)
}

func (t *table) addStrings() {
	source := func(m *Machine, size uint8) uint64 { return m.load(m.pointer(rsi), size) }
	destination := func(m *Machine, size uint8) uint64 { return m.load(m.pointer(rdi), size) }
	for opcode, op := range map[form]stringOp{
		0xa4: {source: true, destination: true, bulk: loadRun,
			once: func(m *Machine, size uint8) { m.store(m.pointer(rdi), size, source(m, size)) }},
		0xa6: {source: true, destination: true, compares: true,
			once: func(m *Machine, size uint8) { sub(m, source(m, size), destination(m, size), size) }},
		0xaa: {destination: true, bulk: fillRun,
			once: func(m *Machine, size uint8) { m.store(m.pointer(rdi), size, m.get(rax, size)) }},
		0xac: {source: true,
			once: func(m *Machine, size uint8) { m.set(rax, size, source(m, size)) }},
		0xae: {destination: true, compares: true,
			once: func(m *Machine, size uint8) { sub(m, m.get(rax, size), destination(m, size), size) }},
	} {
		t.addSized(opcode, -1, op.run)
	}
}

func loadRun(m *Machine, _ uint8, run []byte) { m.loadBytes(m.pointer(rsi), run) }

func fillRun(m *Machine, size uint8, run []byte) {
	value := m.get(rax, size)
	for i := range run {
		run[i] = byte(value >> (8 * (uint8(i) & (size - 1))))
	}
}

func (op stringOp) run(m *Machine, in *inst) {
	if in.Address32 || in.Segment != 0 {
		m.stop(Unsupported)
	}
	if in.Prefix < x86.PrefixF3 {
		op.once(m, in.size)
		op.advance(m, uint64(in.size))
		return
	}
	for m.pointer(rcx) != 0 && m.end == running {
		m.tainted = false
		m.General[rcx] -= op.repeat(m, in.size)
		if op.compares && (m.flags(zero) != 0) != (in.Prefix == x86.PrefixF3) && !m.tainted {
			return
		}
		if op.compares && m.tainted {
			m.stop(UnknownBranch)
		}
		if m.work <= 0 {
			m.stop(Complete)
		}
	}
}

// repeat does one repetition or more, and returns how many.
func (op stringOp) repeat(m *Machine, size uint8) uint64 {
	run := m.operands.result[:min(m.General[rcx], uint64(len(vector{}))/uint64(size))*uint64(size)]
	overlaps := op.source && m.General[rdi]-m.General[rsi] < uint64(len(run))
	if op.bulk == nil || overlaps || m.Flags&direction != 0 {
		op.once(m, size)
		run = run[:size]
	} else {
		op.bulk(m, size, run)
		m.storeBytes(m.pointer(rdi), run)
	}
	op.advance(m, uint64(len(run)))
	m.work -= 1 + (len(run)-1)/bytesPerInstruction
	return uint64(len(run)) / uint64(size)
}

func (op stringOp) advance(m *Machine, bytes uint64) {
	if m.Flags&direction != 0 {
		bytes = -bytes
	}
	m.General[rsi] += bytes * bit(op.source)
	m.General[rdi] += bytes * bit(op.destination)
}

// Package emulate predicts the branches that a stopped x86-64 thread is about
// to take, by running its next instructions on a private copy of its state.
//
// Whatever cannot be computed is marked unknown, byte by byte and flag by flag,
// and so is all that is computed from it. A burst ends before an unknown value
// would decide a branch or a store's address. Start at [Machine.Run].
package emulate

import (
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/record/sampler"
)

// A Thread gives the state that is fetched only when a burst needs it.
type Thread interface {
	// ReadMemory fills buffer, which lies within one page.
	ReadMemory(address uint64, buffer []byte) bool
	// ExtendedState returns the vector registers as XSAVE lays them out.
	ExtendedState() []byte
}

// Registers are a thread's integer state.
type Registers struct {
	General   [16]uint64 // in the order of their encoding: rax, rcx, rdx, rbx, rsp…
	IP, Flags uint64
	FS, GS    uint64
}

// An End is why a burst ended.
type End uint8

// The ends of a burst.
const (
	running End = iota
	Complete
	SystemCall
	UnknownBranch
	UnknownStore
	Unreadable
	Trap
	Unsupported
	CodeChanged
)

func (e End) String() string {
	return [...]string{
		running: "running", Complete: "complete", SystemCall: "system call", UnknownBranch: "unknown branch",
		UnknownStore: "unknown address", Unreadable: "unreadable memory", Trap: "trap", Unsupported: "unsupported instruction",
		CodeChanged: "code changed",
	}[e]
}

// A Machine runs bursts, of any threads, one at a time.
type Machine struct {
	Registers
	unknown      [16]uint8 // for each register, a bit for each byte
	unknownFlags uint64
	// tainted is set once the current instruction has read something unknown.
	// From then on, all that it writes is unknown.
	tainted bool

	vectors  vectorState
	operands operands
	memory   memory
	thread   Thread

	work          int // instructions left
	scatteredLeft int
	end           End
	branches      []sampler.Branch

	watch  watch
	table  *table
	cache  codeCache
	effort effortCounter
}

// An inst is an instruction that is ready to run.
type inst struct {
	x86.Inst
	run  handler
	size uint8 // of an integer operand, in bytes
}

type handler func(*Machine, *inst)

// maxBranches is the most that a burst holds, so that it fits a perf record.
const maxBranches = 2500

// New returns a machine.
func New() *Machine { return &Machine{table: instructionSet()} }

// Run looks ahead by some number of instructions, or fewer if they load from all over. Then the
// thread may go on, and [Machine.Finish] gives the result.
func (m *Machine) Run(thread Thread, registers Registers, instructions int) {
	m.begin(thread, registers, instructions)
	var b *block
	for m.work > 0 && m.end == running && len(m.branches) < maxBranches {
		b = m.enter(b)
		if b != nil {
			m.effort.enter(b)
			m.execute(b.insts)
		}
	}
	m.stop(Complete)
	m.effort.Instructions += instructions - m.work
}

// Finish checks the code that Run took from its cache, which need not keep the
// thread waiting. It returns the taken branches, oldest first, in a slice that
// the next burst overwrites.
func (m *Machine) Finish() ([]sampler.Branch, End) {
	end := m.end
	if !m.checkAssumedCode() {
		return nil, CodeChanged
	}
	return m.branches, end
}

// Effort is that of the last burst.
func (m *Machine) Effort() Effort { return m.effort.Effort }

func (m *Machine) begin(thread Thread, registers Registers, instructions int) {
	m.Registers, m.thread = registers, thread
	m.unknown, m.unknownFlags, m.vectors.fetched = [16]uint8{}, 0, false
	m.memory.reset()
	m.cache.beginBurst()
	m.watch.visits, m.watch.nextAt, m.watch.spacing = m.watch.visits[:0], instructions, instructions/mostVisits
	m.effort.beginBurst()
	m.scatteredLeft = int(mostScattered * float64(instructions) / scatteredWork)
	m.work, m.end, m.branches = instructions, running, m.branches[:0]
}

func (m *Machine) execute(insts []inst) {
	m.work -= len(insts)
	for i := 0; i < len(insts) && m.end == running; i++ {
		if m.IP == m.watch.ip {
			m.visit()
		}
		in := &insts[i]
		m.tainted = false
		m.IP += uint64(in.Len)
		in.run(m, in)
	}
}

// stop ends the burst after this instruction. The first reason stands.
func (m *Machine) stop(end End) {
	if m.end == running {
		m.end = end
	}
}

// ones has the bits of a value of 1 to 8 bytes.
func ones(size uint8) uint64 { return ^uint64(0) >> ((64 - 8*size) & 63) }

func signExtend(value uint64, size uint8) int64 {
	unused := (64 - 8*size) & 63
	return int64(value) << unused >> unused
}

func signBit(value uint64, size uint8) uint64 { return value >> ((8*size - 1) & 63) & 1 }

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

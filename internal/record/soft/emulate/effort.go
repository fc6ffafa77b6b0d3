package emulate

import "github.com/proflens/proflens/internal/binary/x86"

// An Effort counts what takes a processor's time in a burst.
type Effort struct {
	Instructions int
	// Divisions include square roots.
	Divisions, X87 int
	// Surprises are blocks that follow a path which last time led to another.
	Surprises int
	// Misses are loads from lines that have not been used lately. Chained are those of them whose
	// address came from another such line, so that no prefetch can hide them.
	Misses, Chained int
}

const (
	lineSize = 64
	// A load that is next to no recent line is scattered. It may need another page from the thread,
	// so it uses up the burst as scatteredWork instructions do.
	scatteredWork = 150
	// mostScattered is the share of a burst that they may use up.
	mostScattered = 0.8
)

// An effortCounter lasts from one burst to the next, so that its lines come to be those that are always in use.
type effortCounter struct {
	Effort
	lines [4096]uint32
	// scatteredLine is that of the last scattered load, and pointers are what such lines have lately held.
	scatteredLine uint32
	pointers      [4]uint64
	path          uint32
	successors    [4096]uint16
}

func (e *effortCounter) beginBurst() {
	e.Effort = Effort{}
	clear(e.successors[:])
}

func (e *effortCounter) enter(b *block) {
	e.Divisions, e.X87 = e.Divisions+int(b.divisions), e.X87+int(b.x87)
	hash := uint32(b.address * 0x9e3779b97f4a7c15 >> 32)
	expected, actual := &e.successors[e.path*0x9e3779b1>>20], uint16(hash>>16)|1
	if *expected != 0 && *expected != actual {
		e.Surprises++
	}
	*expected, e.path = actual, e.path<<4^hash>>8 // eight blocks make a path
}

func (e *effortCounter) holds(line uint32) bool { return e.lines[line%uint32(len(e.lines))] == line }

// touch notes a load.
func (m *Machine) touch(address uint64) {
	e, line := &m.effort, uint32(address/lineSize)
	if e.holds(line) {
		return
	}
	e.lines[line%uint32(len(e.lines))] = line
	if e.Misses++; e.holds(line-1) || e.holds(line+1) {
		return
	}
	const largestNode = 256
	e.scatteredLine = line
	for _, pointer := range e.pointers {
		if address-pointer < largestNode {
			e.Chained++
			break
		}
	}
	if m.scatteredLeft > 0 {
		m.work, m.scatteredLeft, e.Instructions = m.work-scatteredWork, m.scatteredLeft-1, e.Instructions-scatteredWork
	}
}

// loaded notes a value that may be a pointer.
func (e *effortCounter) loaded(address, value uint64) {
	if uint32(address/lineSize) == e.scatteredLine && value >= lowestMapping {
		copy(e.pointers[1:], e.pointers[:])
		e.pointers[0] = value
	}
}

func isDivision(in *x86.Inst) bool {
	const integer, root, float = 0xf6, 0x51, 0x5e
	return in.Map == x86.MapOneByte && in.Opcode&^1 == integer && in.Reg&6 == 6 ||
		in.Map == x86.Map0F && (in.Opcode == root || in.Opcode == float)
}

func isX87(in *x86.Inst) bool { return in.Map == x86.MapOneByte && in.Opcode&^7 == 0xd8 }

package dwarf

import (
	"errors"
	"fmt"
	"sort"

	"github.com/proflens/proflens/internal/binary/span"
)

// The opcodes of a line number program that matter here: DW_LNS_* and DW_LNE_*.
const (
	opExtended       = 0
	opCopy           = 1
	opAdvancePC      = 2
	opAdvanceLine    = 3
	opSetFile        = 4
	opSetColumn      = 5
	opConstAddPC     = 8
	opFixedAdvancePC = 9

	opEndSequence      = 1
	opSetAddress       = 2
	opSetDiscriminator = 4
)

// A row is the source position of the code from address up to the next row.
type row struct {
	address                           uint64
	file, line, column, discriminator uint32
}

// A checkpoint is a row and the position of the opcode after it.
type checkpoint struct {
	row
	pos int
}

// checkpointRows is the distance between the rows that are kept. Running the
// program on from one of them is quicker than storing them all.
const checkpointRows = 16

// A lineProgram holds the sequences of live code.
type lineProgram struct {
	sequences [][]checkpoint
	// index maps addresses to positions in sequences.
	index span.Index[int]
}

// A machine runs a line number program.
type machine struct {
	table *lineTable
	cursor
	row
	// origin is the last address that the program set outright.
	origin uint64
}

// next runs up to the next row. It returns false at the end of a sequence, and on failure.
func (m *machine) next() bool {
	t := m.table
	m.discriminator = 0
	for m.more() {
		op := m.byte()
		if op >= t.opcodeBase {
			op -= t.opcodeBase
			m.address += uint64(op/t.lineRange) * t.instructionSize
			m.line += uint32(int32(t.lineBase) + int32(op%t.lineRange))
			return true
		}
		switch op {
		case opCopy:
			return true
		case opExtended:
			if m.extended() == opEndSequence {
				return false
			}
		case opAdvancePC:
			m.address += m.uleb() * t.instructionSize
		case opAdvanceLine:
			m.line += uint32(m.sleb())
		case opSetFile:
			m.file = uint32(m.uleb())
		case opSetColumn:
			m.column = uint32(m.uleb())
		case opConstAddPC:
			m.address += uint64((255-t.opcodeBase)/t.lineRange) * t.instructionSize
		case opFixedAdvancePC:
			m.address += m.uint(2)
		default:
			for range t.operandCounts[op-1] {
				m.uleb()
			}
		}
	}
	m.fail()
	return false
}

// extended runs an extended opcode and returns it.
func (m *machine) extended() (op uint8) {
	length := m.uleb()
	if length == 0 || length > m.left() {
		m.fail()
		return opEndSequence
	}
	end := m.pos + int(length)
	op = m.byte()
	switch op {
	case opEndSequence:
	case opSetAddress:
		m.address = m.uint(int(min(length-1, 8)))
		m.origin = m.address
	case opSetDiscriminator:
		m.discriminator = uint32(m.uleb())
	default:
		m.pos = end
	}
	if m.pos != end {
		m.fail()
	}
	return op
}

func (t *lineTable) program() *lineProgram {
	return t.rows.Get(func() *lineProgram {
		p := &lineProgram{}
		if !t.unit.file.data.spend(int(t.code.left())) {
			return p
		}
		for m := (machine{table: t, cursor: t.code}); m.more() && !isPadding(m.data[m.pos:]); {
			if err := p.readSequence(&m); err != nil {
				t.reject(err)
				return &lineProgram{}
			}
		}
		p.index.Sort()
		return p
	})
}

func isPadding(rest []byte) bool {
	for _, b := range rest {
		if b != 0 {
			return false
		}
	}
	return true
}

func (p *lineProgram) readSequence(m *machine) error {
	var (
		checkpoints []checkpoint
		live        bool
		last        uint64
	)
	m.row, m.origin = row{file: 1, line: 1}, 0
	for n := 0; m.next(); n++ {
		if n == 0 {
			// Not the row's address: an advance from 0 can reach live code.
			live = m.table.unit.file.data.live(m.origin)
		}
		switch {
		case !live:
			continue
		case m.address < last:
			return errors.New("its addresses go backwards")
		case int(m.file) >= len(m.table.files):
			return fmt.Errorf("it uses file %d, which it does not list", m.file)
		case n%checkpointRows == 0:
			checkpoints = append(checkpoints, checkpoint{m.row, m.pos})
		}
		last = m.address
	}
	if m.failed {
		return errors.New("a sequence does not end properly")
	}
	if live && checkpoints[0].address < m.address {
		p.index.Add(Range{Start: checkpoints[0].address, End: m.address}, len(p.sequences))
		p.sequences = append(p.sequences, checkpoints)
	}
	return nil
}

func (t *lineTable) machineBefore(sequence []checkpoint, address uint64) machine {
	after := sort.Search(len(sequence), func(i int) bool { return sequence[i].address > address })
	start := sequence[max(after-1, 0)]
	m := machine{table: t, cursor: t.code, row: start.row}
	m.pos = start.pos
	return m
}

// rowAt returns the last row of a sequence that starts at or before an address in it.
func (t *lineTable) rowAt(sequence []checkpoint, address uint64) row {
	m := t.machineBefore(sequence, address)
	found := m.row
	for m.next() && m.address <= address {
		found = m.row
	}
	return found
}

// find returns the row of an address. Where the linker folded functions, each
// keeps its sequence, and the one that starts nearest to the declaration of
// function is its own.
func (t *lineTable) find(address uint64, function *subprogram) (row, bool) {
	sequence := t.sequenceAt(address, function)
	if sequence == nil {
		return row{}, false
	}
	return t.rowAt(sequence, address), true
}

func (t *lineTable) sequenceAt(address uint64, function *subprogram) []checkpoint {
	p := t.program()
	candidates := numbersAt(p.index, address, make([]int, 0, 4))
	if len(candidates) == 0 {
		return nil
	}
	best := candidates[0]
	if len(candidates) > 1 && function != nil {
		declared, least := function.declaration(), ^uint64(0)
		for _, candidate := range candidates {
			first := p.sequences[candidate][0]
			// A line before the declaration wraps around, to rank after all others.
			distance := uint64(first.line - uint32(declared.line))
			if t.path(uint64(first.file)) != declared.file {
				distance += 1 << 32
			}
			if distance < least {
				best, least = candidate, distance
			}
		}
	}
	return p.sequences[best]
}

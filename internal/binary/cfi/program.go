package cfi

import "slices"

// The instructions. The first three hold an operand in their low six bits.
const (
	opAdvance = 1 << 6
	opOffset  = 2 << 6
	opRestore = 3 << 6

	opNop                    = 0x00
	opSetLocation            = 0x01
	opAdvance1               = 0x02
	opAdvance2               = 0x03
	opAdvance4               = 0x04
	opOffsetExtended         = 0x05
	opRestoreExtended        = 0x06
	opUndefined              = 0x07
	opSameValue              = 0x08
	opRegister               = 0x09
	opRememberState          = 0x0a
	opRestoreState           = 0x0b
	opDefine                 = 0x0c
	opDefineRegister         = 0x0d
	opDefineOffset           = 0x0e
	opDefineExpression       = 0x0f
	opExpression             = 0x10
	opOffsetSigned           = 0x11
	opDefineSigned           = 0x12
	opDefineOffsetSigned     = 0x13
	opValueOffset            = 0x14
	opValueOffsetSigned      = 0x15
	opValueExpression        = 0x16
	opToggleSigningWithPC    = 0x2c
	opToggleSigning          = 0x2d
	opArgumentsSize          = 0x2e
	opNegativeOffsetExtended = 0x2f
)

// maxRemembered is far beyond the one or two states that compilers nest.
const maxRemembered = 64

// A state is a rule in the making.
type state struct {
	columns            [Columns]Saved
	base               uint64
	offset, expression int32
	computed           bool
}

// A program runs an entry's instructions.
type program struct {
	cursor
	common *common
	state
	location   uint64
	remembered []state
	rows       []Row
	// saved backs the rows' lists. The last list stands while changed is unset.
	saved   []Saved
	changed bool
}

// Rows compiles an entry into a flat table, in order of address. It returns nil
// if any of the instructions is damaged or unknown.
func (e *Entry) Rows() []Row {
	m := e.common
	if m.initial == nil {
		first := program{cursor: cursor{Section: m.section, at: m.at, end: m.end}, common: m, state: state{base: Columns}}
		m.initial = new(state)
		if first.run(); first.failed {
			m.returnColumn = Columns
		}
		*m.initial = first.state
	}
	p := program{cursor: cursor{Section: m.section, at: e.at, end: e.end}, common: m, state: *m.initial, location: e.Start, changed: true}
	p.rows = make([]Row, 0, 1+(e.end-e.at)/3)
	p.run()
	p.moveTo(max(p.location+1, e.End))
	if p.failed || m.returnColumn >= Columns {
		return nil
	}
	return p.rows
}

func (p *program) run() {
	for p.more() {
		op := p.fixed(1)
		switch operand := op & 0x3f; op - operand {
		case opAdvance:
			p.moveTo(p.location + operand*p.common.codeAlignment)
		case opOffset:
			p.set(operand, AtOffset, p.scaled(int64(p.unsigned())))
		case opRestore:
			p.restore(operand)
		default:
			p.extended(op)
		}
	}
}

func (p *program) extended(op uint64) {
	switch op {
	case opNop, opToggleSigning, opToggleSigningWithPC: // a signature is stripped whether or not it is announced
	case opArgumentsSize:
		p.unsigned()
	case opSetLocation:
		p.moveTo(p.pointer(p.common.encoding))
	case opAdvance1, opAdvance2, opAdvance4:
		p.moveTo(p.location + p.fixed(1<<(op-opAdvance1))*p.common.codeAlignment)
	case opRememberState:
		p.remembered = append(p.remembered, p.state)
		p.failed = len(p.remembered) > maxRemembered
	case opRestoreState:
		last := len(p.remembered) - 1
		if p.failed = last < 0; !p.failed {
			p.state, p.remembered, p.changed = p.remembered[last], p.remembered[:last], true
		}
	case opDefine:
		p.base, p.offset, p.computed = p.unsigned(), p.narrow(int64(p.unsigned())), false
	case opDefineSigned:
		p.base, p.offset, p.computed = p.unsigned(), p.scaled(p.signed()), false
	case opDefineRegister:
		p.base, p.computed = p.unsigned(), false
	case opDefineOffset:
		p.offset = p.narrow(int64(p.unsigned()))
	case opDefineOffsetSigned:
		p.offset = p.scaled(p.signed())
	case opDefineExpression:
		p.expression, p.computed = p.block(), true
	default:
		p.describe(op, p.unsigned())
	}
}

// describe runs an instruction that says where a register is.
func (p *program) describe(op, column uint64) {
	switch op {
	case opRestoreExtended:
		p.restore(column)
	case opUndefined:
		p.set(column, Undefined, 0)
	case opSameValue:
		p.set(column, Same, 0)
	case opRegister:
		p.set(column, IsRegister, int32(min(p.unsigned(), Columns)))
	case opOffsetExtended:
		p.set(column, AtOffset, p.scaled(int64(p.unsigned())))
	case opNegativeOffsetExtended:
		p.set(column, AtOffset, p.scaled(-int64(p.unsigned())))
	case opOffsetSigned:
		p.set(column, AtOffset, p.scaled(p.signed()))
	case opValueOffset:
		p.set(column, IsOffset, p.scaled(int64(p.unsigned())))
	case opValueOffsetSigned:
		p.set(column, IsOffset, p.scaled(p.signed()))
	case opExpression:
		p.set(column, AtExpression, p.block())
	case opValueExpression:
		p.set(column, IsExpression, p.block())
	default:
		p.failed = true
	}
}

func (p *program) narrow(value int64) int32 {
	p.failed = p.failed || int64(int32(value)) != value
	return int32(value)
}

func (p *program) scaled(factor int64) int32 { return p.narrow(factor * p.common.dataAlignment) }

// block passes over an expression, and returns its place.
func (p *program) block() int32 {
	place := p.narrow(int64(p.at))
	p.bytes(p.unsigned())
	return place
}

// set ignores the vector registers, on which no caller depends.
func (p *program) set(column uint64, kind Kind, value int32) {
	if column < Columns {
		p.columns[column], p.changed = Saved{uint8(column), kind, value}, true
	}
}

func (p *program) restore(column uint64) {
	if column < Columns {
		p.columns[column], p.changed = p.common.initial.columns[column], true
	}
}

// moveTo ends a row.
func (p *program) moveTo(location uint64) {
	if location <= p.location {
		p.failed = p.failed || location < p.location
		return
	}
	row := Row{p.location, Rule{Expressions: p.Section, Offset: p.offset, Base: uint8(min(p.base, Columns)), Computed: p.computed,
		Return: uint8(p.common.returnColumn), Signal: p.common.signal}}
	if p.computed {
		row.Offset = p.expression
	}
	if p.changed {
		first := len(p.saved)
		for _, saved := range &p.columns {
			if saved.Kind != Same {
				p.saved = append(p.saved, saved)
			}
		}
		row.Saved = slices.Clip(p.saved[first:])
	} else if len(p.rows) > 0 {
		row.Saved = p.rows[len(p.rows)-1].Saved
	}
	p.rows, p.location, p.changed = append(p.rows, row), location, false
}

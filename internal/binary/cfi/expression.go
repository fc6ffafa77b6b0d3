package cfi

// The operations that can describe a frame.
const (
	opDeref        = 0x06
	opConst1u      = 0x08
	opConst8s      = 0x0f
	opConstu       = 0x10
	opConsts       = 0x11
	opDup          = 0x12
	opDrop         = 0x13
	opOver         = 0x14
	opSwap         = 0x16
	opAnd          = 0x1a
	opMinus        = 0x1c
	opMul          = 0x1e
	opNeg          = 0x1f
	opNot          = 0x20
	opOr           = 0x21
	opPlus         = 0x22
	opPlusConstant = 0x23
	opShl          = 0x24
	opShr          = 0x25
	opShra         = 0x26
	opXor          = 0x27
	opBranch       = 0x28
	opEq           = 0x29
	opGe           = 0x2a
	opGt           = 0x2b
	opLe           = 0x2c
	opLt           = 0x2d
	opNe           = 0x2e
	opSkip         = 0x2f
	opLiteral0     = 0x30
	opBased0       = 0x70
	opBasedOn      = 0x92
	opNothing      = 0x96
)

// maxOperations ends an expression that loops.
const maxOperations = 256

// A Thread is what an expression may ask about.
type Thread interface {
	Register(column uint64) (value uint64, known bool)
	Word(address uint64) (value uint64, known bool)
}

type evaluation struct {
	cursor
	thread Thread
	start  uint64
	stack  [16]uint64
	depth  int
}

// Evaluate computes the expression at a place that a rule gave. That of a
// register starts with the CFA, and that of the CFA with nothing.
func (s *Section) Evaluate(place int32, thread Thread, initial ...uint64) (value uint64, ok bool) {
	e := evaluation{cursor: s.cursor(uint64(place)), thread: thread}
	size := e.unsigned()
	e.start, e.end = e.at, e.at+min(size, e.end-e.at)
	e.depth = copy(e.stack[:], initial)
	for count := 0; e.more() && count < maxOperations; count++ {
		e.step(e.fixed(1))
	}
	value = e.pop()
	return value, !e.failed && e.at == e.end
}

func (e *evaluation) push(values ...uint64) {
	if e.depth+len(values) > len(e.stack) {
		e.failed = true
		return
	}
	e.depth += copy(e.stack[e.depth:], values)
}

func (e *evaluation) pop() uint64 {
	if e.depth == 0 {
		e.failed = true
		return 0
	}
	e.depth--
	return e.stack[e.depth]
}

func (e *evaluation) need(value uint64, known bool) uint64 {
	e.failed = e.failed || !known
	return value
}

func (e *evaluation) step(op uint64) {
	switch {
	case op-opLiteral0 < 32:
		e.push(op - opLiteral0)
	case op-opBased0 < 32:
		e.push(e.need(e.thread.Register(op-opBased0)) + uint64(e.signed()))
	case op >= opConst1u && op <= opConst8s && op%2 == 0:
		e.push(e.fixed(1 << ((op - opConst1u) / 2)))
	case op >= opConst1u && op <= opConst8s:
		e.push(e.signedFixed(1 << ((op - opConst1u) / 2)))
	default:
		e.operate(op)
	}
}

func (e *evaluation) operate(op uint64) {
	switch op {
	case opNothing:
	case opBasedOn:
		e.push(e.need(e.thread.Register(e.unsigned())) + uint64(e.signed()))
	case opConstu:
		e.push(e.unsigned())
	case opConsts:
		e.push(uint64(e.signed()))
	case opDeref:
		e.push(e.need(e.thread.Word(e.pop())))
	case opDrop:
		e.pop()
	case opDup:
		top := e.pop()
		e.push(top, top)
	case opOver:
		b, a := e.pop(), e.pop()
		e.push(a, b, a)
	case opSwap:
		e.push(e.pop(), e.pop())
	case opNeg:
		e.push(-e.pop())
	case opNot:
		e.push(^e.pop())
	case opPlusConstant:
		e.push(e.pop() + e.unsigned())
	case opSkip, opBranch:
		if distance := e.signedFixed(2); op == opSkip || e.pop() != 0 {
			e.jump(e.at + distance)
		}
	default:
		b, a := e.pop(), e.pop()
		e.push(e.need(combine(op, a, b)))
	}
}

func (e *evaluation) jump(to uint64) {
	if to < e.start || to > e.end {
		e.failed = true
		return
	}
	e.at = to
}

func combine(op, a, b uint64) (value uint64, known bool) {
	switch op {
	case opAnd:
		return a & b, true
	case opOr:
		return a | b, true
	case opXor:
		return a ^ b, true
	case opPlus:
		return a + b, true
	case opMinus:
		return a - b, true
	case opMul:
		return a * b, true
	case opShl:
		return a << b, true
	case opShr:
		return a >> b, true
	case opShra:
		return uint64(int64(a) >> b), true
	}
	less := int64(a) < int64(b)
	if less && (op == opLt || op == opLe || op == opNe) || a == b && (op == opEq || op == opLe || op == opGe) ||
		!less && a != b && (op == opGt || op == opGe || op == opNe) {
		value = 1
	}
	return value, op >= opEq && op <= opNe
}

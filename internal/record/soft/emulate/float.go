package emulate

import (
	"math"

	"github.com/proflens/proflens/internal/binary/x86"
)

// Single precision is computed in double, which rounds to the same result.

func toFloat(bits uint64, size uint8) float64 {
	if size == 4 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func fromFloat(value float64, size uint8) uint64 {
	if size == 4 {
		return uint64(math.Float32bits(float32(value)))
	}
	return math.Float64bits(value)
}

// arithmetic gives an operation x86's choice of NaN, which Go does not promise.
func arithmetic(op func(a, b float64) float64) laneOp {
	return func(a, b uint64, size uint8) uint64 {
		x, y := toFloat(a, size), toFloat(b, size)
		result := op(x, y)
		switch {
		case !math.IsNaN(result):
			return fromFloat(result, size)
		case math.IsNaN(x):
			return quiet(a, size)
		case math.IsNaN(y):
			return quiet(b, size)
		}
		return quiet(fromFloat(math.Inf(-1), size), size)
	}
}

func quiet(nan uint64, size uint8) uint64 {
	if size == 4 {
		return nan | 1<<22
	}
	return nan | 1<<51
}

// usualMode makes results unknown unless rounding is to nearest, denormals
// are kept and no exception traps.
func usualMode(run handler) handler {
	const usual, exceptionFlags = 0x1f80, 0x3f
	return func(m *Machine, in *inst) {
		if m.control(m.vectorState().mxcsr)&^exceptionFlags != usual {
			m.tainted = true
		}
		if in.Broadcast && !in.Memory { // the length field holds a rounding mode
			m.stop(Unsupported)
		}
		run(m, in)
	}
}

// addFloatOp adds the packed and scalar forms, in both precisions.
func (t *table) addFloatOp(f form, packed, scalar func(size uint8) handler) {
	t.add(f|np, usualMode(packed(4)))
	t.add(f|p66, usualMode(packed(8)))
	t.add(f|pF3, usualMode(scalar(4)))
	t.add(f|pF2, usualMode(scalar(8)))
}

func scalar(size uint8, op laneOp) handler {
	return func(m *Machine, in *inst) {
		m.setElement(in, in.first(), 0, size, op(m.vector(in.first(), int(size)).lane(0, size), m.scalarRM(in, size), size))
	}
}

// unaryScalar is to scalar as unaryLanes is to lanes.
func unaryScalar(size uint8, op laneOp) handler {
	return func(m *Machine, in *inst) {
		m.setElement(in, in.first(), 0, size, op(m.scalarRM(in, size), uint64(uint8(in.Imm)), size))
	}
}

func (t *table) addFloats() {
	for opcode, op := range map[form]laneOp{
		0x0f58: arithmetic(func(a, b float64) float64 { return a + b }),
		0x0f59: arithmetic(func(a, b float64) float64 { return a * b }),
		0x0f5c: arithmetic(func(a, b float64) float64 { return a - b }),
		0x0f5e: arithmetic(func(a, b float64) float64 { return a / b }),
		0x0f5d: firstIf(less),
		0x0f5f: firstIf(more),
	} {
		t.addFloatOp(all|opcode, func(size uint8) handler { return lanes(size, op) }, func(size uint8) handler { return scalar(size, op) })
	}
	root := arithmetic(func(a, _ float64) float64 { return math.Sqrt(a) })
	t.addFloatOp(all|0x0f51, func(size uint8) handler { return unaryLanes(size, root) },
		func(size uint8) handler { return unaryScalar(size, root) })
	for i := range form(2) {
		t.add(sseVEX|p66|0x3a08+i, usualMode(unaryLanes(4<<i, round)))
		t.add(sseVEX|p66|0x3a0a+i, usualMode(unaryScalar(4<<i, round)))
	}

	t.addFloatOp(sseVEX|0x0fc2, compareFloats(lanes), compareFloats(scalar))
	t.addRange(all|np|0x0f2e, 2, usualMode(compareToFlags(4)))
	t.addRange(all|p66|0x0f2e, 2, usualMode(compareToFlags(8)))
	t.add(evex|np|p66|0x0fc2, usualMode(compareToMask(byW, floatRelation)))
	t.add(evex|pF3|pF2|0x0fc2, usualMode(func(m *Machine, in *inst) {
		size := in.element(byW)
		holds := floatRelation(m.vector(in.V, int(size)).lane(0, size), m.scalarRM(in, size), size, uint8(in.Imm))
		m.setMask(in.Reg, bit(holds)&m.writeMask(in))
	}))
	for order := range form(3) {
		t.addRange(avx|p66|0x3898+0x10*order, 8, usualMode(fusedMultiplyAdd))
	}
}

// The outcomes of a comparison.
const (
	more = 1 << iota
	less
	same
	unordered
)

func order(a, b uint64, size uint8) uint8 {
	x, y := toFloat(a, size), toFloat(b, size)
	switch {
	case x > y:
		return more
	case x < y:
		return less
	case x == y:
		return same
	}
	return unordered
}

func firstIf(outcome uint8) laneOp {
	return func(a, b uint64, size uint8) uint64 {
		if order(a, b, size) == outcome {
			return a
		}
		return b
	}
}

func floatRelation(a, b uint64, size, imm uint8) bool {
	outcomes := [4]uint8{same, less, less | same, unordered}[imm&3] ^ imm&unordered
	return (order(a, b, size)&outcomes != 0) != (imm&4 != 0)
}

func compareFloats(shape func(uint8, laneOp) handler) func(uint8) handler {
	return func(size uint8) handler {
		var byRelation [16]handler
		for imm := range uint8(len(byRelation)) {
			byRelation[imm] = shape(size, func(a, b uint64, size uint8) uint64 { return -bit(floatRelation(a, b, size, imm)) })
		}
		return func(m *Machine, in *inst) {
			if in.Encoding == x86.Legacy {
				byRelation[in.Imm&7](m, in)
			} else {
				byRelation[in.Imm&15](m, in)
			}
		}
	}
}

func compareToFlags(size uint8) handler {
	return func(m *Machine, in *inst) {
		outcome := order(m.vector(in.Reg, int(size)).lane(0, size), m.scalarRM(in, size), size)
		m.setFlags([...]uint64{less: carry, same: zero, unordered: zero | parity | carry}[outcome], status, 0)
	}
}

func round(a, mode uint64, size uint8) uint64 {
	value := toFloat(a, size)
	if math.IsNaN(value) {
		return quiet(a, size)
	}
	return fromFloat([8]func(float64) float64{
		math.RoundToEven, math.Floor, math.Ceil, math.Trunc, math.RoundToEven, math.RoundToEven, math.RoundToEven, math.RoundToEven,
	}[mode&7](value), size)
}

// fusedMultiplyAdd reads its variant from the opcode: 9x, Ax or Bx for the
// operand orders 132, 213 and 231, then bits for negation and for scalars.
func fusedMultiplyAdd(m *Machine, in *inst) {
	size, width, isScalar := in.element(byW), in.width(), in.Opcode&1 != 0
	if isScalar {
		width = int(size)
	}
	first, second, third := m.vector(in.Reg, width), m.vector(in.V, width), m.vectorRM(in, width, size)
	terms := [3][3]*vector{{first, third, second}, {second, first, third}, {second, third, first}}[in.Opcode>>4-9]
	for i := range width / int(size) {
		x, y, z := toFloat(terms[0].lane(i, size), size), toFloat(terms[1].lane(i, size), size), toFloat(terms[2].lane(i, size), size)
		if in.Opcode&4 != 0 {
			x = -x
		}
		if in.Opcode&2 != 0 {
			z = -z
		}
		result := math.FMA(x, y, z)
		// Rounding twice may go wrong where the first lands halfway between two singles.
		halfway := math.Float64bits(result)&lowBits(28) == 0 && float64(float32(result)) != result
		m.tainted = m.tainted || math.IsNaN(result) || size == 4 && halfway
		m.operands.result.setLane(i, size, fromFloat(result, size))
	}
	if isScalar {
		m.setElement(in, in.Reg, 0, size, m.operands.result.lane(0, size))
	} else {
		m.setVector(in, in.Reg, &m.operands.result, width, size)
	}
}

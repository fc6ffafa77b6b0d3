package emulate

import "math/bits"

// addStringCompares adds pcmpestrm, pcmpestri, pcmpistrm and pcmpistri.
func (t *table) addStringCompares() { t.addRange(sseVEX|p66|0x3a60, 4, compareStrings) }

// The fields of their immediate.
const (
	wordElements   = 1
	signedElements = 2
	negated        = 0x10
	onlyValid      = 0x20
	fromTop        = 0x40 // or a mask of whole elements
)

func compareStrings(m *Machine, in *inst) {
	size := uint8(1 + in.Imm&wordElements)
	count := 16 / int(size)
	var patternRoom, textRoom [16]int64
	pattern := m.stringOperand(in, m.vector(in.Reg, 16), rax, patternRoom[:count])
	text := m.stringOperand(in, m.vectorRM(in, 16, size), rdx, textRoom[:count])

	var matches uint64
	for i := range count {
		matches |= bit(matchesAt(in.Imm>>2&3, pattern, text, i, count)) << i
	}
	switch in.Imm & (negated | onlyValid) {
	case negated:
		matches ^= lowBits(count)
	case negated | onlyValid:
		matches ^= lowBits(len(text))
	}
	m.setFlags(bit(matches != 0)*carry|bit(len(text) < count)*zero|bit(len(pattern) < count)*sign|matches&1*overflow, status, 0)

	wantsIndex := in.Opcode&1 != 0
	switch {
	case wantsIndex && in.Imm&fromTop != 0 && matches != 0:
		m.set(rcx, 4, uint64(bits.Len64(matches)-1))
	case wantsIndex:
		m.set(rcx, 4, uint64(min(bits.TrailingZeros64(matches), count)))
	case in.Imm&fromTop == 0:
		m.setLow(in, 0, 2, matches)
	default:
		for i := range count {
			m.operands.result.setLane(i, size, -(matches >> i & 1))
		}
		m.setVector(in, 0, &m.operands.result, 16, size)
	}
}

// stringOperand returns the elements before a zero, or as many as a register says.
func (m *Machine) stringOperand(in *inst, v *vector, lengthRegister uint8, elements []int64) []int64 {
	size, implicit := uint8(16/len(elements)), in.Opcode&2 != 0
	if width := in.element(byW); !implicit {
		elements = elements[:min(absolute(m.get(lengthRegister, width), 0, width), uint64(len(elements)))]
	}
	for i := range elements {
		elements[i] = int64(v.lane(i, size))
		if implicit && elements[i] == 0 {
			return elements[:i]
		}
		if in.Imm&signedElements != 0 {
			elements[i] = signExtend(v.lane(i, size), size)
		}
	}
	return elements
}

func matchesAt(aggregation int64, pattern, text []int64, i, count int) bool {
	const anyOf, ranges, each = 0, 1, 2
	switch aggregation {
	case anyOf, ranges:
		span := int(aggregation)
		for j := 0; i < len(text) && j+span < len(pattern); j += 1 + span {
			if pattern[j] <= text[i] && text[i] <= pattern[j+span] {
				return true
			}
		}
		return false
	case each:
		return i >= max(len(pattern), len(text)) || i < min(len(pattern), len(text)) && pattern[i] == text[i]
	}
	for j := range min(len(pattern), count-i) { // a substring, which may run off the end
		if i+j >= len(text) || pattern[j] != text[i+j] {
			return false
		}
	}
	return true
}

package emulate

import "math"

func (t *table) addConversions() {
	for prefix, size := range map[form]uint8{pF3: 4, pF2: 8} {
		t.add(all|prefix|0x0f2a, usualMode(func(m *Machine, in *inst) { // cvtsi2sd
			from := in.element(byW)
			m.setElement(in, in.first(), 0, size, fromInteger(signExtend(m.rm(in, from), from), size))
		}))
		for opcode, round := range map[form]func(float64) float64{0x0f2c: math.Trunc, 0x0f2d: math.RoundToEven} { // cvtsd2si
			t.add(all|prefix|opcode, usualMode(func(m *Machine, in *inst) {
				to := in.element(byW)
				m.set(in.Reg, to, toInteger(round(toFloat(m.scalarRM(in, size), size)), to))
			}))
		}
		t.add(all|prefix|0x0f5a, usualMode(func(m *Machine, in *inst) { // cvtsd2ss
			m.setElement(in, in.first(), 0, 12-size, otherPrecision(m.scalarRM(in, size), size))
		}))
	}

	packed := func(f form, from, to uint8, convert func(uint64) uint64) {
		t.add(sseVEX|f, usualMode(resize(from, to, convert)))
	}
	rounding := func(size uint8, round func(float64) float64) func(uint64) uint64 {
		return func(x uint64) uint64 { return toInteger(round(toFloat(x, size)), 4) }
	}
	packed(np|0x0f5a, 4, 8, func(x uint64) uint64 { return otherPrecision(x, 4) })
	packed(p66|0x0f5a, 8, 4, func(x uint64) uint64 { return otherPrecision(x, 8) })
	packed(np|0x0f5b, 4, 4, func(x uint64) uint64 { return fromInteger(signExtend(x, 4), 4) })
	packed(pF3|0x0fe6, 4, 8, func(x uint64) uint64 { return fromInteger(signExtend(x, 4), 8) })
	packed(p66|0x0f5b, 4, 4, rounding(4, math.RoundToEven))
	packed(pF3|0x0f5b, 4, 4, rounding(4, math.Trunc))
	packed(pF2|0x0fe6, 8, 4, rounding(8, math.RoundToEven))
	packed(p66|0x0fe6, 8, 4, rounding(8, math.Trunc))
}

func otherPrecision(bits uint64, size uint8) uint64 { return fromFloat(toFloat(bits, size), 12-size) }

func fromInteger(value int64, size uint8) uint64 {
	if size == 4 {
		return uint64(math.Float32bits(float32(value)))
	}
	return math.Float64bits(float64(value))
}

// toInteger gives the most negative integer for what does not fit.
func toInteger(value float64, size uint8) uint64 {
	limit := uint64(1) << (8*size - 1)
	if math.Abs(value) < float64(limit) {
		return uint64(int64(value))
	}
	return limit
}

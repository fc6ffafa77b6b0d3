package emulate

// The x87 registers are not modelled, so whatever leaves them is unknown. The
// control word is, because printf and strtod branch on the rounding mode.
func (t *table) addX87() {
	// For the opcodes D9, DB, DD and DF, the bytes that each ModRM.reg stores.
	for i, sizes := range [4][8]int{{2: 4, 3: 4}, {1: 4, 2: 4, 3: 4, 7: 10}, {1: 8, 2: 8, 3: 8, 7: 2}, {1: 2, 2: 2, 3: 2, 6: 10, 7: 8}} {
		for reg, size := range sizes {
			if size > 0 {
				t.addGroup(memoryOnly|form(0xd9+2*i), reg, storeUnknown(size))
			}
		}
	}
	t.addGroup(memoryOnly|0xd9, 5, func(m *Machine, in *inst) { // fldcw
		m.vectorState().x87Control = control{m.rm(in, 2), m.tainted}
	})
	t.addGroup(memoryOnly|0xd9, 7, func(m *Machine, in *inst) { m.setRM(in, 2, m.control(m.vectorState().x87Control)) })
	for _, f := range []form{memoryOnly | 0xd9, memoryOnly | 0xdd} { // the whole environment
		t.addGroup(f, 4, ends(Unsupported))
		t.addGroup(f, 6, ends(Unsupported))
	}
	t.addGroup(registerOnly|0xdb, 4, func(m *Machine, _ *inst) { m.vectorState().x87Control.unknown = true }) // fninit
	t.addGroup(registerOnly|0xdf, 4, func(m *Machine, _ *inst) { m.unknown[rax] |= 3 })                       // fnstsw
	for _, f := range []form{registerOnly | 0xdb, registerOnly | 0xdf} {                                      // fucomi, fcomi
		t.addGroup(f, 5, unknownFlags)
		t.addGroup(f, 6, unknownFlags)
	}
	t.addRange(0xd8, 8, nop)
	t.add(0x9b, nop)
}

func unknownFlags(m *Machine, _ *inst) { m.setFlags(0, 0, status) }

func storeUnknown(size int) handler {
	return func(m *Machine, in *inst) {
		m.tainted = true
		m.storeOperand(in, m.operands.result[:size])
	}
}

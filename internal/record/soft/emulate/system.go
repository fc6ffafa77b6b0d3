package emulate

func (t *table) addSystem() {
	for _, f := range []form{0x0f05, 0x0f34, 0xcd} {
		t.add(f, ends(SystemCall))
	}
	for _, f := range []form{0xcc, 0xf1, 0xf4, 0x0f0b, 0x0fb9, 0x0fff} {
		t.add(f, ends(Trap))
	}

	t.addGroup(pF3|registerOnly|0x0f1e, 1, func(m *Machine, in *inst) {
		// rdssp does nothing without a shadow stack, which programs test for by passing 0.
		if m.get(in.RM, 8) != 0 {
			m.forget(in.RM)
		}
	})
	t.addRange(0x0f18, 8, nop) // prefetches, endbr64 and long nops
	t.add(memoryOnly|0x0f0d, nop)
	for reg := 5; reg <= 7; reg++ {
		t.addGroup(np|registerOnly|0x0fae, reg, nop) // fences
	}
	t.addGroup(np|p66|memoryOnly|0x0fae, 7, nop) // clflush
	t.addGroup(pF3|registerOnly|0x0fae, 0, func(m *Machine, in *inst) { m.set(in.RM, in.size, m.FS) })
	t.addGroup(pF3|registerOnly|0x0fae, 1, func(m *Machine, in *inst) { m.set(in.RM, in.size, m.GS) })

	t.add(0x0f31, func(m *Machine, _ *inst) { m.forget(rax, rdx) })           // rdtsc
	t.add(0x0fa2, func(m *Machine, _ *inst) { m.forget(rax, rbx, rcx, rdx) }) // cpuid
	t.addGroup(np|registerOnly|0x0f01, 2, only(0, rax, rdx))                  // xgetbv
	t.addGroup(np|registerOnly|0x0f01, 7, only(1, rax, rcx, rdx))             // rdtscp
	random := func(m *Machine, in *inst) {
		m.forget(in.RM)
		m.setFlags(0, 0, status)
	}
	t.addGroup(registerOnly|0x0fc7, 6, random)
	t.addGroup(registerOnly|0x0fc7, 7, random) // and rdpid

	t.add(0xf5, func(m *Machine, _ *inst) { m.Flags ^= carry })
	t.addRange(0xf8, 2, func(m *Machine, in *inst) { m.setFlags(-uint64(in.Opcode&1), carry, 0) })
	t.addRange(0xfc, 2, func(m *Machine, in *inst) { m.setFlags(-uint64(in.Opcode&1), direction, 0) })
	t.add(0x9e, func(m *Machine, _ *inst) { m.setFlags(m.highByte(rax), status&^overflow, 0) }) // sahf
	t.add(0x9f, func(m *Machine, _ *inst) { m.setHighByte(rax, m.flags(status&^overflow)|2) })  // lahf
}

func (m *Machine) forget(registers ...uint8) {
	for _, register := range registers {
		m.unknown[register&15] = 0xff
	}
}

// only makes registers unknown, for the one instruction of a group that has this ModRM.rm.
func only(rm uint8, registers ...uint8) handler {
	return func(m *Machine, in *inst) {
		if in.RM != rm {
			m.stop(Unsupported)
		}
		m.forget(registers...)
	}
}

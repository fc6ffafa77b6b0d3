package emulate

import "github.com/proflens/proflens/internal/record/sampler"

func (t *table) addControl() {
	jumpIf := func(m *Machine, in *inst) { m.branchIf(in, m.condition(in.Opcode)) }
	t.addRange(0x70, 16, jumpIf)
	t.addRange(0x0f80, 16, jumpIf)
	t.addRange(np|0xe0, 4, loop)
	jump := func(m *Machine, in *inst) { m.branchIf(in, true) }
	t.add(0xe9, jump)
	t.add(0xeb, jump)
	t.addGroup(0xff, 4, func(m *Machine, in *inst) { m.branch(in, m.rm(in, 8)) })

	t.add(0xe8, func(m *Machine, in *inst) { m.call(in, m.IP+uint64(in.Imm)) })
	t.addGroup(0xff, 2, func(m *Machine, in *inst) { m.call(in, m.rm(in, 8)) })
	t.addRange(0xc2, 2, func(m *Machine, in *inst) { // ret
		m.branch(in, m.pop())
		m.General[rsp] += uint64(uint16(in.Imm))
	})
}

func (m *Machine) branch(in *inst, target uint64) {
	if m.tainted {
		m.stop(UnknownBranch)
	}
	if m.end == running {
		m.branches = append(m.branches, sampler.Branch{From: m.IP - uint64(in.Len), To: target})
		m.IP = target
	}
}

func (m *Machine) branchIf(in *inst, taken bool) {
	if taken || m.tainted {
		m.branch(in, m.IP+uint64(in.Imm))
	}
}

func (m *Machine) call(in *inst, target uint64) {
	m.push(m.IP)
	m.branch(in, target)
}

// loop is loopne, loope, loop or jrcxz.
func loop(m *Machine, in *inst) {
	size := uint8(8)
	if in.Address32 {
		size = 4
	}
	count := m.get(rcx, size)
	if in.Opcode == 0xe3 {
		m.branchIf(in, count == 0)
		return
	}
	m.set(rcx, size, count-1)
	m.branchIf(in, count != 1 && (in.Opcode == 0xe2 || m.flags(zero)/zero == uint64(in.Opcode&1)))
}

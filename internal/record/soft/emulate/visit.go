package emulate

// StackBytes is how much of the stack a [Visit] holds.
const StackBytes = 256

// A Visit is the thread's state as it passes the place that a burst watches.
type Visit struct {
	// Branches is how many the burst has taken so far.
	Branches int
	General  [16]uint64
	// Unknown has a bit for each register that is not wholly known.
	Unknown uint16
	Stack   [StackBytes]byte
}

// mostVisits are spread over a burst of full length.
const mostVisits = 24

type watch struct {
	ip, stack uint64
	// The next visit is noted once the work left has fallen to nextAt.
	nextAt, spacing int
	visits          []Visit
}

// Watch makes bursts note their passes of one instruction, with one stack pointer.
func (m *Machine) Watch(ip, stack uint64) { m.watch.ip, m.watch.stack = ip, stack }

// Visits returns those of the last burst, in a slice that the next overwrites.
func (m *Machine) Visits() []Visit { return m.watch.visits }

func (m *Machine) visit() {
	w := &m.watch
	if m.work > w.nextAt || m.General[rsp] != w.stack {
		return
	}
	v := Visit{Branches: len(m.branches), General: m.General}
	for i, bytes := range m.unknown {
		v.Unknown |= uint16(bit(bytes != 0)) << i
	}
	for at := 0; at < StackBytes; {
		p := m.page(w.stack + uint64(at))
		if p == nil {
			break
		}
		at += copy(v.Stack[at:], p.data[(w.stack+uint64(at))%pageSize:pageSize])
	}
	w.visits, w.nextAt = append(w.visits, v), m.work-w.spacing
}

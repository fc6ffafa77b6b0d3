package module

// Superseded returns the names that a JIT's map gave an address before its last
// entry for it. It is nil for other modules.
func (m *Module) Superseded(address uint64) (names []string) {
	current, _ := m.jit.lookup(address)
	for i := m.jit.before(address+1) - 1; i >= 0 && m.jit[i].reach > address; i-- {
		if e := m.jit[i]; e.end > address && e.name != current.Name {
			names = append(names, e.name)
		}
	}
	return names
}

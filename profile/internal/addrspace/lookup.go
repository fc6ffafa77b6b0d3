package addrspace

import (
	"cmp"
	"math"

	"github.com/proflens/proflens/internal/binary/span"
	"github.com/proflens/proflens/profile"
)

// User returns what a thread has mapped at an address, or nil.
func (thread *Thread) User(address uint64) *profile.Mapping { return thread.space.find(address) }

// Kernel returns the module or kernel at an address, or nil.
func (t *Tracker) Kernel(address uint64) *profile.Mapping {
	if m := t.modules.find(address); m != nil {
		return m
	}
	if holds(t.kernel, address) {
		return t.kernel
	}
	return nil
}

// Either looks up an address that comes without a processor mode, as a branch's does.
func (t *Tracker) Either(thread *Thread, address uint64) *profile.Mapping {
	if m := thread.User(address); m != nil {
		return m
	}
	return t.surelyKernel(address)
}

// Anywhere looks up an address of an unknown process. It returns nil unless
// all the processes that have something there agree.
func (t *Tracker) Anywhere(address uint64) (found *profile.Mapping) {
	for _, s := range t.processes {
		switch m := s.find(address); {
		case m == nil:
		case found != nil && !sameBytes(found, m):
			return nil
		case found == nil || cmp.Or(cmp.Compare(m.PID, found.PID), cmp.Compare(m.Start, found.Start), cmp.Compare(m.End, found.End)) < 0:
			found = m
		}
	}
	return cmp.Or(found, t.surelyKernel(address))
}

func (t *Tracker) surelyKernel(address uint64) *profile.Mapping {
	m := t.Kernel(address)
	// A kernel that claims to start at 0 has its true start, if any, in Offset.
	if m != nil && m.Start == 0 && address>>63 == 0 && (m.Offset == 0 || address < m.Offset) {
		return nil
	}
	return m
}

// Holding returns the thread's mapping of the code at an offset in a file, or nil.
func (thread *Thread) Holding(path string, offset uint64) *profile.Mapping {
	for _, r := range thread.space.regions.Overlapping(span.Range{End: math.MaxUint64}) {
		if r.Path == path && !r.Data && offset-r.Offset < r.End-r.Start {
			return r.Mapping
		}
	}
	return nil
}

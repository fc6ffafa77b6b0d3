// Package addrspace follows the processes of a recording and what they have
// mapped. Give a [Tracker] each change in order of time, and ask it about each
// sample in between.
package addrspace

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/proflens/proflens/profile"
)

// A Tracker holds the state of the recorded machine at one moment.
type Tracker struct {
	// Unordered says that changes come in an order that cannot be trusted.
	Unordered bool
	// Mappings lists every mapping that there has been.
	Mappings []*profile.Mapping
	// origins leads from each Mapping.CopyOf to the text that was recorded.
	origins map[*profile.Mapping]*profile.Mapping

	threads   map[int32]*Thread
	processes map[int32]*space
	// kernel lies beneath modules. Old recordings give it all addresses, or none.
	kernel  *profile.Mapping
	modules space
}

// A Thread is a task and its address space.
type Thread struct {
	profile.Task
	space *space
}

// New returns a tracker that knows only the idle task.
func New() *Tracker {
	t := &Tracker{threads: map[int32]*Thread{}, processes: map[int32]*space{}, origins: map[*profile.Mapping]*profile.Mapping{}}
	t.Thread(0, 0).Comm = "swapper"
	return t
}

func (t *Tracker) process(pid int32) *space {
	s := t.processes[pid]
	if s == nil {
		s = new(space)
		t.processes[pid] = s
	}
	return s
}

// Thread returns a thread, which is valid until the next change. One that was
// never named is called as perf calls it.
func (t *Tracker) Thread(pid, tid int32) *Thread {
	thread := t.threads[tid]
	if thread == nil || thread.PID != int(pid) {
		thread = &Thread{profile.Task{PID: int(pid), Comm: fmt.Sprint(":", tid)}, t.process(pid)}
		t.threads[tid] = thread
	}
	return thread
}

// Exec empties a process's address space.
func (t *Tracker) Exec(pid int32) {
	if !t.Unordered {
		*t.process(pid) = space{}
	}
}

// Fork starts a thread. If it is a new process's, and inherit is set, it begins
// with its parent's mappings.
func (t *Tracker) Fork(pid, tid, parentPID, parentTID int32, inherit bool) {
	parent := t.Thread(parentPID, parentTID)
	if t.Unordered && t.threads[tid] != nil && !t.process(pid).regions.Empty() {
		return // the child's own records came first
	}
	if pid != parentPID && pid == tid {
		child := t.process(pid)
		*child = (space{})
		if inherit {
			child.regions, child.program = parent.space.regions.Clone(), parent.space.program
		}
	}
	delete(t.threads, tid)
	if child := t.Thread(pid, tid); !strings.HasPrefix(parent.Comm, ":") {
		child.Comm = parent.Comm
	}
}

// Map adds a mapping to its process or to the kernel. It reports whether the
// mapping displaced other code.
func (t *Tracker) Map(m *profile.Mapping, access Access) (displaced bool) {
	isKernel := m.Kernel && strings.HasPrefix(m.Path, "[kernel")
	if m.End < m.Start || isKernel && m.End == m.Start {
		m.End = math.MaxUint64
	}
	switch {
	case isKernel:
		t.kernel, t.Mappings = m, append(t.Mappings, m)
	case m.Start == m.End:
	case m.Kernel:
		t.insert(&t.modules, &region{Mapping: m})
	default:
		return t.mapUser(t.process(int32(m.PID)), &region{Mapping: m, Access: access})
	}
	return false
}

func (t *Tracker) mapUser(s *space, r *region) (displaced bool) {
	r.beneath = s.replacedText(r)
	if r.beneath != nil && !r.Data && (!r.Writable || r.beneath.Path == s.program) {
		t.setCopy(r, r.beneath)
	}
	for _, old := range s.regions.Overlapping(rangeOf(r.Mapping)) {
		switch {
		case r.beneath != nil || old.Data || r.Data:
		case !sameBytes(old.Mapping, r.Mapping):
			displaced = true
			t.contest(old.Mapping, r.Mapping)
		case r.Anonymous() && old.PID == r.PID && old.Start <= r.Start && r.End <= old.End:
			return false // a JIT changes the protection of its pages again and again
		default:
			r.Doubt = old.Doubt
		}
	}
	if s.program == "" && r.text() != nil {
		s.program = r.Path
	}
	t.insert(s, r)
	for _, near := range [...]*region{s.at(r.Start - 1), r, s.at(r.End)} {
		t.fillHole(s, near)
	}
	return displaced
}

func (t *Tracker) insert(s *space, r *region) {
	t.Mappings = append(t.Mappings, r.Mapping)
	for _, piece := range s.insert(r) {
		t.Mappings = append(t.Mappings, piece.Mapping)
	}
}

// fillHole decides anew, as its neighbours appear, whether a region stands for missing text.
func (t *Tracker) fillHole(s *space, r *region) {
	if r != nil && r.beneath == nil && r.SplitFrom == nil && !r.Data && canHoldCopy(r.Mapping) {
		r.CopyOf = nil
		if text := s.missingText(r); text != nil {
			t.setCopy(r, text)
		}
	}
}

func (t *Tracker) setCopy(r *region, text *profile.Mapping) {
	r.CopyOf = window(text, r.Start, r.End)
	t.origins[r.CopyOf] = text
}

// contest marks two mappings of one address, if nothing says which came first.
func (t *Tracker) contest(a, b *profile.Mapping) {
	if t.Unordered {
		a.Doubt = fmt.Sprintf("%s and %s were mapped at the same address, and the recording has no timestamps to order them", a.Path,
			b.Path)
		b.Doubt = a.Doubt
	}
}

// Identify calls identify for each mapping that was recorded, and passes what
// it learns of the file on to that mapping's pieces and copies.
func (t *Tracker) Identify(identify func(*profile.Mapping)) {
	for _, m := range t.Mappings {
		if m.SplitFrom == nil {
			identify(m)
		} else {
			inherit(m, m.SplitFrom)
		}
	}
	for source, text := range t.origins {
		inherit(source, text)
	}
}

// IdentifyOne is Identify for one mapping, and those that it was made from.
func (t *Tracker) IdentifyOne(m *profile.Mapping, identify func(*profile.Mapping)) {
	if text := t.origins[m.CopyOf]; text != nil {
		t.IdentifyOne(text, identify)
		inherit(m.CopyOf, text)
	}
	identify(cmp.Or(m.SplitFrom, m))
	inherit(m, cmp.Or(m.SplitFrom, m))
}

func inherit(m, from *profile.Mapping) {
	m.BuildID, m.BuildIDAtMap, m.Fingerprint, m.Age = from.BuildID, from.BuildIDAtMap, from.Fingerprint, from.Age
}

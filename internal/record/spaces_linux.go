package record

import (
	"github.com/proflens/proflens/internal/binary/span"
	"github.com/proflens/proflens/internal/perf/perfevent"
)

// addressSpaces knows just enough to tell which binaries were sampled, and to
// unwind. Only a new binary displaces an old one: code that was copied over a
// file's text still needs that file, and keeping one binary too many does no harm.
type addressSpaces struct {
	byPID map[int32]*space
	// ending holds the processes whose first thread has exited. The value is
	// set once all have, so that their last samples get a round to arrive.
	ending map[int32]bool
}

// A space is the code of one process.
type space struct {
	binaries span.Map[placement]
	// generated holds all other code.
	generated span.Map[struct{}]
}

// A placement is a binary, and the address at which its first byte would lie.
type placement struct {
	file *mappedFile
	base uint64
}

func newAddressSpaces() addressSpaces {
	return addressSpaces{byPID: map[int32]*space{}, ending: map[int32]bool{}}
}

func (a addressSpaces) of(pid int32) *space {
	if a.byPID[pid] == nil {
		a.byPID[pid] = new(space)
	}
	return a.byPID[pid]
}

func rangeOf(m *perfevent.Mmap) span.Range {
	return span.Range{Start: m.Start, End: m.Start + m.Length}
}

// find returns a nil file for an address in no binary.
func (s *space) find(address uint64) (span.Range, placement) {
	found, placed, _ := s.binaries.At(address)
	return found, placed
}

func (s *space) insert(code span.Range, placed placement) {
	if placed.file == nil {
		s.generated.Set(code, struct{}{}, unchanged)
	} else {
		s.binaries.Set(code, placed, unchanged)
	}
}

func unchanged[T any](old T, _ span.Range) T { return old }

// change follows the birth or the exit of a process's first thread.
func (a addressSpaces) change(kind perfevent.Type, task perfevent.Task) {
	if kind == perfevent.TypeExit {
		a.ending[task.PID] = false
		return
	}
	parent := a.of(task.ParentPID)
	delete(a.ending, task.PID)
	a.byPID[task.PID] = &space{parent.binaries.Clone(), parent.generated.Clone()}
}

func (a addressSpaces) forgetEnded() {
	for pid, ended := range a.ending {
		if ended {
			delete(a.byPID, pid)
			delete(a.ending, pid)
		} else {
			a.ending[pid] = !isAlive(int(pid))
		}
	}
}

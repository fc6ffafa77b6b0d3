package record

import (
	"slices"
	"sort"

	"github.com/proflens/proflens/internal/perf/perfevent"
)

// addressSpaces knows just enough to tell which binaries were sampled. Only a
// new binary displaces an old one: code that was copied over a file's text
// still needs that file, and keeping one binary too many does no harm.
type addressSpaces struct {
	byPID map[int32]spans
	// ending holds the processes whose first thread has exited. The value is
	// set once all have, so that their last samples get a round to arrive.
	ending map[int32]bool
}

type span struct {
	start, end uint64
	file       *mappedFile
}

// spans are sorted, and never changed in place, because children share them.
type spans []span

func newAddressSpaces() addressSpaces {
	return addressSpaces{byPID: map[int32]spans{}, ending: map[int32]bool{}}
}

// after returns the index of the first span that ends after an address.
func (s spans) after(address uint64) int {
	return sort.Search(len(s), func(i int) bool { return s[i].end > address })
}

// find returns the zero span for an address in no binary.
func (s spans) find(address uint64) span {
	if i := s.after(address); i < len(s) && s[i].start <= address {
		return s[i]
	}
	return span{}
}

func (a addressSpaces) insert(pid int32, added span) {
	old := a.byPID[pid]
	first, last := old.after(added.start), old.after(added.end)
	middle := spans{added}
	if first < len(old) && old[first].start < added.start {
		middle = spans{{old[first].start, added.start, old[first].file}, added}
	}
	if last < len(old) && old[last].start < added.end {
		middle = append(middle, span{added.end, old[last].end, old[last].file})
		last++
	}
	a.byPID[pid] = slices.Concat(old[:first], middle, old[last:])
}

// change follows the birth or the exit of a process's first thread.
func (a addressSpaces) change(kind perfevent.Type, task perfevent.Task) {
	if kind == perfevent.TypeExit {
		a.ending[task.PID] = false
		return
	}
	delete(a.ending, task.PID)
	a.byPID[task.PID] = a.byPID[task.ParentPID]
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

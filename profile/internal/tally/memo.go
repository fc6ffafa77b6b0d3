package tally

import (
	"math"

	"github.com/proflens/proflens/profile"
)

// Most samples without a call chain repeat an earlier one. A memo takes them
// from their raw fields straight to their sum, past every other lookup.

// A Raw identifies a sample, for as long as the recorded machine does not change.
type Raw struct {
	Address, Task uint64
	Kind          uint32
}

type memo struct {
	address, task uint64
	kind, epoch   uint32
	sum           int32
}

const memoBits = 15

func (t *Tally) memoOf(raw Raw) *memo {
	return &t.memos[mix(raw.Task+uint64(raw.Kind), raw.Address)>>(64-memoBits)]
}

// Remember says that the sample that was last added had these raw fields.
func (t *Tally) Remember(raw Raw) {
	if t.memos == nil {
		t.memos = new([1 << memoBits]memo)
	}
	*t.memoOf(raw) = memo{raw.Address, raw.Task, raw.Kind, t.epoch, t.lastSum}
}

// Forget drops all that was remembered.
func (t *Tally) Forget() { t.epoch++ }

// AddAgain counts one more of a remembered sample, and reports whether it could.
func (t *Tally) AddAgain(raw Raw, time uint64, value int64) bool {
	if t.memos == nil {
		return false
	}
	m := t.memoOf(raw)
	if (m.address^raw.Address)|(m.task^raw.Task)|uint64((m.kind^raw.Kind)|(m.epoch^t.epoch)) != 0 {
		return false
	}
	s := &t.sums[m.sum]
	if t.blocks && (s.block != uint32(time>>t.shift) || time>>t.shift-t.first>>t.shift >= profile.MaxBlocks) {
		return false
	}
	if time != 0 {
		t.first, t.last = min(t.first, time), max(t.last, time)
	}
	s.count++
	s.value += min(value, math.MaxInt64-s.value)
	return true
}

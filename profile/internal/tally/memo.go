package tally

import (
	"math"

	"github.com/proflens/proflens/profile"
)

// Most samples without a call chain repeat an earlier one. A memo takes them
// from their address straight to their sum, past every other lookup.

// A Context is the caller's number for all else that decides a sample's sum,
// such as its thread and what that has mapped. It is never 0.
type Context uint32

type memo struct {
	address uint64
	context Context
	sum     int32
}

const memoBits = 15

// memoOf keeps the instructions of a loop in the same few cache lines.
func (t *Tally) memoOf(context Context, address uint64) *memo {
	return &t.memos[(mix(uint64(context)<<32, address>>8)>>(64-memoBits)+address>>1)%(1<<memoBits)]
}

// Remember says what the context and address of the sample last added were.
func (t *Tally) Remember(context Context, address uint64) {
	if t.memos == nil {
		t.memos = new([1 << memoBits]memo)
	}
	*t.memoOf(context, address) = memo{address, context, t.lastSum}
}

// AddAgain counts one more of a remembered sample, and reports whether it could.
func (t *Tally) AddAgain(context Context, address, time uint64, value int64) bool {
	if t.memos == nil {
		return false
	}
	m := t.memoOf(context, address)
	if m.address != address || m.context != context {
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

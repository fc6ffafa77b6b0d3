package tally

import (
	"math"

	"github.com/proflens/proflens/profile"
)

// Most samples repeat an earlier one. A memo takes them from their address, or a
// hash of their call chain, straight to their sum, past every other lookup.

// A Context is the caller's number for all else that decides a sample's sum,
// such as its thread and what that has mapped. It is never 0.
type Context uint32

type memo struct {
	address uint64
	context Context
	sum     int32
	block   uint32
	// count and value are not yet in the sum. Held here, they cost no second cache miss.
	count uint32
	value int64
}

const memoBits = 14

// memosOf returns the pair of memos, newer first, that an address may be in.
func (t *Tally) memosOf(context Context, address uint64) *[2]memo {
	return &t.memos[mix(uint64(context), address)>>(64-memoBits)]
}

// Remember says what the context and address of the sample last added were.
func (t *Tally) Remember(context Context, address uint64) {
	if t.memos == nil {
		t.memos = new([1 << memoBits][2]memo)
	}
	pair := t.memosOf(context, address)
	t.settle(&pair[1])
	pair[0], pair[1] = memo{address: address, context: context, sum: t.lastSum, block: t.sums[t.lastSum].block}, pair[0]
}

func (t *Tally) settle(m *memo) {
	if m.count > 0 {
		s := &t.sums[m.sum]
		s.count += int64(m.count)
		s.value += min(m.value, math.MaxInt64-s.value)
	}
}

// forgetMemos brings the sums up to date.
func (t *Tally) forgetMemos() {
	if t.memos == nil {
		return
	}
	for i := range t.memos {
		t.settle(&t.memos[i][0])
		t.settle(&t.memos[i][1])
		t.memos[i] = [2]memo{}
	}
}

// Warm reads what AddAgain will need, and returns a number of no meaning. In a
// loop without stores, the processor waits for many such reads at once.
func (t *Tally) Warm(context Context, address uint64) uint32 {
	if t.memos == nil {
		return 0
	}
	return t.memosOf(context, address)[0].count
}

// AddAgain counts one more of a remembered sample, and reports whether it could.
func (t *Tally) AddAgain(context Context, address, time uint64, value int64) bool {
	if t.memos == nil {
		return false
	}
	pair, which := t.memosOf(context, address), 0
	if (pair[0].address^address)|uint64(pair[0].context^context) != 0 {
		which = 1 // written so as to need no branch
	}
	m := &pair[which&1]
	if m.address != address || m.context != context || m.count == math.MaxUint32 {
		return false
	}
	if t.blocks && (m.block != uint32(time>>t.shift) || time>>t.shift-t.first>>t.shift >= profile.MaxBlocks) {
		return false
	}
	if time != 0 {
		t.first, t.last = min(t.first, time), max(t.last, time)
	}
	m.count++
	m.value += min(value, math.MaxInt64-m.value)
	return true
}

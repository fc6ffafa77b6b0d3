package unwind

import "github.com/proflens/proflens/internal/binary/elffile"

// MaxCallers bounds a walk, so that its result fits in one of perf's records.
const MaxCallers = 4000

const memoBits = 13

// A Walker unwinds one sample after another. The zero value is ready.
type Walker struct {
	frame
	state   *State
	space   Space
	code    Code
	callers []Caller
	// memos holds recent rules. Most return addresses recur in every sample.
	memos *[1 << memoBits]memo
}

type memo struct {
	table *Table
	key   uint64
	rule
}

// Walk returns a thread's callers, innermost first, as far as they are certain.
// They are valid until the next walk.
func (w *Walker) Walk(state *State, space Space) (callers []Caller, end End) {
	arch := state.Arch
	bottom, hasSP := state.Registers.Register(uint64(arch.sp))
	if _, hasPC := state.Registers.Register(uint64(arch.pc)); !hasSP || !hasPC {
		return nil, NoState
	}
	if w.memos == nil {
		w.memos, w.page = new([1 << memoBits]memo), new([pageSize]byte)
	}
	w.Registers, w.arch, w.bottom, w.roughSP = state.Registers, arch, bottom, false
	w.stack, w.from, w.read = state.Stack, bottom, state.Read
	w.state, w.space, w.code, w.callers = state, space, Code{}, w.callers[:0]
	if elffile.Guard(func() error { end = w.walk(); return nil }) != nil {
		end = NoBinary
	}
	switch {
	case end == ShortCopy && state.Read != nil:
		end = NoRule // it has led off the stack
	case end != Complete && len(state.Stack) == 0 && state.Read == nil:
		end = NoState
	}
	return w.callers, end
}

func (w *Walker) walk() End {
	current, end := w.ruleAt(w.state.PC(), false)
	for interrupted := true; end == Complete && !current.outermost; {
		fp, hasFP := w.Register(uint64(w.arch.fp))
		if current.switches && hasFP && fp == 0 {
			return Complete // Go's scheduler has left the goroutine for good
		}
		address, failure := w.leave(&current, interrupted)
		switch {
		case failure == ShortCopy && current.framed && hasFP:
			return w.followChain(fp, current)
		case failure != Complete:
			return failure
		case address == 0 && !current.guessed:
			return Complete
		}
		interrupted = current.interrupts
		current, end = w.enter(address, current)
	}
	return end
}

// enter adds the caller that a rule has led to, if it can be one, and returns the caller's rule.
func (w *Walker) enter(address uint64, callee rule) (rule, End) {
	if len(w.callers) == MaxCallers {
		return rule{}, TooDeep
	}
	address = w.withoutSignature(address)
	isReturn := !callee.interrupts
	found, end := w.ruleAt(address, isReturn)
	if callee.guessed &&
		(end == NoCode || end == Complete && !found.Signal && w.code.Table != nil && !w.code.Table.followsCall(address-w.code.Base)) {
		return found, NoRule
	}
	if end != NoCode {
		w.Set(w.arch.pc, address)
		w.callers = append(w.callers, Caller{address, isReturn && (end != Complete || !found.Signal)})
	}
	return found, end
}

// withoutSignature clears what pointer authentication has put in an address's
// upper bits. A recording does not say how many those are.
func (w *Walker) withoutSignature(address uint64) uint64 {
	for _, width := range w.arch.addressBits {
		if bare := address & (1<<width - 1); w.find(bare) {
			return bare
		}
	}
	return address
}

func (w *Walker) find(address uint64) bool {
	if address-w.code.Start >= w.code.End-w.code.Start {
		w.code = w.space(address)
	}
	return w.code.End != 0
}

// ruleAt returns Complete if there is a rule.
func (w *Walker) ruleAt(address uint64, isReturn bool) (rule, End) {
	back := uint64(0)
	if isReturn {
		back = 1
	}
	switch {
	case !w.find(address - back):
		return rule{}, NoCode
	case w.code.Missing:
		return rule{}, NoBinary
	case w.code.Table == nil:
		return w.arch.byFramePointer(), Complete
	case w.code.Table.arch != w.arch:
		return rule{}, OtherArch
	}
	table, offset := w.code.Table, address-w.code.Base
	key := offset<<1 | back
	m := &w.memos[address*0x9e3779b97f4a7c15>>(64-memoBits)]
	if m.table != table || m.key != key {
		*m = memo{table, key, table.rule(offset, isReturn)}
	}
	return m.rule, Complete
}

// followChain goes on where the copy of the stack ends, with the return
// addresses that the frame pointers led to, for as long as each function keeps one.
func (w *Walker) followChain(fp uint64, current rule) End {
	chain, link := w.state.Chain, w.state.Registers.values[w.arch.fp]
	for ; len(chain) > 0 && link != fp; chain = chain[1:] {
		next, ok := w.Word(link)
		if !ok {
			chain = nil
			break
		}
		link = next
	}
	if len(chain) == 0 && current.guessed && fp-w.bottom > maxFrame+uint64(len(w.stack)) {
		return NoRule
	}
	for _, address := range chain {
		next, end := w.enter(address, current)
		if end != Complete || next.outermost {
			return end
		}
		if current = next; !current.framed {
			break
		}
	}
	return ShortCopy
}

// maxFrame tells a frame pointer that leads beyond the copy from a register that holds something else.
const maxFrame = 1 << 20

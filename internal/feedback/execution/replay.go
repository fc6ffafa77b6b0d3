package execution

import (
	"errors"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/feedback/counting"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// Contexts replays the calls and returns of each sample, and returns the root of the calling contexts.
//
// The calls among a sample's branches are certain, and so are the callers that its returns reveal.
// Its call chain supplies the rest, as far as each link agrees with the code and with the recorded edges.
func (e *Execution) Contexts() (root *Context, diagnostics diagnostic.List, err error) {
	r := newReplayer(e)
	var samples, chains, unmatched int
	for _, traces := range e.Traces {
		r.resolve(&traces)
		for chain, branches := range traces.All() {
			if !slices.ContainsFunc(branches, func(n uint32) bool { return r.moves[n].Target.Function != nil }) {
				continue
			}
			samples, chains = samples+1, chains+min(len(chain)-1, 1)
			if !r.matches(chain, branches, traces.ChainAtOldest) {
				chain = chain[:1]
				unmatched++
			}
			r.replay(r.callersAtOldest(chain[1:], branches, traces.ChainAtOldest), branches)
		}
	}
	if chains == 0 {
		return nil, nil, errors.New("calling contexts need a perf.data with both branch stacks and call chains; record with -b -g")
	}
	if share := float64(unmatched) / float64(max(samples, 1)); share > 0.25 {
		diagnostics.Add(warn.ChainsDoNotMatch.New(words.Percent(share)))
	}
	return r.root, diagnostics, nil
}

// A move is a branch, and what it does to the calls in progress.
type move struct {
	Source, Target Instruction
	effect         effect
	// returnsTo is the call before the target, if there is one.
	returnsTo Instruction
}

type effect uint8

const (
	stays effect = iota
	// enters is a call, a tail call, or a call from another binary.
	enters
	// returns is to the binary, or to another one if there is no target.
	returns
	// garbled is any other way into a function, such as that of an exception.
	garbled
)

// A frame is a call in progress, and the context that made it. The call has no function if it is in another binary.
type frame struct {
	call   Instruction
	caller *Context
}

type replayer struct {
	*Execution
	root  *Context
	moves []move
	// entries has the part with the entry for each cold part.
	entries map[*Function]*Function
	// targets has the functions that each call was seen to reach, and exits the calls from one function to another.
	targets map[Instruction][]*Function
	exits   map[[2]*Function][]Instruction
	// folded remembers the calls that lead back to a context above.
	folded          map[foldedCall]*Context
	open, revealed  []Instruction
	callsInProgress []frame
}

type foldedCall struct {
	*Context
	Link
}

func newReplayer(e *Execution) *replayer {
	r := &replayer{Execution: e, root: &Context{}, entries: map[*Function]*Function{},
		targets: map[Instruction][]*Function{}, exits: map[[2]*Function][]Instruction{}, folded: map[foldedCall]*Context{}}
	for _, edge := range e.Branches {
		from, to := edge.Source.Function, edge.Target.Function
		if from != nil && to != nil && edge.Source.Kind() != x86.Return && symname.Parent(from.Name) == symname.Parent(to.Name) {
			if symname.IsCold(to.Name) && !symname.IsCold(from.Name) {
				r.entries[to] = from
			} else if symname.IsCold(from.Name) && !symname.IsCold(to.Name) {
				r.entries[from] = to
			}
		}
	}
	for _, edge := range e.Branches {
		if edge.IsCall() && edge.Source.Function != nil && !symname.IsCold(edge.Target.Name) {
			ends := [2]*Function{r.whole(edge.Source.Function), edge.Target.Function}
			r.targets[edge.Source] = append(r.targets[edge.Source], edge.Target.Function)
			r.exits[ends] = append(r.exits[ends], edge.Source)
		}
	}
	return r
}

func (r *replayer) whole(f *Function) *Function {
	if entry := r.entries[f]; entry != nil {
		return entry
	}
	return f
}

func (r *replayer) resolve(traces *counting.Traces[uint64]) {
	r.moves = make([]move, len(traces.Edges))
	for i, ends := range traces.Edges {
		from, to := r.unpatchedSource(ends[0]), r.unpatchedTarget(ends[1])
		source, sourceFits := r.InstructionAt(from)
		target, targetFits := r.InstructionAt(to)
		m := move{Source: source, Target: target, returnsTo: r.callBefore(to)}
		inside := source.Function != nil
		switch {
		case !sourceFits || !targetFits:
			m = move{effect: garbled, returnsTo: m.returnsTo}
		case inside && source.Kind() == x86.Return && (target.Function == nil || m.returnsTo.Function != nil),
			!inside && m.returnsTo.Function != nil && target.Index > 0:
			m.effect = returns
		case target.Function == nil:
			if inside && source.Kind().IsCall() {
				m.effect = enters
			}
		case Edge{Source: source, Target: target}.IsCall() && !symname.IsCold(target.Name):
			m.effect = enters
		case !inside || r.whole(source.Function) != r.whole(target.Function) && !source.IsStub():
			m.effect = garbled
		}
		r.moves[i] = m
	}
}

// matches reports whether a chain was taken next to the oldest or the newest branch. Without a precise event,
// hardware runs on after it has frozen the branches.
func (r *replayer) matches(chain, branches []uint32, atOldest bool) bool {
	first, last := r.moves[branches[len(branches)-1]].Target, r.moves[chain[0]].Target
	if atOldest {
		first, last = last, r.moves[branches[0]].Source
	}
	return len(chain) > 1 && first.Function == last.Function && first.Index <= last.Index
}

// callersAtOldest returns the calls that were in progress before the oldest branch, innermost first.
func (r *replayer) callersAtOldest(chain, branches []uint32, atOldest bool) []Instruction {
	r.open, r.revealed = r.open[:0], r.revealed[:0]
	for _, n := range branches {
		switch m := &r.moves[n]; m.effect {
		case enters:
			r.open = append(r.open, m.Source)
		case returns:
			at := lastIndex(len(r.open), func(i int) bool { return r.open[i] == m.returnsTo })
			if at < 0 {
				r.revealed = append(r.revealed, m.returnsTo)
			}
			r.open = r.open[:max(at, 0)]
		case garbled:
			if !atOldest {
				return r.revealed
			}
			return r.withChain(r.revealed, chain)
		}
	}
	if atOldest {
		return r.withChain(r.revealed, chain)
	}
	slices.Reverse(r.open)
	return r.withChain(r.open, chain)
}

// withChain adds to the revealed callers what a chain has beyond some known calls. It may have skipped any of those.
func (r *replayer) withChain(known []Instruction, chain []uint32) []Instruction {
	for _, call := range known {
		at := slices.IndexFunc(chain, func(n uint32) bool { return r.moves[n].returnsTo.Function != nil })
		if at >= 0 && r.moves[chain[at]].returnsTo == call {
			chain = chain[at+1:]
		}
	}
	for _, n := range chain {
		r.revealed = append(r.revealed, r.moves[n].returnsTo)
	}
	return r.revealed
}

func lastIndex(n int, found func(int) bool) int {
	for n--; n >= 0 && !found(n); {
		n--
	}
	return n
}

func (r *replayer) replay(callers []Instruction, branches []uint32) {
	stack, top := r.callsInProgress[:0], frame{}
	for _, call := range slices.Backward(callers) {
		top = frame{call, r.infer(top, call.Function)}
		stack = append(stack, top)
	}
	current := r.infer(top, r.moves[branches[0]].Source.Function)
	var previous Instruction
	for i, n := range branches {
		m := &r.moves[n]
		if i > 0 && previous.Function != m.Source.Function {
			stack, current = stack[:0], r.infer(frame{}, m.Source.Function)
		} else if i > 0 && current != nil {
			count(&current.ranges, stretch{m.Source.Function, previous.Index, m.Source.Index}, 1)
		}
		switch m.effect {
		case enters:
			stack = append(stack, frame{m.Source, current})
			current = r.call(current, Link{m.Source, m.Target.Function}, 1)
		case returns:
			at := lastIndex(len(stack), func(i int) bool { return stack[i].call == m.returnsTo })
			if at >= 0 {
				stack, current = stack[:at], stack[at].caller
			} else {
				stack, current = stack[:0], r.infer(frame{}, m.Target.Function)
			}
		case garbled:
			stack, current = stack[:0], r.infer(frame{}, m.Target.Function)
		case stays:
			if m.Target.Function == nil {
				current = nil
			}
		}
		previous = m.Target
	}
	r.callsInProgress = stack
}

// call returns the context that a call leads to, which is nil in another binary. A recursive call leads back
// to the context that it made the first time.
func (r *replayer) call(caller *Context, link Link, seen uint64) *Context {
	if link.Callee == nil {
		return nil
	}
	if caller == nil {
		caller, link.From = r.root, Instruction{}
	}
	callee := caller.Callees[link]
	if callee == nil {
		callee = r.folded[foldedCall{caller, link}]
	}
	if callee == nil {
		for callee = caller; callee != nil && callee.Link != link; {
			callee = callee.Caller
		}
		if callee != nil {
			r.folded[foldedCall{caller, link}] = callee
		} else {
			callee = caller.callee(link)
		}
	}
	if callee.Caller == caller {
		callee.Entries += seen
	} else if seen > 0 {
		count(&caller.Calls, link, seen)
	}
	return callee
}

// infer returns the context of a function that a chain shows below a call. A chain lacks the functions that left
// by a tail call, and the caller of one without a frame. One such is put back if only one fits; else the callers are dropped.
func (r *replayer) infer(above frame, f *Function) *Context {
	if f == nil {
		return nil
	}
	f = r.whole(f)
	if above.caller == nil {
		return r.call(nil, Link{Callee: f}, 0)
	}
	targets := r.targets[above.call]
	if in := above.call.Code[above.call.Index]; in.Branch == x86.Call && len(targets) == 0 {
		targets = []*Function{r.FunctionAt(in.Target)}
		r.targets[above.call] = targets
	}
	if slices.Contains(targets, f) {
		return r.call(above.caller, Link{above.call, f}, 0)
	}
	var between []Instruction
	for _, target := range targets {
		between = append(between, r.exits[[2]*Function{target, f}]...)
	}
	if len(between) != 1 {
		return r.call(nil, Link{Callee: f}, 0)
	}
	return r.call(r.call(above.caller, Link{above.call, r.whole(between[0].Function)}, 0), Link{between[0], f}, 0)
}

package perfdata

import (
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/proflens/proflens/internal/binary/unwind"
	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/addrspace"
	"github.com/proflens/proflens/profile/internal/tally"
)

// currentThread is the last sample's thread, which is most often the next one's too.
type currentThread struct {
	pid, tid int32
	thread   *addrspace.Thread
	task     tally.Task
}

// contexts numbers the sources of samples anew after each change to the
// machine, and leaves room after each number for the processor's modes.
type contexts struct {
	source
	current, last tally.Context
	known         map[source]tally.Context
}

type source struct {
	pid, tid int32
	event    uint32
}

func (c *contexts) enter(s source) {
	if c.known == nil {
		c.known = map[source]tally.Context{}
	}
	c.source, c.current = s, c.known[s]
	if c.current == 0 {
		c.last += perfevent.MiscModeMask + 1
		c.current, c.known[s] = c.last, c.last
	}
}

func (c *contexts) forget() { c.current, c.known = 0, nil }

// count adds samples to the tally. The tracker is at their time.
func (r *reader) count(samples []sample, arrays []byte) {
	const warmed = 128
	for chunk := range slices.Chunk(samples, warmed) {
		var sink uint32
		for i := range chunk {
			sink += r.tally.Warm(r.contexts.current+tally.Context(chunk[i].mode), chunk[i].ip)
		}
		r.sink = sink
		r.countEach(chunk, arrays)
	}
}

func (r *reader) countEach(samples []sample, arrays []byte) {
	for i := range samples {
		s := &samples[i]
		if source := (source{s.pid, s.tid, uint32(s.event)}); source != r.contexts.source || r.contexts.current == 0 {
			r.contexts.enter(source)
		}
		context := r.contexts.current + tally.Context(s.mode)
		switch {
		case s.counted:
		case s.lbrSize|s.stateSize != 0 || r.options.Branches != nil && r.file.Formats[s.event].Has(perfevent.SampleBranchStack):
			own := arrays[s.arrays:]
			r.resolve(s, own[:s.chainSize], own[s.chainSize:][:s.lbrSize], own[s.chainSize:][s.lbrSize:][:s.stateSize])
		case s.chainSize != 0:
			r.countChain(s, context, arrays[s.arrays:][:s.chainSize])
		case !r.tally.AddAgain(context, s.ip, s.time, s.period):
			r.resolve(s, nil, nil, nil)
			r.tally.Remember(context, s.ip)
		}
	}
}

// chainSeed is random, so no file can be made whose chains collide. By chance,
// that happens in one of a billion recordings of ten billion samples.
var chainSeed = maphash.MakeSeed()

// countChain knows a call chain again by its hash, which spares a lookup for each frame.
func (r *reader) countChain(s *sample, context tally.Context, chain []byte) {
	digest := maphash.Bytes(chainSeed, chain) ^ s.ip
	if r.tally.AddAgain(context, digest, s.time, s.period) {
		return
	}
	deferred := r.deferred
	if r.resolve(s, chain, nil, nil); r.deferred == deferred {
		r.tally.Remember(context, digest)
	}
}

// isRepeat reports whether the software sampler wrote a sample again, only so that its branches count for more.
func isRepeat(format *perfevent.Format, period uint64) bool {
	const taskClock = 1
	return period == 0 && format.Attr.Type == perfevent.EventSoftware && format.Attr.Config == taskClock &&
		format.Has(perfevent.SampleBranchStack) && format.Has(perfevent.SamplePeriod)
}

// resolve finds a sample's task and stack, and counts it.
func (r *reader) resolve(s *sample, chain, branches, state []byte) {
	format := r.file.Formats[s.event]
	if c := &r.current; c.thread == nil || c.tid != s.tid || c.pid != s.pid {
		*c = currentThread{pid: s.pid, tid: s.tid, thread: r.tracker.Thread(s.pid, s.tid)}
		if format.Has(perfevent.SampleTID) {
			c.task = r.tally.Task(c.thread.Task)
		}
	}
	mapping := r.find(s.mode, s.ip)
	leaf := r.tally.Address(mapping, s.ip, false)
	if leaf >= r.unseenLocation && r.options.Sampled != nil {
		r.unseenLocation = leaf + 1
		if mapping != nil && !r.sampled[mapping] {
			r.sampled[mapping] = true
			r.options.Sampled(mapping)
		}
	}
	broken := r.callChain(s, leaf, chain, branches, state)
	key := tally.Key{Event: int32(s.event), Task: r.current.task, Stack: r.tally.Stack(r.locations)}
	if broken != "" {
		key.Broken = r.tally.Reason(broken)
	}
	if !isRepeat(format, uint64(s.period)) {
		r.tally.Add(key, s.time, 1, s.period)
	}
	if r.options.Branches != nil && format.Has(perfevent.SampleBranchStack) {
		r.passBranches(s, mapping, branches)
	}
}

// callChain is the one place where a sample gets its callers. It leaves the
// locations in r.locations, innermost first, and returns Sample.Broken.
func (r *reader) callChain(s *sample, leaf int32, chain, branches, state []byte) (broken string) {
	r.locations = append(r.locations[:0], leaf)
	switch {
	case r.file.Unwound:
		rest, end := r.file.Order.CutEnd(chain)
		chain, broken = rest, unwind.End(end).Reason()
	case len(state) > 8*bits.OnesCount64(r.file.Formats[s.event].Attr.SampleRegsUser), len(state) > 0 && !r.file.Order.ReachesUser(chain):
		chain, r.unwinding.stack.Chain = r.file.Order.CutUserChain(chain, r.unwinding.stack.Chain[:0])
		r.appendCallers(s.mode, chain)
		return r.appendUnwound(s, state)
	}
	inUser := r.appendCallers(s.mode, chain)
	r.userCallers = r.userCallers || inUser
	if !inUser && len(branches) > 0 && holdsCalls(r.file.Formats[s.event]) && !r.options.LeafOnly {
		r.appendBranchCallers(s.mode, branches)
	}
	return broken
}

// find returns what is mapped at an address in a processor mode.
func (r *reader) find(mode uint8, address uint64) *profile.Mapping {
	switch mode {
	case perfevent.MiscUser:
		return r.current.thread.User(address)
	case perfevent.MiscKernel:
		return r.tracker.Kernel(address)
	case 0:
		return r.tracker.Either(r.current.thread, address)
	}
	return nil // a guest or the hypervisor
}

// appendCallers adds a call chain to r.locations, and reports whether it has
// callers in user space.
func (r *reader) appendCallers(sampledMode uint8, chain []byte) (inUser bool) {
	// The first address of each mode is where that was interrupted, and the
	// others are return addresses.
	mode, first, order := sampledMode, true, r.file.Order
	for atLeaf := true; len(chain) >= 8; chain = chain[8:] {
		switch address := order.Uint64(chain); {
		case address == perfevent.ContextUserDeferred:
			r.deferred++
			return inUser
		case address >= perfevent.FirstContext:
			next := modeOf(address)
			mode, first = next, first || next != mode || r.file.Unwound
		case atLeaf && mode == sampledMode:
			atLeaf, first = false, false
		case address != 0:
			r.locations = append(r.locations, r.tally.Address(r.find(mode, address), address, !first))
			atLeaf, first, inUser = false, false, inUser || mode == perfevent.MiscUser
		}
	}
	return inUser
}

func modeOf(marker uint64) uint8 {
	switch marker {
	case perfevent.ContextKernel:
		return perfevent.MiscKernel
	case perfevent.ContextUser:
		return perfevent.MiscUser
	}
	return perfevent.MiscHypervisor
}

// holdsCalls reports whether an event's branch stacks are the calls in progress.
func holdsCalls(format *perfevent.Format) bool {
	return format.Attr.BranchSampleType&perfevent.BranchCallStack != 0
}

// appendBranchCallers adds the calls of such a stack to r.locations.
func (r *reader) appendBranchCallers(mode uint8, branches []byte) {
	add := func(address uint64) {
		if address != 0 {
			r.locations = append(r.locations, r.tally.Address(r.find(0, address), address, false))
		}
	}
	if mode != perfevent.MiscUser {
		add(r.file.Order.Branch(branches).To) // the function that entered the kernel
	}
	for ; len(branches) > 0; branches = branches[perfevent.BranchSize:] {
		add(r.file.Order.Branch(branches).From)
	}
}

func (r *reader) passBranches(s *sample, mapping *profile.Mapping, encoded []byte) {
	stack, thread := &r.branches, r.current.thread
	*stack = profile.BranchStack{Event: int(s.event), Task: r.tally.TaskOf(r.current.task),
		IP: profile.Address{Mapping: mapping, Virtual: s.ip}, Callers: stack.Callers[:0], Branches: stack.Branches[:0],
		Period: branchPeriod(&r.file.Formats[s.event].Attr, s), Repeat: isRepeat(r.file.Formats[s.event], uint64(s.period))}
	for _, caller := range r.locations[1:] {
		stack.Callers = append(stack.Callers, r.tally.AddressOf(caller))
	}
	count, order := len(encoded)/perfevent.BranchSize, r.file.Order
	stack.Branches = slices.Grow(stack.Branches, count)[:count]
	for i := range count {
		b, branch := order.Branch(encoded[i*perfevent.BranchSize:][:perfevent.BranchSize]), &stack.Branches[i-stack.Untaken]
		if !order.Taken(b) {
			stack.Untaken++
			continue
		}
		// Most branches stay within the mapping of the one before.
		if mapping == nil || mapping.Kernel || b.To-mapping.Start >= mapping.End-mapping.Start {
			mapping = r.tracker.Either(thread, b.To)
		}
		branch.To.Mapping, branch.To.Virtual = mapping, b.To
		if mapping == nil || mapping.Kernel || b.From-mapping.Start >= mapping.End-mapping.Start {
			mapping = r.tracker.Either(thread, b.From)
		}
		branch.From.Mapping, branch.From.Virtual = mapping, b.From
		branch.Mispredicted = b.Flags&perfevent.BranchMispredicted != 0
		branch.Predicted = !branch.Mispredicted && b.Flags&perfevent.BranchPredicted != 0
	}
	stack.Branches = stack.Branches[:count-stack.Untaken]
	r.options.Branches(stack)
}

// branchPeriod is BranchStack.Period. A fixed period stands, though a counter that is read with the sample has run on a little.
func branchPeriod(attr *perfevent.Attr, s *sample) uint64 {
	switch {
	case attr.Type == perfevent.EventSoftware:
		return 0
	case attr.Flags&perfevent.FlagFreq == 0:
		return attr.Period
	}
	return uint64(s.period)
}

package compare

import "github.com/proflens/proflens/lbr"

// countsPerSample stands in for the samples behind a compiler profile's count:
// at worst, one call fills a whole 32-entry stack.
const countsPerSample = 32

type callKey struct {
	lbr.Site
	discriminator uint32
}

// callVotes are one side's calls.
type callVotes struct {
	votes map[callKey]*vote[string]
	// indirect holds the sites that are known to call through a pointer.
	indirect map[callKey]bool
	// sites lists where a function calls a callee.
	sites map[[2]string][]callKey
}

// markHotCallers adds the functions that could hold a hot call, and returns the count of all calls.
func markHotCallers(hot map[string]bool, calls []lbr.Call) (total float64) {
	counts := map[string]float64{}
	for i := range calls {
		if count := float64(calls[i].Count); count > 0 {
			counts[calls[i].Function] += count
			total += count
		}
	}
	for caller, count := range counts {
		if count/total >= hotDecision {
			hot[caller] = true
		}
	}
	return total
}

func newCallVotes(calls []lbr.Call, callers map[string]bool, bySiteAlone bool) *callVotes {
	c := &callVotes{votes: map[callKey]*vote[string]{}, indirect: map[callKey]bool{}, sites: map[[2]string][]callKey{}}
	for i := range calls {
		call := &calls[i]
		if !callers[call.Function] {
			continue
		}
		key, fromProfile := callKey{call.Site, call.Discriminator}, call.File == ""
		if bySiteAlone {
			key.Unit = ""
		}
		if call.Indirect {
			c.indirect[key] = true
		}
		v := c.votes[key]
		if v == nil {
			v = &vote[string]{Site: call.Site, Position: call.Position}
			c.votes[key] = v
		}
		if edge := [2]string{call.Function, call.Callee}; !has(v.counts, call.Callee) {
			c.sites[edge] = append(c.sites[edge], key)
		}
		v.add(call.Callee, call.Count, call.Samples)
		if fromProfile {
			v.samples = int64(v.total / countsPerSample)
		}
	}
	return c
}

// moved reports whether a callee that other calls at a site is called from
// another line here, where other does not call it. The source was edited, then.
func (c *callVotes) moved(function, callee string, other *callVotes) bool {
	for _, key := range c.sites[[2]string{function, callee}] {
		if v := other.votes[key]; v == nil || !has(v.counts, callee) && !other.several(key) && !c.several(key) {
			return true
		}
	}
	return false
}

func (c *callVotes) several(key callKey) bool { return len(c.votes[key].counts) > 1 }

func has(counts map[string]uint64, callee string) bool {
	_, ok := counts[callee]
	return ok
}

func (r *BranchResult) compareCalls(baseCalls, testCalls []lbr.Call, opts Options) {
	if len(baseCalls) == 0 || len(testCalls) == 0 {
		return
	}
	// A compiler profile names no files, and does not say which calls are indirect.
	profiles := baseCalls[0].File == "" || testCalls[0].File == ""
	callers := map[string]bool{}
	baseTotal, testTotal := markHotCallers(callers, baseCalls), markHotCallers(callers, testCalls)
	base, test := newCallVotes(baseCalls, callers, profiles), newCallVotes(testCalls, callers, profiles)
	for key, b := range base.votes {
		t, indirect := test.votes[key], base.indirect[key] || test.indirect[key]
		if t == nil || !indirect && !profiles {
			continue
		}
		weight := max(float64(b.total)/baseTotal, float64(t.total)/testTotal)
		was, now, ok := reversed(b, t)
		if !ok || weight < hotDecision {
			continue
		}
		if profiles && (was == lbr.OtherBinary || now == lbr.OtherBinary ||
			test.moved(key.Function, was, base) || base.moved(key.Function, now, test)) {
			continue
		}
		change := reversal(b, t, was, now, func(_ *vote[string], callee string) string { return opts.spell(callee) }, opts)
		change.Weight, change.MayBeDirect = weight, !indirect && !base.several(key) && !test.several(key)
		r.Retargeted = append(r.Retargeted, change)
	}
}

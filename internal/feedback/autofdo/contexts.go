package autofdo

import (
	"slices"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/profile"
)

// A context serves the compiler only if it inlines the call, and misleads it if it has too few samples.
const (
	// A context is kept if, with those below it, it has one in rarestContext of the ranges, and fewestRanges.
	rarestContext = 5000
	fewestRanges  = 50
	// longestInlined is in instructions. LLVM's limit for a hot call is about 600 of its own.
	longestInlined = 2000
	deepestContext = 8
)

// trim promotes the contexts that are not worth keeping. Callers go first, so that
// a call is judged with all the counts that promotions bring to it.
func trim(root *execution.Context) {
	least := max(root.Ranges()/rarestContext, fewestRanges)
	var visit func(c *execution.Context, depth int) []*execution.Context
	visit = func(c *execution.Context, depth int) (cut []*execution.Context) {
		for _, callee := range c.SortedCallees() {
			if depth < deepestContext && len(callee.Callee.Code) <= longestInlined && callee.Ranges() >= least {
				cut = append(cut, visit(callee, depth+1)...)
			} else {
				cut = append(cut, callee)
			}
		}
		return cut
	}
	order, judged := callersFirst(root), map[*execution.Context]bool{}
	for again := true; again; {
		again = false
		for _, f := range order {
			base := root.Callees[execution.Link{Callee: f}]
			if base == nil || judged[base] {
				continue
			}
			judged[base] = true
			for _, callee := range visit(base, 0) {
				judged[callee.Promote(root)], again = false, true
			}
		}
	}
}

// callersFirst returns the functions in the reverse postorder of the call graph.
func callersFirst(root *execution.Context) (order []*execution.Function) {
	callees := map[*execution.Function][]*execution.Function{}
	var gather func(c *execution.Context)
	gather = func(c *execution.Context) {
		for _, callee := range c.SortedCallees() {
			callees[c.Callee] = append(callees[c.Callee], callee.Callee)
			gather(callee)
		}
	}
	gather(root)
	seen := map[*execution.Function]bool{}
	var visit func(f *execution.Function)
	visit = func(f *execution.Function) {
		for _, callee := range callees[f] {
			if !seen[callee] {
				seen[callee] = true
				visit(callee)
				order = append(order, callee)
			}
		}
	}
	visit(nil)
	slices.Reverse(order)
	return order
}

// byContext nests each context under its call as if it were inlined, and then lists each copy with its callers.
func byContext(e *execution.Execution, p positions, root site, contexts *execution.Context) *profile.Feedback {
	coldParts := e.ColdParts()
	var add func(c *execution.Context, caller site)
	add = func(c *execution.Context, caller site) {
		at := root
		if c.From.Function != nil {
			if from, ok := p.callSite(caller, c.From); ok {
				at = from
			}
		}
		if c.Entries > 0 {
			addCall(p, execution.Call{From: c.From, Callee: c.Callee, Count: c.Entries}, caller, at)
		}
		runs := c.Runs()
		for _, part := range coldParts[c.Callee.Name] {
			if len(runs) > 0 && runs[part] == nil {
				runs[part] = make([]uint64, len(part.Code))
			}
		}
		for part, counts := range runs {
			p.addBody(at, part, counts)
		}
		for link, count := range c.Calls {
			addCall(p, execution.Call{From: link.From, Callee: link.Callee, Count: count}, at, root)
		}
		for _, callee := range c.Callees {
			add(callee, at)
		}
	}
	for _, c := range contexts.Callees {
		add(c, root)
	}
	f := &profile.Feedback{ContextSensitive: true}
	for _, function := range root.Functions() {
		listContexts(f, function, nil)
	}
	return f
}

// listContexts moves a function and its callees to the top level. It reports whether any of them ran.
func listContexts(f *profile.Feedback, function *profile.Function, callers []profile.Caller) (ran bool) {
	for _, call := range function.Inlined {
		if listContexts(f, call.Callee, append(slices.Clip(callers), profile.Caller{Name: function.Name, Line: call.Line})) {
			countInlinedCall(function, call)
			ran = true
		}
	}
	function.Callers, function.Inlined = callers, nil
	llvmDialect{}.complete(function, 0)
	function.Total = feedback.LineSum(function)
	if ran = ran || function.Total > 0; ran {
		f.Functions = append(f.Functions, function)
	}
	return ran
}

// countInlinedCall gives a call that no branch made the count of its callee's first position.
func countInlinedCall(caller *profile.Function, call profile.InlinedCall) {
	at, found := feedback.FindLine(caller, call.Line)
	if !found {
		caller.Body = slices.Insert(caller.Body, at, profile.LineCount{Line: call.Line})
	}
	line := &caller.Body[at]
	if slices.ContainsFunc(line.Targets, func(t profile.CallTarget) bool { return t.Name == call.Callee.Name }) {
		return
	}
	call.Callee.Head = feedback.Entries(call.Callee)
	if call.Callee.Head > 0 {
		line.Targets = append(line.Targets, profile.CallTarget{Name: call.Callee.Name, Count: call.Callee.Head})
	}
}

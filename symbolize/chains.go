package symbolize

import (
	"slices"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/perf/stackends"
	"github.com/proflens/proflens/profile"
)

// The kernel follows frame pointers as far as they seem to lead, and does not
// say why it stopped. Only the names show whether that was the thread's start.

const (
	noFramePointer = "a function keeps no frame pointer, or the chain is longer than the kernel follows; record with --call-graph dwarf"
	endsUnnamed    = "the chain ends in code without a name, which may or may not be where its thread began"
)

// roots are the functions with which threads begin, and those just above them.
var roots = map[string]bool{
	"main": true, "_start": true, "__libc_start_main": true, "__libc_start_call_main": true, "libc_start_main_stage2": true,
	"__libc_init": true, "_dl_start": true, "_dl_start_user": true, "start_thread": true, "_ZL14__start_threadPv": true,
	"clone": true, "__clone": true, "clone3": true, "__clone3": true, "thread_start": true,
	"runtime.goexit": true, "runtime.mstart": true, "runtime.mcall": true, "runtime.morestack": true, "runtime.rt0_go": true,
	"runtime.sigtramp": true,
}

// A chainJudge says why the chains of frame pointers are broken.
type chainJudge struct {
	*resolution
	isRoot map[*profile.Symbol]bool
}

// judgeChains sets Sample.Broken for the events whose chains the kernel made.
func (r *resolution) judgeChains() {
	p := r.profile
	if !p.Has(profile.KernelRecords) {
		return
	}
	chained := make([]bool, len(p.Events))
	for i := range p.Samples {
		if s := &p.Samples[i]; len(s.Stack) > 1 && s.Event < len(chained) {
			chained[s.Event] = true
		}
	}
	judge := chainJudge{r, map[*profile.Symbol]bool{}}
	for event := range p.Events {
		if e := &p.Events[event]; chained[event] && !e.JudgedStacks && !e.CallStackBranches {
			e.JudgedStacks = judge.event(event)
		}
	}
}

// event leaves the samples alone if most of them cannot be judged.
func (j chainJudge) event(event int) (judged bool) {
	samples := j.profile.Samples
	reasons, doubt := make([]string, len(samples)), int64(0)
	for i := range samples {
		if s := &samples[i]; s.Event == event {
			if reasons[i] = j.reason(s.Stack); reasons[i] == endsUnnamed {
				doubt += s.Count
			} else {
				doubt -= s.Count
			}
		}
	}
	for i := 0; i < len(samples) && doubt < 0; i++ {
		if s := &samples[i]; s.Event == event {
			s.Stack, s.Broken = j.withoutStrays(s.Stack), reasons[i]
		}
	}
	return doubt < 0
}

// withoutStrays drops the words that the kernel took for callers after the last real one.
func (j chainJudge) withoutStrays(stack []int32) []int32 {
	for len(stack) > 1 && j.profile.Locations[stack[len(stack)-1]].Mapping == nil {
		stack = stack[:len(stack)-1]
	}
	return stack
}

func (j chainJudge) reason(stack []int32) string {
	stack = j.withoutStrays(stack)
	for _, i := range slices.Backward(stack) {
		if symbol := j.profile.Locations[i].Symbol; symbol != nil && j.begins(symbol) {
			return ""
		}
	}
	if len(stack) == 0 {
		return endsUnnamed
	}
	last := &j.profile.Locations[stack[len(stack)-1]]
	switch m := last.Mapping; {
	case m != nil && m.Kernel:
		return "" // a thread of the kernel's, or one whose user space was not recorded
	case m != nil && last.Symbol == nil && (last.LinkAddress == 0 && !m.Anonymous() || last.Return && startsThreads(m.DSO())):
		return endsUnnamed
	}
	return noFramePointer
}

func (j chainJudge) begins(symbol *profile.Symbol) bool {
	is, known := j.isRoot[symbol]
	if !known {
		is = roots[Identity(symbol.Name)]
		j.isRoot[symbol] = is
	}
	return is
}

func startsThreads(library string) bool {
	return slices.ContainsFunc([]string{"libc.", "libc-", "libpthread", "ld-"},
		func(name string) bool { return strings.HasPrefix(library, name) })
}

// brokenStacks warns for the event that reports show by default.
func (r *resolution) brokenStacks() diagnostic.List {
	if len(r.events) == 0 || !r.profile.Events[r.events[0]].JudgedStacks {
		return nil
	}
	ends := stackends.Tally{}
	for i := range r.profile.Samples {
		if s := &r.profile.Samples[i]; slices.Contains(r.events, s.Event) {
			ends[s.Broken] += s.Value
		}
	}
	return ends.Diagnostics()
}

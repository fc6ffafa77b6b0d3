package lbr

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
)

// A sourceCall is a call in the source, whether or not it was inlined. The
// callee is at its first line.
type sourceCall struct{ caller, callee profile.Frame }

// sourceCalls holds the weight of each.
type sourceCalls map[sourceCall]float64

// Go returns the profile that go build -pgo reads once it is written as pprof,
// and warnings about it. It has one sample of two frames for each call in the
// source. Branch stacks weigh a call by how often it was made; call chains, as
// in Go's own profiles, by the time spent in the callee.
func (e *Execution) Go() (*profile.Profile, []string, error) {
	switch {
	case !e.binary.hasSection(".go.buildinfo") && !e.binary.hasSection(".gopclntab"):
		return nil, nil, fmt.Errorf("%s is not a Go program; convert --to llvm or --to gcc", e.binary.path)
	case e.plain && len(e.edges) == 0:
		return nil, nil, fmt.Errorf("the samples in %s have neither branch stacks nor call chains, so Go would inline nothing; record with -b or -g", e.binary.path)
	}
	e.locate(e.functions...)
	calls := sourceCalls{}
	var warnings []string
	if !e.plain {
		e.countCalls(calls)
	} else if lost := e.timeCalls(calls); lost >= 0.05 {
		warnings = append(warnings, fmt.Sprintf("the caller of %s of the samples is unknown, because call chains skip the caller of a function without a frame; record -b sees every call",
			words.Percent(lost)))
	}
	p := calls.profile()
	if len(p.Samples) == 0 {
		return nil, nil, fmt.Errorf("%s: no recorded call has a known line; record for longer, and check that it has its line tables", e.binary.path)
	}
	return p, warnings, e.failure
}

func (calls sourceCalls) add(caller, callee profile.Frame, weight float64) {
	if caller.StartLine == 0 || caller.Function == "" || callee.Function == "" {
		return
	}
	bare := func(f profile.Frame, line int) profile.Frame {
		return profile.Frame{Function: f.Function, File: f.File, Line: line, StartLine: f.StartLine}
	}
	calls[sourceCall{bare(caller, caller.Line), bare(callee, callee.StartLine)}] += weight
}

func (e *Execution) addSourceCall(calls sourceCalls, from spot, callee *function, weight float64) {
	if site, entry := e.framesOf(from.function)[from.i], e.framesOf(callee)[0]; len(site) > 0 && len(entry) > 0 {
		calls.add(site[0], entry[len(entry)-1], weight)
	}
}

func (e *Execution) countCalls(calls sourceCalls) {
	for _, c := range e.calls() {
		if c.from.function != nil {
			e.addSourceCall(calls, c.from, c.callee, float64(c.count))
		}
	}
	// A build that already inlined a hot call must not talk the next one out of it.
	for _, f := range e.functions {
		for inlined := range f.inlinedCalls() {
			calls.add(inlined.caller, inlined.callee, float64(f.runs[inlined.first]))
		}
	}
}

// timeCalls returns the share of the samples whose caller is unknown.
func (e *Execution) timeCalls(calls sourceCalls) (lost float64) {
	addInlined := func(s spot, weight float64) {
		frames := e.framesOf(s.function)[s.i]
		for depth := 1; depth < len(frames); depth++ {
			calls.add(frames[depth], frames[depth-1], weight)
		}
	}
	finder := callerFinder{Execution: e}
	for _, edge := range e.edges {
		if edge.target.function == nil {
			continue
		}
		addInlined(edge.target, float64(edge.count))
		sites := finder.callers(edge.source, edge.target)
		if len(sites) == 0 {
			lost += float64(edge.count)
		}
		var total float64
		for _, site := range sites {
			total += float64(1 + site.runs[site.i])
		}
		for _, site := range sites {
			weight := float64(edge.count) * float64(1+site.runs[site.i]) / total
			addInlined(site, weight)
			e.addSourceCall(calls, site, edge.target.function, weight)
		}
	}
	return lost / float64(e.Ledger.Samples.Used)
}

func (calls sourceCalls) profile() *profile.Profile {
	p := &profile.Profile{Events: []profile.Event{{Name: "samples", Unit: "count"}}}
	known := map[profile.Frame]int32{}
	location := func(frame profile.Frame) int32 {
		if _, ok := known[frame]; !ok {
			known[frame] = int32(len(p.Locations))
			p.Locations = append(p.Locations, profile.Location{
				Symbol: &profile.Symbol{Name: frame.Function}, Frames: []profile.Frame{frame}, Confidence: profile.Exact,
			})
		}
		return known[frame]
	}
	order := func(a, b profile.Frame) int {
		return cmp.Or(cmp.Compare(a.Function, b.Function), cmp.Compare(a.Line, b.Line), cmp.Compare(a.StartLine, b.StartLine), cmp.Compare(a.File, b.File))
	}
	for _, call := range slices.SortedFunc(maps.Keys(calls), func(a, b sourceCall) int { return cmp.Or(order(a.caller, b.caller), order(a.callee, b.callee)) }) {
		if weight := int64(math.Round(calls[call])); weight > 0 {
			p.Samples = append(p.Samples, profile.Sample{Stack: []int32{location(call.callee), location(call.caller)}, Count: weight, Value: weight})
		}
	}
	return p
}

// Package gopgo builds the profile of go build -pgo from an execution.
package gopgo

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// A sourceCall is a call in the source, whether or not it was inlined. The
// callee is at its first line.
type sourceCall struct{ caller, callee profile.Frame }

// sourceCalls holds the weight of each.
type sourceCalls map[sourceCall]float64

// Build returns one sample of two frames for each call in the source.
func Build(e *execution.Execution) (*profile.Profile, diagnostic.List, error) {
	switch {
	case !e.Binary.HasSection(".go.buildinfo") && !e.Binary.HasSection(".gopclntab"):
		return nil, nil, fmt.Errorf("%s is not a Go program; convert --to llvm or --to gcc", e.Binary.Name)
	case e.Plain && len(e.Branches) == 0:
		return nil, nil, fmt.Errorf("the samples in %s have neither branch stacks nor call chains, "+
			"so Go would inline nothing; record with -b or -g", e.Binary.Name)
	}
	e.Locate(e.Functions...)
	calls := sourceCalls{}
	var diagnostics diagnostic.List
	if !e.Plain {
		calls.countCalls(e)
	} else if lost := calls.timeCalls(e); lost >= 0.05 {
		diagnostics.Add(warn.CallersUnknown.New(words.Percent(lost)))
	}
	p := calls.profile()
	if len(p.Samples) == 0 {
		return nil, nil, fmt.Errorf("%s: no recorded call has a known line; "+
			"record for longer, and check that it has its line tables", e.Binary.Name)
	}
	return p, diagnostics, nil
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

func (calls sourceCalls) addMachineCall(e *execution.Execution, from execution.Instruction, callee *execution.Function, weight float64) {
	if site, entry := e.FramesOf(from.Function)[from.Index], e.FramesOf(callee)[0]; len(site) > 0 && len(entry) > 0 {
		calls.add(site[0], entry[len(entry)-1], weight)
	}
}

func (calls sourceCalls) countCalls(e *execution.Execution) {
	for _, c := range e.Calls() {
		if c.From.Function != nil {
			calls.addMachineCall(e, c.From, c.Callee, float64(c.Count))
		}
	}
	// A build that already inlined a hot call must not talk the next one out of it.
	for _, f := range e.Functions {
		for inlined := range f.InlinedCalls() {
			calls.add(inlined.Caller, inlined.Callee, float64(f.Runs[inlined.First]))
		}
	}
}

// timeCalls returns the share of the samples whose caller is unknown.
func (calls sourceCalls) timeCalls(e *execution.Execution) (lost float64) {
	addInlined := func(s execution.Instruction, weight float64) {
		frames := e.FramesOf(s.Function)[s.Index]
		for depth := 1; depth < len(frames); depth++ {
			calls.add(frames[depth], frames[depth-1], weight)
		}
	}
	finder := callerFinder{Execution: e}
	for _, edge := range e.Branches {
		if edge.Target.Function == nil {
			continue
		}
		addInlined(edge.Target, float64(edge.Count))
		sites := finder.callers(edge.Source, edge.Target)
		if len(sites) == 0 {
			lost += float64(edge.Count)
		}
		var total float64
		for _, site := range sites {
			total += float64(1 + site.Runs[site.Index])
		}
		for _, site := range sites {
			weight := float64(edge.Count) * float64(1+site.Runs[site.Index]) / total
			addInlined(site, weight)
			calls.addMachineCall(e, site, edge.Target.Function, weight)
		}
	}
	return lost / float64(e.Accounts.Samples.Used)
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
		return cmp.Or(cmp.Compare(a.Function, b.Function), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.StartLine, b.StartLine), cmp.Compare(a.File, b.File))
	}
	byEnds := func(a, b sourceCall) int { return cmp.Or(order(a.caller, b.caller), order(a.callee, b.callee)) }
	for _, call := range slices.SortedFunc(maps.Keys(calls), byEnds) {
		if weight := int64(math.Round(calls[call])); weight > 0 {
			stack := []int32{location(call.callee), location(call.caller)}
			p.Samples = append(p.Samples, profile.Sample{Stack: stack, Count: weight, Value: weight})
		}
	}
	return p
}

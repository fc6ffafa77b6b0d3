// Package autofdo builds the sample profiles of [LLVM] and [GCC] from an execution.
package autofdo

import (
	"errors"
	"fmt"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// ErrPseudoProbes is the cause of a refusal to make a line-based profile.
var ErrPseudoProbes = errors.New("it was built with pseudo-probes (-fpseudo-probe-for-profiling), which only LLVM reads; " +
	"convert --to llvm, or record a gcc build")

// A site is where a function's counts go: under a position in its caller, or under the profile's root.
type site struct {
	*feedback.Node
	line profile.Line
}

// positions lays counts over one kind of position in the source. Each kind has a file.
type positions interface {
	// addBody counts how often each instruction ran.
	addBody(at site, f *execution.Function, runs []uint64)
	// enter counts the entries to a callee, and returns its name, or "" if the profile has no place for it.
	enter(at site, c execution.Call) (name string)
	// callSite returns the position of a call that a function at some site makes.
	callSite(at site, call execution.Instruction) (site, bool)
	// finish completes the profile, or says why the binary's positions are too poor.
	finish(f *profile.Feedback) (diagnostic.List, error)
}

// positionsOf chooses by what the binary has.
func positionsOf(e *execution.Execution, d dialect, root site) (positions, error) {
	switch {
	case e.Binary.HasProbes():
		return newProbePositions(e, root)
	case !e.Binary.HasLines():
		return nil, explained(e, errors.New("it has no line tables; "+warn.LineTablesCure))
	}
	e.Locate(e.WithOtherParts()...)
	return &linePositions{Execution: e, dialect: d, first: map[string]uint64{}, most: map[lineCopy]uint64{}}, nil
}

// A filler passes an execution's counts to the positions.
type filler func(e *execution.Execution, p positions, root site) *profile.Feedback

func build(e *execution.Execution, d dialect, fill filler) (*profile.Feedback, diagnostic.List, error) {
	root := site{Node: &feedback.Node{}}
	p, err := positionsOf(e, d, root)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", e.Binary.Name, err)
	}
	f := fill(e, p, root)
	diagnostics, err := p.finish(f)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", e.Binary.Name, explained(e, err))
	}
	return f, append(diagnostics, e.Binary.Diagnostics()...), nil
}

func byFunction(e *execution.Execution, p positions, root site) *profile.Feedback {
	for _, f := range e.WithOtherParts() {
		p.addBody(root, f, f.Runs)
	}
	for _, c := range e.Calls() {
		addCall(p, c, root, root)
	}
	return &profile.Feedback{Functions: root.Functions()}
}

// addCall counts a call, given the sites of the functions at its two ends.
func addCall(p positions, c execution.Call, caller, callee site) {
	if c.Callee.IsSplitPart() {
		return
	}
	name := p.enter(callee, c)
	if name == "" || c.From.Function == nil {
		return
	}
	if from, ok := p.callSite(caller, c.From); ok {
		from.AddTarget(from.line, name, c.Count)
	}
}

// explained adds to an error any debug file that was found unfit.
func explained(e *execution.Execution, err error) error {
	if unfit := e.Binary.Diagnostics(); len(unfit) > 0 {
		return fmt.Errorf("%w (%s)", err, unfit[0].Message)
	}
	return err
}

// Package autofdo builds the sample profiles of [LLVM] and [GCC] from an execution.
package autofdo

import (
	"errors"
	"fmt"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// ErrPseudoProbes is the cause of a refusal to make a line-based profile.
var ErrPseudoProbes = errors.New("it was built with pseudo-probes (-fpseudo-probe-for-profiling), which are not supported; " +
	"rebuild with -fdebug-info-for-profiling instead, or convert --to ranges and pass that to llvm-profgen --unsymbolized-profile")

// positions lays counts over one kind of position in the source. Each kind has a file.
type positions interface {
	addBody(f *execution.Function)
	addCall(c execution.Call)
	// finish returns the profile's functions, or says why the binary's positions are too poor.
	finish() ([]*profile.Function, diagnostic.List, error)
}

// positionsOf chooses by what the binary has.
func positionsOf(e *execution.Execution, d dialect) (positions, error) {
	switch {
	case e.Binary.HasSection(".pseudo_probe"):
		return nil, ErrPseudoProbes
	case !e.Binary.HasLines():
		return nil, explained(e, errors.New("it has no line tables; "+warn.LineTablesCure))
	}
	return &linePositions{Execution: e, dialect: d, first: map[string]uint64{}}, nil
}

func build(e *execution.Execution, d dialect) (*profile.Feedback, diagnostic.List, error) {
	b, err := positionsOf(e, d)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", e.Binary.Name, err)
	}
	bodies := e.WithOtherParts()
	e.Locate(bodies...)
	for _, f := range bodies {
		b.addBody(f)
	}
	for _, c := range e.Calls() {
		b.addCall(c)
	}
	functions, diagnostics, err := b.finish()
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", e.Binary.Name, explained(e, err))
	}
	return &profile.Feedback{Functions: functions}, append(diagnostics, e.Binary.Diagnostics()...), nil
}

// explained adds to an error any debug file that was found unfit.
func explained(e *execution.Execution, err error) error {
	if unfit := e.Binary.Diagnostics(); len(unfit) > 0 {
		return fmt.Errorf("%w (%s)", err, unfit[0].Message)
	}
	return err
}

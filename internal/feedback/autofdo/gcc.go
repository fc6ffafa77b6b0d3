package autofdo

import (
	"fmt"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// firstGCCWithDiscriminators is the release that began to look them up. Earlier
// ones emit them, but keep only the last count that they read for a line.
const firstGCCWithDiscriminators = 13

// GCC returns the profile that gcc -fauto-profile reads.
func GCC(e *execution.Execution) (*profile.Feedback, diagnostic.List, error) {
	if e.Binary.HasProbes() {
		return nil, nil, fmt.Errorf("%s: %w", e.Binary.Name, ErrPseudoProbes)
	}
	compiler := e.Binary.Compiler()
	f, diagnostics, err := build(e, gccDialect{
		byLLVM:         compiler.LLVM,
		discriminators: !compiler.LLVM && compiler.GCC >= firstGCCWithDiscriminators,
	}, byFunction)
	if err == nil && compiler.LLVM {
		diagnostics.Add(warn.BuiltByLLVM.New())
	}
	return f, diagnostics, err
}

type gccDialect struct{ byLLVM, discriminators bool }

// name drops what GCC drops as it reads. It would keep only one of the clones.
func (gccDialect) name(function string) string {
	if dot := strings.IndexByte(function, '.'); dot > 0 {
		return function[:dot]
	}
	return function
}

func (d gccDialect) line(frame *profile.Frame) (line profile.Line, copies uint64) {
	line.Offset, copies = feedback.LineOffset(frame), 1
	switch {
	case d.discriminators:
		line.Discriminator = frame.Discriminator & 0xffff
	case d.byLLVM:
		_, copies = feedback.SplitDiscriminator(frame.Discriminator)
	}
	return line, copies
}

// path undoes partial inlining, which shows as a function inlined into itself on
// the line that declares it. The profile is read before functions are split.
func (gccDialect) path(frames []profile.Frame) []profile.Frame {
	if frames[0].Line == 0 {
		return nil
	}
	for i := len(frames) - 1; i > 0; i-- {
		if frames[i].Function == frames[i-1].Function && frames[i].Line == frames[i].StartLine {
			frames = append(frames[:i:i], frames[i+1:]...)
		}
	}
	return frames
}

// wantsTarget leaves out direct calls: GCC takes every target on a line for one
// of its indirect call.
func (gccDialect) wantsTarget(call x86.Branch) bool { return !call.IsDirect() }

// complete gives a head count to a function that was entered before sampling saw
// it. GCC takes the head for the entry block's count, and never runs a 0.
func (gccDialect) complete(function *profile.Function, first uint64) {
	if function.Head == 0 && function.Total > 0 {
		function.Head = max(first, 1)
	}
}

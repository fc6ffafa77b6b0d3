package lbr

import (
	"strings"

	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/profile"
)

// firstGCCWithDiscriminators is the release that began to look them up. Earlier
// ones emit them, but keep only the last count that they read for a line.
const firstGCCWithDiscriminators = 13

// GCC returns the profile that gcc -fauto-profile reads, and warnings about it.
func (e *Execution) GCC() (*profile.Feedback, []string, error) {
	compiler := e.binary.compiler()
	feedback, warnings, err := e.feedback(gccDialect{
		byLLVM:         compiler.llvm,
		discriminators: !compiler.llvm && compiler.gcc >= firstGCCWithDiscriminators,
	})
	if err == nil && compiler.llvm {
		warnings = append(warnings, "the binary was built by LLVM, and GCC uses the counts of inlined code only where it inlines alike; record a gcc build, or convert --to llvm")
	}
	return feedback, warnings, err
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
	line.Offset, copies = lineOffset(frame), 1
	switch {
	case d.discriminators:
		line.Discriminator = frame.Discriminator & 0xffff
	case d.byLLVM:
		_, copies = splitDiscriminator(frame.Discriminator)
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

// finish gives a head count to a function that was entered before sampling saw
// it. GCC takes the head for the entry block's count, and never runs a 0.
func (gccDialect) finish(function *node, first uint64) {
	if function.head == 0 && function.total > 0 {
		function.head = max(first, 1)
	}
}

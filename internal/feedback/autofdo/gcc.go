package autofdo

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/internal/stream/pattern"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// The releases of GCC that changed how a profile is read.
const (
	firstGCCWithVersion2 = 12
	// Earlier ones emit discriminators, but keep only the last count that they read for a line.
	firstGCCWithDiscriminators = 13
	// It also began to number the copies of a block, and to keep the suffixes of names.
	firstGCCWithVersion3 = 16
)

// GCOVVersion returns the version of the format that the binary's own GCC reads, or 2 if none built it.
func GCOVVersion(e *execution.Execution) int {
	switch release := e.GCCRelease(); {
	case release >= firstGCCWithVersion3:
		return 3
	case release > 0 && release < firstGCCWithVersion2:
		return 1
	}
	return 2
}

// GCC returns the profile that gcc -fauto-profile reads in a version of its format.
func GCC(e *execution.Execution, version int) (*profile.Feedback, diagnostic.List, error) {
	if e.Binary.HasProbes() {
		return nil, nil, fmt.Errorf("%s: %w", e.Binary.Name, ErrPseudoProbes)
	}
	d := gccDialect{release: e.GCCRelease(), keepsSuffixes: version >= 3}
	d.byLLVM = d.release == 0 && e.Binary.Compiler().LLVM
	f, diagnostics, err := build(e, d, byFunction)
	if err == nil && d.byLLVM {
		diagnostics.Add(warn.BuiltByLLVM.New())
	}
	return f, diagnostics, err
}

type gccDialect struct {
	// release is that of the GCC that built the binary, or 0.
	release               int
	byLLVM, keepsSuffixes bool
}

// lateSuffix is on a function that GCC makes after it has read the profile.
var lateSuffix = pattern.Lazy(`\.(isra|constprop|part|lto_priv|cold|localalias)(\.\d+)?\b`)

// name drops what GCC drops as it reads. It would keep only one of the clones.
func (d gccDialect) name(function string) string {
	switch dot := strings.IndexByte(function, '.'); {
	case dot <= 0:
		return function
	case d.keepsSuffixes:
		return lateSuffix().ReplaceAllString(function, "")
	default:
		return function[:dot]
	}
}

// topName prefers a mangled symbol to a plain name, which is all that GCC's debug information has for a local
// function. Every lambda is "operator()" there. Of a constructor's symbols, the greatest is the one with the body.
func (d gccDialect) topName(symbol *profile.Symbol, function string) string {
	if strings.HasPrefix(symbol.Name, "_Z") && !strings.HasPrefix(function, "_Z") {
		function = symbol.Name
		for _, alias := range symbol.Aliases {
			if alias > function && structors.Replace(alias) == structors.Replace(function) {
				function = alias
			}
		}
	}
	return d.name(function)
}

var structors = strings.NewReplacer("C2", "C1", "D2", "D1")

// GCC 16 packs three numbers into a discriminator: the block within the line, how many
// iterations one run of it stands for, and which copy of the block it is.
const baseBits, multiplicityBits = 8, 7

func (d gccDialect) line(frame *profile.Frame) (line profile.Line, copies uint64) {
	line.Offset, copies = feedback.LineOffset(frame), 1
	switch {
	case d.release >= firstGCCWithVersion3:
		line.Discriminator = frame.Discriminator & (1<<baseBits - 1)
		copies = uint64(cmp.Or(frame.Discriminator>>baseBits&(1<<multiplicityBits-1), 1))
	case d.release >= firstGCCWithDiscriminators:
		line.Discriminator = frame.Discriminator & 0xffff
	case d.byLLVM:
		_, copies = feedback.SplitDiscriminator(frame.Discriminator)
	}
	return line, copies
}

func (d gccDialect) copyOf(frames []profile.Frame) (id uint64) {
	if d.release >= firstGCCWithVersion3 {
		const prime = 1099511628211
		for _, frame := range frames {
			id = id*prime + uint64(frame.Discriminator>>baseBits)
		}
	}
	return id
}

// lacksStart is true of an inlined function too: GCC never counts from line 0.
func (gccDialect) lacksStart(frames []profile.Frame) bool {
	return slices.ContainsFunc(frames, func(frame profile.Frame) bool { return frame.StartLine == 0 && frame.Line != 0 })
}

// path undoes partial inlining, which shows as a function inlined into itself on
// the line that declares it. The profile is read before functions are split.
func (gccDialect) path(frames []profile.Frame) []profile.Frame {
	if frames[0].Line == 0 {
		return nil
	}
	for i := len(frames) - 1; i > 0; i-- {
		if frames[i].Function == frames[i-1].Function && frames[i].Line == frames[i].StartLine && frames[i].Line == frames[i-1].StartLine {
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

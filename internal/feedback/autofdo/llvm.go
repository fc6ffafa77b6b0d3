package autofdo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// LLVM returns the profile that clang and rustc read.
func LLVM(e *execution.Execution) (*profile.Feedback, diagnostic.List, error) {
	return forLLVM(e, byFunction)
}

// LLVMByContext is LLVM with a function's counts kept apart by its callers, where they are many enough.
func LLVMByContext(e *execution.Execution) (*profile.Feedback, diagnostic.List, error) {
	contexts, diagnostics, err := e.Contexts()
	if err != nil {
		return nil, nil, err
	}
	trim(contexts)
	f, more, err := forLLVM(e, func(e *execution.Execution, p positions, root site) *profile.Feedback {
		return byContext(e, p, root, contexts)
	})
	return f, append(diagnostics, more...), err
}

func forLLVM(e *execution.Execution, fill filler) (*profile.Feedback, diagnostic.List, error) {
	flowSensitive := e.Binary.FlowSensitive()
	feedback, diagnostics, err := build(e, llvmDialect{flowSensitive}, fill)
	if err != nil {
		return nil, nil, err
	}
	feedback.FlowSensitive = flowSensitive
	// Every source file has initializers of these names, so their sum describes none.
	feedback.Functions = slices.DeleteFunc(feedback.Functions, func(f *profile.Function) bool {
		return strings.HasPrefix(f.Name, "__cxx_global_var_init") || strings.HasPrefix(f.Name, "__tls_init")
	})
	if !slices.ContainsFunc(feedback.Functions, func(f *profile.Function) bool { return f.Total > 0 }) {
		return nil, nil, fmt.Errorf("%s: only its initializers were sampled; record for longer", e.Binary.Name)
	}
	if compiler := e.Binary.Compiler(); !compiler.LLVM && compiler.GCC > 0 {
		diagnostics.Add(warn.BuiltByGCC.New())
	}
	return feedback, diagnostics, nil
}

type llvmDialect struct{ flowSensitive bool }

func (llvmDialect) name(function string) string { return symname.InLLVMProfile(function) }

func (d llvmDialect) topName(_ *profile.Symbol, function string) string { return d.name(function) }

func (llvmDialect) copyOf([]profile.Frame) uint64 { return 0 }

func (llvmDialect) lacksStart([]profile.Frame) bool { return false }

func (d llvmDialect) line(frame *profile.Frame) (profile.Line, uint64) {
	if d.flowSensitive {
		return profile.Line{Offset: feedback.LineOffset(frame), Discriminator: frame.Discriminator}, 1
	}
	base, copies := feedback.SplitDiscriminator(frame.Discriminator)
	return profile.Line{Offset: feedback.LineOffset(frame), Discriminator: base}, copies
}

func (llvmDialect) path(frames []profile.Frame) []profile.Frame { return frames }

func (llvmDialect) wantsTarget(x86.Branch) bool { return true }

// complete makes up for the oldest call of each stack, which no range covers.
func (llvmDialect) complete(function *profile.Function, _ uint64) {
	for i, line := range function.Body {
		var calls uint64
		for _, target := range line.Targets {
			calls += target.Count
		}
		function.Body[i].Count = max(line.Count, calls)
	}
}

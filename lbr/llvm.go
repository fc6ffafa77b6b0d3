package lbr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/profile"
)

// LLVM returns the profile that clang and rustc read, and warnings about it.
func (e *Execution) LLVM() (*profile.Feedback, []string, error) {
	flowSensitive := e.binary.flowSensitive()
	feedback, warnings, err := e.feedback(llvmDialect{flowSensitive})
	if err != nil {
		return nil, nil, err
	}
	feedback.FlowSensitive = flowSensitive
	// Every source file has initializers of these names, so their sum describes none.
	feedback.Functions = slices.DeleteFunc(feedback.Functions, func(f *profile.Function) bool {
		return strings.HasPrefix(f.Name, "__cxx_global_var_init") || strings.HasPrefix(f.Name, "__tls_init")
	})
	if !slices.ContainsFunc(feedback.Functions, func(f *profile.Function) bool { return f.Total > 0 }) {
		return nil, nil, fmt.Errorf("%s: only its initializers were sampled; record for longer", e.binary.path)
	}
	if compiler := e.binary.compiler(); !compiler.llvm && compiler.gcc > 0 {
		warnings = append(warnings, "the binary was built by GCC, whose discriminators mean something else to LLVM; record a clang build, or convert --to gcc")
	}
	return feedback, warnings, nil
}

type llvmDialect struct{ flowSensitive bool }

func (llvmDialect) name(function string) string { return symname.InLLVMProfile(function) }

func (d llvmDialect) line(frame *profile.Frame) (profile.Line, uint64) {
	if d.flowSensitive {
		return profile.Line{Offset: lineOffset(frame), Discriminator: frame.Discriminator}, 1
	}
	base, copies := splitDiscriminator(frame.Discriminator)
	return profile.Line{Offset: lineOffset(frame), Discriminator: base}, copies
}

func lineOffset(frame *profile.Frame) uint32 { return uint32(frame.Line-frame.StartLine) & 0xffff }

// splitDiscriminator decodes the first two numbers that LLVM packs into a
// discriminator: the block within the line, and the duplication factor.
func splitDiscriminator(packed uint32) (base uint32, copies uint64) {
	base, packed = cutNumber(packed)
	factor, _ := cutNumber(packed)
	return base, uint64(max(factor, 1))
}

// cutNumber takes a number from the low bits. Zero is one set bit; another is a
// clear bit, five bits of value, and a flag for seven more.
func cutNumber(packed uint32) (number, rest uint32) {
	switch {
	case packed&1 != 0:
		return 0, packed >> 1
	case packed&0x40 == 0:
		return packed >> 1 & 0x1f, packed >> 7
	}
	return packed>>1&0x1f | packed>>2&0xfe0, packed >> 14
}

func (llvmDialect) path(frames []profile.Frame) []profile.Frame { return frames }

func (llvmDialect) wantsTarget(x86.Branch) bool { return true }

// finish makes up for the oldest call of each stack, which no range covers.
func (llvmDialect) finish(function *node, _ uint64) {
	for _, line := range function.body {
		var calls uint64
		for _, target := range line.targets {
			calls += target.Count
		}
		line.count = max(line.count, calls)
	}
}

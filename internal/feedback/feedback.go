// Package feedback holds what the readers, writers and users of compiler
// profiles share: their order, sums, summary, samples and similarity.
package feedback

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/profile"
)

// MaxDepth limits how deeply inlined calls nest. Real profiles stay below 100.
const MaxDepth = 1000

// ErrTooDeep is the error for a profile past MaxDepth.
var ErrTooDeep = fmt.Errorf("inlined calls nest deeper than the limit of %d", MaxDepth)

// Add returns a+b, or the largest count if that overflows, as LLVM does.
func Add(a, b uint64) uint64 {
	sum, carry := bits.Add64(a, b, 0)
	if carry != 0 {
		return math.MaxUint64
	}
	return sum
}

// Walk visits a function and then all that was inlined into it.
func Walk(function *profile.Function, visit func(*profile.Function)) {
	visit(function)
	for _, call := range function.Inlined {
		Walk(call.Callee, visit)
	}
}

// WalkAll is Walk for each function of a profile.
func WalkAll(f *profile.Feedback, visit func(*profile.Function)) {
	for _, function := range f.Functions {
		Walk(function, visit)
	}
}

// LineSum adds up the line counts of a function and of all that was inlined into it.
func LineSum(function *profile.Function) uint64 {
	sum := bodySum(function)
	for _, call := range function.Inlined {
		sum = Add(sum, LineSum(call.Callee))
	}
	return sum
}

func bodySum(function *profile.Function) (sum uint64) {
	for i := range function.Body {
		sum = Add(sum, function.Body[i].Count)
	}
	return sum
}

// Context is a function's name after its callers, as LLVM prints it:
// "main:3.1 @ f".
func Context(function *profile.Function) string {
	if len(function.Callers) == 0 {
		return function.Name
	}
	var text []byte
	for _, caller := range function.Callers {
		text = append(append(text, caller.Name...), ':')
		text = append(AppendLine(text, caller.Line), " @ "...)
	}
	return string(append(text, function.Name...))
}

// AppendLine appends "3", or "3.1" for a line with a discriminator.
func AppendLine(text []byte, line profile.Line) []byte {
	text = strconv.AppendUint(text, uint64(line.Offset), 10)
	if line.Discriminator != 0 {
		text = strconv.AppendUint(append(text, '.'), uint64(line.Discriminator), 10)
	}
	return text
}

// A Key tells apart the top-level functions of a profile.
type Key struct{ context, file string }

// KeyOf returns a function's key.
func KeyOf(function *profile.Function) Key { return Key{Context(function), function.File} }

// Hottest returns the functions by falling total, and then by context.
func Hottest(functions []*profile.Function) []*profile.Function {
	sorted := slices.Clone(functions)
	slices.SortFunc(sorted, func(a, b *profile.Function) int {
		if a.Total != b.Total {
			return cmp.Compare(b.Total, a.Total)
		}
		return CompareContexts(a, b)
	})
	return sorted
}

// CompareContexts orders functions frame by frame from the outermost, so that
// the callees of a context follow it.
func CompareContexts(a, b *profile.Function) int {
	for i := range min(len(a.Callers), len(b.Callers)) + 1 {
		x, y := frameAt(a, i), frameAt(b, i)
		if order := cmp.Or(strings.Compare(x.Name, y.Name), compareLines(x.Line, y.Line)); order != 0 {
			return order
		}
	}
	return cmp.Or(cmp.Compare(len(a.Callers), len(b.Callers)), strings.Compare(a.File, b.File))
}

func frameAt(function *profile.Function, i int) profile.Caller {
	if i < len(function.Callers) {
		return function.Callers[i]
	}
	return profile.Caller{Name: function.Name}
}

func compareLines(a, b profile.Line) int {
	return cmp.Compare(uint64(a.Offset)<<32|uint64(a.Discriminator), uint64(b.Offset)<<32|uint64(b.Discriminator))
}

func compareCounts(a, b *profile.LineCount) int { return compareLines(a.Line, b.Line) }

func compareTargets(a, b *profile.CallTarget) int { return strings.Compare(a.Name, b.Name) }

func compareCalls(a, b *profile.InlinedCall) int {
	if a.Line != b.Line {
		return compareLines(a.Line, b.Line)
	}
	return cmp.Or(strings.Compare(a.Callee.Name, b.Callee.Name), strings.Compare(a.Callee.File, b.Callee.File))
}

// Callee returns the copy of a function that was inlined at a line, or nil.
func Callee(function *profile.Function, line profile.Line, name string) *profile.Function {
	at, found := slices.BinarySearchFunc(function.Inlined, name, func(call profile.InlinedCall, name string) int {
		return cmp.Or(compareLines(call.Line, line), strings.Compare(call.Callee.Name, name))
	})
	if !found {
		return nil
	}
	return function.Inlined[at].Callee
}

// FindLine returns where a line is in a function's body, or belongs.
func FindLine(function *profile.Function, line profile.Line) (at int, found bool) {
	return slices.BinarySearchFunc(function.Body, line, func(count profile.LineCount, line profile.Line) int {
		return compareLines(count.Line, line)
	})
}

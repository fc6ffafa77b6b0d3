package feedback

import (
	"math"
	"slices"
	"strings"

	"github.com/proflens/proflens/profile"
)

// A Sum adds up functions. It keeps no reference to them, so its size follows
// the result. The zero value is empty.
type Sum struct {
	Functions []*profile.Function
	// Saturated is set once a count has stopped at the largest value.
	Saturated bool

	byKey map[Key]*profile.Function
	names map[string]string
	scale func(uint64) uint64
}

// Unscaled is the scale that leaves counts as they are.
func Unscaled(count uint64) uint64 { return count }

// Add adds a function with its counts passed through scale. Like LLVM, it
// leaves out a function or inlined copy whose probe checksum is not that of the
// one before it, and returns how many it left out.
func (s *Sum) Add(function *profile.Function, scale func(uint64) uint64) (mismatches int) {
	if s.byKey == nil {
		s.byKey, s.names = map[Key]*profile.Function{}, map[string]string{}
	}
	into := s.Find(function)
	if into == nil {
		into = s.emptyCopy(function)
		s.byKey[KeyOf(into)] = into
		s.Functions = append(s.Functions, into)
	}
	s.scale = scale
	return s.add(into, function)
}

// Find returns the sum of the functions with this one's key, or nil.
func (s *Sum) Find(function *profile.Function) *profile.Function { return s.byKey[KeyOf(function)] }

func (s *Sum) add(into, from *profile.Function) (mismatches int) {
	if into.Checksum != 0 && into.Checksum != from.Checksum {
		return 1
	}
	into.Checksum = from.Checksum
	s.count(&into.Total, from.Total)
	s.count(&into.Head, from.Head)
	into.Body = union(into.Body, from.Body, compareCounts,
		func(line *profile.LineCount) profile.LineCount { return profile.LineCount{Line: line.Line} }, s.addLine)
	into.Inlined = union(into.Inlined, from.Inlined, compareCalls,
		func(call *profile.InlinedCall) profile.InlinedCall {
			return profile.InlinedCall{Line: call.Line, Callee: s.emptyCopy(call.Callee)}
		},
		func(into, from *profile.InlinedCall) { mismatches += s.add(into.Callee, from.Callee) })
	return mismatches
}

func (s *Sum) addLine(into, from *profile.LineCount) {
	s.count(&into.Count, from.Count)
	into.Targets = union(into.Targets, from.Targets, compareTargets,
		func(target *profile.CallTarget) profile.CallTarget {
			return profile.CallTarget{Name: s.intern(target.Name)}
		},
		func(into, from *profile.CallTarget) { s.count(&into.Count, from.Count) })
}

func (s *Sum) count(into *uint64, count uint64) {
	*into = Add(*into, s.scale(count))
	s.Saturated = s.Saturated || *into == math.MaxUint64
}

func (s *Sum) emptyCopy(function *profile.Function) *profile.Function {
	callers := slices.Clone(function.Callers)
	for i := range callers {
		callers[i].Name = s.intern(callers[i].Name)
	}
	return &profile.Function{
		Name: s.intern(function.Name), File: s.intern(function.File), Callers: callers, Attributes: function.Attributes,
	}
}

// intern copies a name, which may be a slice of its whole file.
func (s *Sum) intern(name string) string {
	kept, known := s.names[name]
	if !known {
		kept = strings.Clone(name)
		s.names[kept] = kept
	}
	return kept
}

// union joins each item of from to its equal in into, which empty makes if
// there is none. Both lists are sorted.
func union[T any](into, from []T, compare func(a, b *T) int, empty func(*T) T, join func(into, from *T)) []T {
	known, at := len(into), 0
	if known == 0 && len(from) > 0 {
		into = make([]T, 0, len(from))
	}
	for i := range from {
		order := 1
		for ; at < known; at++ {
			order = compare(&into[at], &from[i])
			if order >= 0 {
				break
			}
		}
		if order == 0 {
			join(&into[at], &from[i])
			at++
		} else {
			into = append(into, empty(&from[i]))
			join(&into[len(into)-1], &from[i])
		}
	}
	if known > 0 && len(into) > known {
		slices.SortFunc(into, func(a, b T) int { return compare(&a, &b) })
	}
	return into
}

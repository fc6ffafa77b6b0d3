package feedback

import (
	"cmp"
	"slices"

	"github.com/proflens/proflens/profile"
)

// Normalize sorts the lines, call targets and inlined calls of each function,
// and adds up whatever is listed twice. The rest of this package relies on it.
func Normalize(f *profile.Feedback) {
	seen := make(map[Key]*profile.Function, len(f.Functions))
	f.Functions = slices.DeleteFunc(f.Functions, func(function *profile.Function) bool {
		key := KeyOf(function)
		first := seen[key]
		if first == nil {
			seen[key] = function
		} else {
			absorb(first, function)
		}
		return first != nil
	})
	WalkAll(f, normalize)
}

func normalize(function *profile.Function) {
	function.Body = coalesce(function.Body, compareCounts, func(into, from *profile.LineCount) {
		into.Count = Add(into.Count, from.Count)
		into.Targets = append(into.Targets, from.Targets...)
	})
	for i := range function.Body {
		if line := &function.Body[i]; len(line.Targets) > 1 {
			line.Targets = coalesce(line.Targets, compareTargets, func(into, from *profile.CallTarget) {
				into.Count = Add(into.Count, from.Count)
			})
		}
	}
	function.Inlined = coalesce(function.Inlined, compareCalls, func(into, from *profile.InlinedCall) {
		absorb(into.Callee, from.Callee)
	})
}

func absorb(into, from *profile.Function) {
	into.Total, into.Head = Add(into.Total, from.Total), Add(into.Head, from.Head)
	into.Body = append(into.Body, from.Body...)
	into.Inlined = append(into.Inlined, from.Inlined...)
	into.Checksum = cmp.Or(from.Checksum, into.Checksum)
	into.Attributes = cmp.Or(from.Attributes, into.Attributes)
}

// coalesce sorts items in place and joins the equal ones.
func coalesce[T any](items []T, compare func(a, b *T) int, join func(into, from *T)) []T {
	ordered := 1
	for ordered < len(items) && compare(&items[ordered-1], &items[ordered]) < 0 {
		ordered++
	}
	if ordered >= len(items) {
		return items
	}
	slices.SortStableFunc(items, func(a, b T) int { return compare(&a, &b) })
	kept := items[:1]
	for i := 1; i < len(items); i++ {
		if last := &kept[len(kept)-1]; compare(last, &items[i]) == 0 {
			join(last, &items[i])
		} else {
			kept = append(kept, items[i])
		}
	}
	return kept
}

// pair visits two sorted lists in step. An item that one list lacks is nil there.
func pair[T any](a, b []T, compare func(a, b *T) int, visit func(a, b *T)) {
	for len(a) > 0 || len(b) > 0 {
		order := len(b) - len(a)
		if len(a) > 0 && len(b) > 0 {
			order = compare(&a[0], &b[0])
		}
		switch {
		case order < 0:
			visit(&a[0], nil)
			a = a[1:]
		case order > 0:
			visit(nil, &b[0])
			b = b[1:]
		default:
			visit(&a[0], &b[0])
			a, b = a[1:], b[1:]
		}
	}
}

// Package span holds ranges of addresses, and finds those that cover an address.
package span

import (
	"cmp"
	"iter"
	"slices"
	"sort"
)

// A Range is the addresses from Start up to, but not including, End.
type Range struct{ Start, End uint64 }

// Size is the number of bytes in the range.
func (r Range) Size() uint64 { return r.End - r.Start }

// An Index holds a value for each range. The ranges may overlap.
type Index[T any] []entry[T]

type entry[T any] struct {
	Range
	// reach is the highest End of this entry and those before it.
	reach uint64
	value T
}

// Add appends a range.
func (x *Index[T]) Add(r Range, value T) { *x = append(*x, entry[T]{Range: r, value: value}) }

// Sort must follow the last Add.
func (x Index[T]) Sort() {
	slices.SortFunc(x, func(a, b entry[T]) int { return cmp.Compare(a.Start, b.Start) })
	var reach uint64
	for i := range x {
		reach = max(reach, x[i].End)
		x[i].reach = reach
	}
}

// Covering yields the values of the ranges that hold address, by falling Start.
func (x Index[T]) Covering(address uint64) iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := x.after(address) - 1; i >= 0 && x[i].reach > address; i-- {
			if x[i].End > address && !yield(x[i].value) {
				return
			}
		}
	}
}

// Overlaps reports whether any range holds an address from start up to end.
func (x Index[T]) Overlaps(start, end uint64) bool {
	count := x.after(end - 1)
	return start < end && count > 0 && x[count-1].reach > start
}

// after returns the position of the first entry that starts above address.
func (x Index[T]) after(address uint64) int {
	return sort.Search(len(x), func(i int) bool { return x[i].Start > address })
}

package dwarf

import (
	"cmp"
	"iter"
	"slices"
)

// A Range is the addresses from Start up to, but not including, End.
type Range struct{ Start, End uint64 }

// Size is the number of bytes in the range.
func (r Range) Size() uint64 { return r.End - r.Start }

// An index finds the ranges that cover an address. They may overlap.
type index[T any] []span[T]

type span[T any] struct {
	Range
	// reach is the highest End of this span and those before it.
	reach uint64
	value T
}

func (x *index[T]) add(r Range, value T) { *x = append(*x, span[T]{Range: r, value: value}) }

// sort must follow the last add.
func (x index[T]) sort() {
	slices.SortFunc(x, func(a, b span[T]) int { return cmp.Compare(a.Start, b.Start) })
	var reach uint64
	for i := range x {
		reach = max(reach, x[i].End)
		x[i].reach = reach
	}
}

// covering yields the values of the ranges that hold address, in no useful order.
func (x index[T]) covering(address uint64) iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := x.after(address) - 1; i >= 0 && x[i].reach > address; i-- {
			if x[i].End > address && !yield(x[i].value) {
				return
			}
		}
	}
}

// after returns the position of the first span that starts above address.
func (x index[T]) after(address uint64) int {
	low, high := 0, len(x)
	for low < high {
		if middle := (low + high) / 2; x[middle].Start <= address {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// numbersAt appends the distinct values that cover address to an empty buffer,
// in ascending order.
func numbersAt(x index[int], address uint64, buffer []int) []int {
	for number := range x.covering(address) {
		buffer = append(buffer, number)
	}
	slices.Sort(buffer)
	return slices.Compact(buffer)
}

package symtab

import (
	"cmp"
	"math/bits"
	"slices"
)

// ByAddress returns items in a stable order of address, and may reorder its
// argument. A radix sort on packed keys is several times faster than comparing,
// which would be most of the cost of opening a large binary.
func ByAddress[T any](items []T, address func(*T) uint64) []T {
	keys := make([]uint64, len(items))
	low, high := ^uint64(0), uint64(0)
	for i := range items {
		keys[i] = address(&items[i])
		low, high = min(low, keys[i]), max(high, keys[i])
	}
	if len(items) < 64 || high-low >= 1<<32 {
		slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(address(&a), address(&b)) })
		return items
	}
	for i := range keys {
		keys[i] = (keys[i]-low)<<32 | uint64(i)
	}
	sorted := make([]T, len(items))
	for i, key := range sortHighHalves(keys, bits.Len64(high-low)) {
		sorted[i] = items[uint32(key)]
	}
	return sorted
}

// sortEntries orders entries by address, then by falling size.
func sortEntries(entries []entry) []entry {
	sorted := ByAddress(entries, func(e *entry) uint64 { return e.start })
	for first, end := 0, 1; first < len(sorted); first, end = end, end+1 {
		for end < len(sorted) && sorted[end].start == sorted[first].start {
			end++
		}
		if end-first > 1 {
			slices.SortStableFunc(sorted[first:end], func(a, b entry) int { return cmp.Compare(b.size, a.size) })
		}
	}
	return sorted
}

// sortHighHalves sorts keys stably by their upper 32 bits, of which width are used.
func sortHighHalves(keys []uint64, width int) []uint64 {
	const digitBits = 11
	spare := make([]uint64, len(keys))
	for shift := 32; shift < 32+width; shift += digitBits {
		var places [1 << digitBits]uint32
		for _, key := range keys {
			places[key>>shift%(1<<digitBits)]++
		}
		var next uint32
		for digit, count := range places {
			places[digit], next = next, next+count
		}
		for _, key := range keys {
			place := &places[key>>shift%(1<<digitBits)]
			spare[*place] = key
			*place++
		}
		keys, spare = spare, keys
	}
	return keys
}

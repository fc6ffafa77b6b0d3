package symtab

import (
	"cmp"
	"math/bits"
	"slices"
)

// sortEntries orders entries by address, then by falling size. A radix sort on
// packed keys is several times faster than comparing, and this is most of the
// cost of opening a large binary.
func sortEntries(entries []entry) []entry {
	byRange := func(a, b entry) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.size, a.size)) }
	low, high := ^uint64(0), uint64(0)
	for i := range entries {
		low, high = min(low, entries[i].start), max(high, entries[i].start)
	}
	if len(entries) < 512 || high-low >= 1<<32 {
		slices.SortStableFunc(entries, byRange)
		return entries
	}
	keys := make([]uint64, len(entries))
	for i := range entries {
		keys[i] = (entries[i].start-low)<<32 | uint64(i)
	}
	sorted := make([]entry, len(entries))
	for i, key := range sortHighHalves(keys, bits.Len64(high-low)) {
		sorted[i] = entries[uint32(key)]
	}
	for first, end := 0, 1; first < len(sorted); first, end = end, end+1 {
		for end < len(sorted) && sorted[end].start == sorted[first].start {
			end++
		}
		if end-first > 1 {
			slices.SortStableFunc(sorted[first:end], byRange)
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

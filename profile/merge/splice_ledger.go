package merge

import (
	"hash/maphash"
	"math/big"
)

// A ledger sums up a profile's records by function.
type ledger map[string]entry

// An entry is equal to another if the records are.
type entry struct {
	weight float64
	parts  int
	digest uint64
}

var ledgerSeed = maphash.MakeSeed()

// add counts a part of a function's record. The order of the parts does not matter.
func (l ledger) add(name string, weight float64, content []byte) {
	e := l[name]
	l[name] = entry{e.weight + weight, e.parts + 1, e.digest + maphash.Bytes(ledgerSeed, content)}
}

// mention lists a function that may have no record of its own.
func (l ledger) mention(name string) {
	if _, known := l[name]; !known {
		l[name] = entry{}
	}
}

// total is exact, so that it does not depend on the order of the map.
func (l ledger) total() float64 {
	sum, term := new(big.Float).SetPrec(256), new(big.Float)
	for _, e := range l {
		sum.Add(sum, term.SetFloat64(e.weight))
	}
	total, _ := sum.Float64()
	return total
}

// scaleKeeping is scaleBy that leaves code that ran as code that ran.
func scaleKeeping(factor float64) func(uint64) uint64 {
	return func(count uint64) uint64 { return max(toCount(float64(count)*factor), min(count, 1)) }
}

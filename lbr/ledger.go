package lbr

import (
	"cmp"
	"slices"
)

// A Ledger says what became of everything that was recorded.
type Ledger struct {
	// A sample is used if any of its branches touches the binary.
	Samples Account `json:"samples"`
	// Branches and Ranges are empty for plain samples.
	Branches Account `json:"branches"`
	Ranges   Account `json:"ranges"`
}

// An Account splits a total. Used, Elsewhere and Dropped add up to it.
type Account struct {
	Total int64 `json:"total"`
	Used  int64 `json:"used"`
	// Elsewhere is by the name of the other binary, and Dropped by reason. Both
	// are sorted with the largest first.
	Elsewhere []Part `json:"other_binaries"`
	Dropped   []Part `json:"dropped"`
}

// A Part is a named share of an Account.
type Part struct {
	Name  string `json:"name"`
	Count int64  `json:"count"`
}

// The reasons for dropping a sample, a branch or a range.
const (
	emptyStack  = "empty branch stack"
	inKernel    = "in the kernel"
	unmapped    = "outside every mapping"
	otherBuild  = "in another build of the binary"
	doubtful    = "in a mapping that is in doubt"
	allZero     = "all-zero entry"
	repeatedTop = "repeated top entry"
	backwards   = "impossible: ends before it starts"
	acrossFiles = "impossible: ends in another file"
	acrossJump  = "impossible: passes a jump, call or return"
	acrossEnd   = "impossible: leaves its function"
	offBoundary = "impossible: not on an instruction"
	outsideCode = "outside the binary's code"
	noFunction  = "in no function"
)

// NewLedger returns a ledger with nothing in it.
func NewLedger() Ledger {
	empty := Account{Elsewhere: []Part{}, Dropped: []Part{}}
	return Ledger{empty, empty, empty}
}

// Use adds to the total and to what was used.
func (a *Account) Use(count int64) {
	a.Total += count
	a.Used += count
}

// Drop adds to the total and to what was dropped for a reason.
func (a *Account) Drop(reason string, count int64) {
	a.Total += count
	a.Dropped = addPart(a.Dropped, reason, count)
}

// reject moves what was counted as used to what was dropped.
func (a *Account) reject(reason string, count int64) {
	a.Use(-count)
	a.Drop(reason, count)
}

func (a *Account) enter(f fate, count int64) {
	switch {
	case f.used:
		a.Use(count)
	case f.reason != "":
		a.Drop(f.reason, count)
	default:
		a.Total += count
		a.Elsewhere = addPart(a.Elsewhere, f.binary, count)
	}
}

func (a *Account) dropped(reasons ...string) (count int64) {
	for _, part := range a.Dropped {
		if slices.Contains(reasons, part.Name) {
			count += part.Count
		}
	}
	return count
}

func addPart(parts []Part, name string, count int64) []Part {
	if count == 0 {
		return parts
	}
	at := slices.IndexFunc(parts, func(p Part) bool { return p.Name == name })
	if at < 0 {
		at, parts = len(parts), append(parts, Part{Name: name})
	}
	parts[at].Count += count
	for ; at > 0 && cmp.Or(cmp.Compare(parts[at].Count, parts[at-1].Count), cmp.Compare(parts[at-1].Name, name)) > 0; at-- {
		parts[at], parts[at-1] = parts[at-1], parts[at]
	}
	return parts
}

// A fate is what becomes of the code of one file: it is used, dropped for a
// reason, or else belongs to another binary.
type fate struct {
	used           bool
	reason, binary string
	// samples counts those that touch the file. Between two other binaries, the busier decides.
	samples int64
}

// rank orders the fates of the files that one sample or branch touches. The
// highest decides.
func (f fate) rank() int {
	switch {
	case f.used:
		return 4
	case f.reason == otherBuild, f.reason == doubtful:
		return 3
	case f.reason == "":
		return 2
	case f.reason == inKernel:
		return 1
	}
	return 0
}

func decidingFate(a, b fate) fate {
	if cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.samples, b.samples), cmp.Compare(b.binary, a.binary)) >= 0 {
		return a
	}
	return b
}

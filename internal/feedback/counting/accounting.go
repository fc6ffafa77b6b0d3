package counting

import (
	"cmp"
	"slices"
)

// Accounting says what became of everything that was recorded. It is public as lbr.Ledger.
type Accounting struct {
	// A sample is used if any of its branches touches the binary.
	Samples  Account `json:"samples"`
	Branches Account `json:"branches"`
	Ranges   Account `json:"ranges"`
}

// An Account splits a total. It is public as lbr.Account.
type Account struct {
	Total     int64  `json:"total"`
	Used      int64  `json:"used"`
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
	OtherBuild  = "in another build of the binary"
	Doubtful    = "in a mapping that is in doubt"
	allZero     = "all-zero entry"
	repeatedTop = "repeated top entry"
	notTaken    = "not taken, or on a wrong path"
	noSource    = "without a source"
	backwards   = "impossible: ends before it starts"
	acrossFiles = "impossible: ends in another file"
	AcrossJump  = "impossible: passes a jump, call or return"
	AcrossEnd   = "impossible: leaves its function"
	OffBoundary = "impossible: not on an instruction"
	outsideCode = "outside the binary's code"
	NoFunction  = "in no function"
)

// NewAccounting returns one whose lists are empty, and not nil.
func NewAccounting() Accounting {
	empty := Account{Elsewhere: []Part{}, Dropped: []Part{}}
	return Accounting{empty, empty, empty}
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

// Reject moves what was counted as used to what was dropped.
func Reject(a *Account, reason string, count int64) {
	a.Use(-count)
	a.Drop(reason, count)
}

func (a *Account) enter(to Attribution, count int64) {
	switch {
	case to.Address != nil:
		a.Use(count)
	case to.Reason != "":
		a.Drop(to.Reason, count)
	default:
		a.Total += count
		a.Elsewhere = addPart(a.Elsewhere, to.binary, count)
	}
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

// An Attribution says what becomes of the code of one file: it is used, dropped
// for a Reason, or else belongs to another binary.
type Attribution struct {
	// Address is set for a file that is used. It turns an offset into a link-time address, if that is code.
	Address        func(offset uint64) (uint64, bool)
	Reason, binary string
	// samples counts those that touch the file. Between two other binaries, the busier decides.
	samples int64
}

// rank orders the attributions of the files that one sample or branch touches. The
// highest decides.
func (a Attribution) rank() int {
	switch {
	case a.Address != nil:
		return 4
	case a.Reason == OtherBuild, a.Reason == Doubtful:
		return 3
	case a.Reason == "":
		return 2
	case a.Reason == inKernel:
		return 1
	}
	return 0
}

func deciding(a, b Attribution) Attribution {
	if cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.samples, b.samples), cmp.Compare(b.binary, a.binary)) >= 0 {
		return a
	}
	return b
}

package lbr

import "github.com/proflens/proflens/internal/feedback/counting"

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

// A Part is a share of an [Account]: a Name (string) and a Count (int64).
type Part = counting.Part

// NewLedger returns a ledger with nothing in it.
func NewLedger() Ledger {
	empty := Account(counting.NewAccount())
	return Ledger{empty, empty, empty}
}

func ledgerOf(x *counting.Selection) Ledger {
	return Ledger{Account(x.Accounts.Samples), Account(x.Accounts.Branches), Account(x.Accounts.Ranges)}
}

// Use adds to the total and to what was used.
func (a *Account) Use(count int64) { (*counting.Account)(a).Use(count) }

// Drop adds to the total and to what was dropped for a reason.
func (a *Account) Drop(reason string, count int64) { (*counting.Account)(a).Drop(reason, count) }

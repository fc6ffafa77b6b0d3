package lbr

import "github.com/proflens/proflens/internal/feedback/counting"

// A Ledger says what became of everything that was recorded. It has an [Account]
// each of Samples, Branches and Ranges; the last two are empty for plain samples.
type Ledger = counting.Accounting

// An Account splits a Total (int64) into what was Used (int64), what ran Elsewhere,
// by binary, and what was Dropped, by reason (each a [][Part], the largest first).
// Its methods Use(count) and Drop(reason, count) add to it.
type Account = counting.Account

// A Part is a share of an [Account]: a Name (string) and a Count (int64).
type Part = counting.Part

// NewLedger returns a ledger with nothing in it.
func NewLedger() Ledger { return counting.NewAccounting() }

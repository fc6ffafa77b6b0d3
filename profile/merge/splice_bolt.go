package merge

import (
	"fmt"
	"io"

	"github.com/proflens/proflens/profile/bolt"
)

// A boltPair is two of BOLT's profiles. A function's record is the branches
// that leave from it. BOLT counts its entries from the calls to it, so those
// stand for its copies.
type boltPair struct {
	model      *bolt.Lines
	base, from []bolt.Branch
}

func (p *boltPair) records() (base, from ledger) { return boltLedger(p.base), boltLedger(p.from) }

func boltLedger(branches []bolt.Branch) ledger {
	l := ledger{}
	for _, b := range branches {
		l.add(ownerOfBranch(b), float64(b.Count), fmt.Append(nil, b))
		l.mention(b.To.Symbol)
	}
	return l
}

func (p *boltPair) scale(factor float64) {
	for i := range p.from {
		b := &p.from[i]
		b.Count, b.Mispredicted = scaleKeeping(factor)(b.Count), scaleBy(factor)(b.Mispredicted)
	}
}

func (p *boltPair) write(w io.Writer, taken func(string) bool, copies bool) error {
	var branches []bolt.Branch
	for side, all := range [][]bolt.Branch{p.base, p.from} {
		for _, b := range all {
			if goes := taken(ownerOfBranch(b)) || copies && b.To.Offset == 0 && taken(b.To.Symbol); goes == (side == 1) {
				branches = append(branches, b)
			}
		}
	}
	return likeBOLT(p.model, branches).Write(w)
}

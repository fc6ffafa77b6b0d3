package merge

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/proflens/proflens/profile/bolt"
)

// boltLimit bounds the total of a BOLT profile, whose counts are signed.
const boltLimit = 1 << 62

// mergeBOLT adds up fdata profiles. The lines about loads are the first input's.
func (m *merger) mergeBOLT() error {
	if m.StripTargets || m.FoldedCopies > 0 || m.Keep > 0 {
		return errors.New("--keep, --strip-indirect-calls and --drop-folded are not for BOLT profiles")
	}
	first := m.first.bolt
	var order [][2]bolt.Place
	sums := map[[2]bolt.Place][2]float64{}
	err := m.each(func(i int, s *source) error {
		if err := comparableBOLT(first, s.bolt); err != nil {
			return fmt.Errorf("cannot be merged with %s: %w", m.inputs[0].Path, err)
		}
		branches := branchesOf(s.bolt)
		total := boltTotal(branches)
		if err := m.setSize(i, total, total); err != nil || m.inputs[i].Weight == 0 {
			return err
		}
		for _, b := range branches {
			key := [2]bolt.Place{b.From, b.To}
			sum, known := sums[key]
			if !known {
				order = append(order, key)
			}
			sums[key] = [2]float64{sum[0] + float64(b.Mispredicted)*m.factor(i), sum[1] + float64(b.Count)*m.factor(i)}
		}
		return nil
	})
	if err != nil {
		return err
	}
	scale := m.boltScale(len(order))
	var branches []bolt.Branch
	functions := map[string]bool{}
	for _, key := range order {
		b := bolt.Branch{From: key[0], To: key[1], Mispredicted: toCount(sums[key][0] * scale), Count: toCount(sums[key][1] * scale)}
		branches, functions[ownerOfBranch(b)] = append(branches, b), true
	}
	if boltTotal(branches) > math.MaxInt64 {
		return errors.New("the sums are too large for BOLT's 63 bits; use smaller weights, or leave out --raw")
	}
	delete(functions, "")
	m.result.Functions, m.result.Total, m.result.write = len(functions), toCount(boltTotal(branches)), likeBOLT(first, branches).Write
	return nil
}

func (m *merger) boltScale(counts int) float64 {
	if m.Raw {
		return 1
	}
	total, exact := m.leastTotal()
	for !exact && total < 1000*float64(counts) { // as for a compiler's profile
		total *= 10
	}
	if total > boltLimit {
		m.warnTooWide(boltLimit)
	}
	return min(total, boltLimit)
}

func comparableBOLT(a, b *bolt.Lines) error {
	bolted := func(l *bolt.Lines) bool {
		return slices.ContainsFunc(l.Header, func(line string) bool { return strings.HasPrefix(line, "boltedcollection") })
	}
	switch {
	case (len(a.Samples) > 0) != (len(b.Samples) > 0):
		return errors.New("one profile counts branches and the other plain samples")
	case bolted(a) != bolted(b):
		return errors.New("only one profile was taken of a binary that BOLT had rewritten")
	}
	return nil
}

// branchesOf lets a plain sample stand as a branch to nowhere.
func branchesOf(l *bolt.Lines) []bolt.Branch {
	branches := slices.Clone(l.Branches)
	for _, s := range l.Samples {
		branches = append(branches, bolt.Branch{From: s.Place, Count: s.Count})
	}
	return branches
}

// likeBOLT undoes branchesOf, in the form of a model.
func likeBOLT(model *bolt.Lines, branches []bolt.Branch) *bolt.Lines {
	l := &bolt.Lines{Header: model.Header, Accesses: model.Accesses}
	if len(model.Samples) == 0 {
		l.Branches = branches
		return l
	}
	for _, b := range branches {
		l.Samples = append(l.Samples, bolt.Sample{Place: b.From, Count: b.Count})
	}
	return l
}

func boltTotal(branches []bolt.Branch) (total float64) {
	for _, b := range branches {
		total += float64(b.Count)
	}
	return total
}

// ownerOfBranch is the function that a branch leaves, or enters from outside the binary.
func ownerOfBranch(b bolt.Branch) string {
	if b.From.Symbol == "" {
		return b.To.Symbol
	}
	return b.From.Symbol
}

package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
)

const (
	// explainedPart is how much of a row's change inlining must account for.
	explainedPart = 0.5
	// strayPart is how much of a callee may have been inlined already, at other call sites.
	strayPart = 0.25
)

// A nesting is a callee that is inlined into a host function.
type nesting struct {
	host, callee int32
}

// A move is weight that passed between a callee's own row and its host's.
type move struct {
	nesting
	share float64
	// inlined is set where the test side inlined the callee, and clear where it
	// stopped doing so.
	inlined bool
}

// inlineMoves holds the moves between the rows of a pair that is grouped by function.
type inlineMoves struct {
	pair
	byRow map[int32][]move
}

func (p pair) inlineMoves() *inlineMoves {
	m := &inlineMoves{pair: p, byRow: map[int32][]move{}}
	base, baseSizes := p.nestings(0)
	test, testSizes := p.nestings(1)
	find := func(before, after map[nesting]float64, from, to *tally, inlined bool) {
		for n, share := range after {
			moved := min(share-before[n], from.shares[n.callee]-to.shares[n.callee])
			// A host of unchanged size has the same code, and only ran differently.
			sameCode := baseSizes[n.host] != 0 && baseSizes[n.host] == testSizes[n.host]
			if moved > 0 && before[n] <= strayPart*share && !sameCode {
				for _, row := range []int32{n.host, n.callee} {
					m.byRow[row] = append(m.byRow[row], move{n, moved, inlined})
				}
			}
		}
	}
	find(base, test, p.base, p.test, true)
	find(test, base, p.test, p.base, false)
	return m
}

// nestings returns a side's share in each callee within each host, for the
// callees that have a row of their own, and the hosts' sizes.
func (t *table) nestings(side int) (shares map[nesting]float64, sizes map[int32]uint64) {
	shares, sizes = map[nesting]float64{}, map[int32]uint64{}
	var callees []int32
	var previous *profile.Location
	t.sides[side].eachSample(func(l *profile.Location, host int32, share float64) {
		if l.Symbol == nil {
			return
		}
		if previous == nil || previous.Symbol != l.Symbol || !slices.EqualFunc(previous.Frames, l.Frames, sameFunction) {
			sizes[host] = max(sizes[host], l.Symbol.Size)
			callees = t.inlinedRows(callees[:0], side, l, host)
		}
		previous = l
		for _, callee := range callees {
			shares[nesting{host, callee}] += share
		}
	})
	return shares, sizes
}

func sameFunction(a, b profile.Frame) bool { return a.Function == b.Function }

// inlinedRows appends the rows of the functions that are inlined at a location, each once.
func (t *table) inlinedRows(rows []int32, side int, l *profile.Location, host int32) []int32 {
	for i := 0; i < len(l.Frames)-1; i++ {
		callee, ok := t.rowNamed(t.matcher.functionName(side, l.Frames[i].Function))
		if ok && callee != host && !t.rows[callee].unknown && !slices.Contains(rows, callee) {
			rows = append(rows, callee)
		}
	}
	return rows
}

// explain says how inlining moved a row, or nothing if it accounts for too little.
func (m *inlineMoves) explain(n int, opts Options) (sentence string, partners []string) {
	if m == nil {
		return "", nil
	}
	row, delta := int32(n), m.test.shares[n]-m.base.shares[n]
	var asHost, asCallee []move
	for _, move := range m.byRow[row] {
		if move.host == row && move.inlined == (delta > 0) {
			asHost = append(asHost, move)
		} else if move.callee == row && move.inlined == (delta < 0) {
			asCallee = append(asCallee, move)
		}
	}
	if delta == 0 || max(moved(asHost), moved(asCallee)) < explainedPart*math.Abs(delta) {
		return "", nil
	}
	name := m.label(n, opts).Name
	change, asHostIs, asCalleeIs := "grew", "now", "no longer"
	if delta < 0 {
		change, asHostIs, asCalleeIs = "shrank", "no longer", "now"
	}
	if moved(asCallee) > moved(asHost) {
		hosts := m.partners(asCallee, row, opts)
		return fmt.Sprintf("%s %s because it is %s inlined into %s", name, change, asCalleeIs, words.List(hosts, 3)), limited(hosts, 3)
	}
	callees, verb := m.partners(asHost, row, opts), "is"
	if len(callees) > 1 {
		verb = "are"
	}
	return fmt.Sprintf("%s %s because %s %s %s inlined into it", name, change, words.List(callees, 3), verb, asHostIs), limited(callees, 3)
}

// moved sorts the moves, largest first, and returns their sum.
func moved(moves []move) float64 {
	slices.SortFunc(moves, func(a, b move) int {
		return cmp.Or(cmp.Compare(b.share, a.share), cmp.Compare(a.host, b.host), cmp.Compare(a.callee, b.callee))
	})
	var sum float64
	for _, move := range moves {
		sum += move.share
	}
	return sum
}

// partners names the other ends of the sorted moves that matter.
func (m *inlineMoves) partners(moves []move, row int32, opts Options) []string {
	var names []string
	for _, move := range moves {
		if move.share >= moves[0].share/10 {
			names = append(names, m.label(int(move.host+move.callee-row), opts).Name)
		}
	}
	return names
}

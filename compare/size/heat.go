package size

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

const (
	hotShare  = 0.99
	cacheLine = 64
	page      = 4096
)

// A fragment is a row's cold parts, or the rest of it.
type fragment struct {
	row  *Row
	cold bool
}

// heat is a profile laid over the rows.
type heat struct {
	// shares are of the samples in the compared files, and inside is their share of all.
	shares map[fragment]float64
	inside float64
	// elsewhere is set for a side that has a sampled function at another address.
	elsewhere [2]bool
}

func (r *Result) addHeat(pairs []*pair, sides [2]Side, filter compare.Filter) error {
	byName := map[string][]*Row{}
	for _, row := range r.Rows {
		row.Share = new(0.0)
		for _, name := range row.names() {
			byName[name] = append(byName[name], row)
		}
	}
	var footprints [2]Footprint
	for side, s := range sides {
		h, err := weigh(s.Profile, filter, pairs, byName)
		if err != nil {
			return err
		}
		for _, row := range r.Rows {
			*row.Share += (h.shares[fragment{row, false}] + h.shares[fragment{row, true}]) / 2
		}
		footprints[side] = h.footprint(r.Rows, side)
		if side == base || s.Profile != sides[base].Profile {
			r.Diagnostics.Add(warn.Of(s.Profile.Warnings, s.Profile.Diagnostics)...)
			if h.inside < 0.9 {
				r.Diagnostics.Add(warn.SizePartOfProfile.New(words.Percent(h.inside)))
			}
		}
		if f := footprints[side]; !f.Recorded {
			r.Diagnostics.Add(warn.SizeHeatEstimated.New(warn.Subject(sideNames[side]), words.Percent(f.Share)))
		}
	}
	r.Hot = &Hot{footprints[base], footprints[test]}
	return nil
}

// A sampled is a function of a profile.
type sampled struct {
	dso    string
	symbol *profile.Symbol
	value  float64
}

func weigh(p *profile.Profile, filter compare.Filter, pairs []*pair, byName map[string][]*Row) (*heat, error) {
	functions, whole, err := sampledFunctions(p, filter)
	if err != nil {
		return nil, err
	}
	// A binary is among the compared ones if it has the name of one, or mostly
	// their functions. Otherwise libc's read would pass for the program's.
	all, matched := map[string]float64{}, map[string]float64{}
	rows := make([]*Row, len(functions))
	for i, f := range functions {
		all[f.dso] += f.value
		if f.symbol != nil {
			rows[i] = f.closest(byName[symname.Identity(f.symbol.Name)])
			if rows[i] != nil {
				matched[f.dso] += f.value
			}
		}
	}
	compared := map[string]bool{}
	for dso := range all {
		compared[dso] = 2*matched[dso] > all[dso] || slices.ContainsFunc(pairs, func(p *pair) bool { return p.isCalled(dso) })
	}
	h := &heat{shares: map[fragment]float64{}}
	for i, f := range functions {
		if compared[f.dso] && rows[i] != nil {
			h.add(rows[i], f)
		}
	}
	if h.inside == 0 {
		return nil, errors.New("no sample of the profile lies in a function of the compared files; 'proflens top' shows what it holds")
	}
	for s := range h.shares {
		h.shares[s] /= h.inside
	}
	h.inside /= whole
	return h, nil
}

func (h *heat) add(row *Row, f sampled) {
	h.shares[fragment{row, symname.IsCold(f.symbol.Name)}] += f.value
	h.inside += f.value
	isSampled := func(p piece) bool { return p.start == f.symbol.Start && p.size == f.symbol.Size }
	for side, bodies := range row.bodies {
		same := slices.ContainsFunc(bodies, func(body *function) bool { return slices.ContainsFunc(body.pieces, isSampled) })
		h.elsewhere[side] = h.elsewhere[side] || !same
	}
}

func sampledFunctions(p *profile.Profile, filter compare.Filter) (functions []sampled, whole float64, err error) {
	chosen, err := filter.Choose(p)
	if err != nil {
		return nil, 0, err
	}
	keeps, index := filter.Keeper(p), map[sampled]int{}
	for i := range p.Samples {
		s := &p.Samples[i]
		if !chosen.Has(s.Event) || len(s.Stack) == 0 || !keeps(s) {
			continue
		}
		leaf := &p.Locations[s.Stack[0]]
		key := sampled{dso: leaf.Mapping.DSO(), symbol: leaf.Symbol}
		at, seen := index[key]
		if !seen {
			at, functions = len(functions), append(functions, key)
			index[key] = at
		}
		functions[at].value += float64(s.Value)
		whole += float64(s.Value)
	}
	return functions, whole, nil
}

func (p *pair) isCalled(dso string) bool {
	return path.Base(p.entry.paths[base]) == dso || path.Base(p.entry.paths[test]) == dso
}

// closest picks among rows of one name, by binary and then by source file.
func (f sampled) closest(rows []*Row) (best *Row) {
	bestScore := -1
	for _, row := range rows {
		score := 0
		if row.pair.isCalled(f.dso) {
			score += 2
		}
		if slices.ContainsFunc(slices.Concat(row.bodies[:]...), func(body *function) bool { return body.source == f.symbol.Unit }) {
			score++
		}
		if score > bestScore {
			best, bestScore = row, score
		}
	}
	return best
}

// A hotCode is a fragment's code on one side.
type hotCode struct {
	row    *Row
	pieces []piece
	share  float64
}

// hottest returns the sampled code that a side has, hottest first.
func (h *heat) hottest(rows []*Row, side int) (code []hotCode) {
	for _, row := range rows {
		hot, cold := hotCode{row: row, share: h.shares[fragment{row, false}]}, hotCode{row: row, share: h.shares[fragment{row, true}]}
		for _, f := range row.bodies[side] {
			for _, p := range f.pieces {
				if p.cold {
					cold.pieces = append(cold.pieces, p)
				} else {
					hot.pieces = append(hot.pieces, p)
				}
			}
		}
		if cold.pieces == nil {
			hot.share += cold.share // this side did not split the function
		}
		for _, s := range []hotCode{hot, cold} {
			if s.share > 0 && s.pieces != nil {
				code = append(code, s)
			}
		}
	}
	slices.SortStableFunc(code, func(a, b hotCode) int {
		return cmp.Or(cmp.Compare(b.share, a.share), strings.Compare(a.row.Name, b.row.Name))
	})
	return code
}

func (h *heat) footprint(rows []*Row, side int) (f Footprint) {
	type block struct {
		pair   *pair
		number uint64
	}
	functions, lines, pages, linked := map[*Row]bool{}, map[block]bool{}, map[block]bool{}, true
	for _, s := range h.hottest(rows, side) {
		if f.Share >= hotShare {
			break
		}
		f.Share, functions[s.row], linked = tidy(f.Share+s.share), true, linked && s.row.pair.linked
		for _, p := range s.pieces {
			f.Bytes += int64(p.size)
			for line := p.start / cacheLine; line <= (p.start+p.size-1)/cacheLine; line++ {
				lines[block{s.row.pair, line}], pages[block{s.row.pair, line * cacheLine / page}] = true, true
			}
		}
	}
	f.Recorded = !h.elsewhere[side]
	f.Functions, f.Share = len(functions), min(f.Share, 1)
	if linked {
		f.CacheLines, f.Pages = new(int64(len(lines))), new(int64(len(pages)))
	}
	return f
}

package size

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/symname"
	"github.com/proflens/proflens/internal/words"
	"github.com/proflens/proflens/profile"
)

const (
	hotShare  = 0.99
	cacheLine = 64
	page      = 4096
)

// A spot is a row's cold parts, or the rest of it.
type spot struct {
	row  *Row
	cold bool
}

// heat holds each spot's share of the samples in the compared files.
type heat map[spot]float64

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
		shares, inside, err := weigh(s.Profile, filter, pairs, byName)
		if err != nil {
			return err
		}
		for _, row := range r.Rows {
			*row.Share += (shares[spot{row, false}] + shares[spot{row, true}]) / 2
		}
		footprints[side] = shares.footprint(r.Rows, side)
		if side == base || s.Profile != sides[base].Profile {
			if r.Warnings = append(r.Warnings, s.Profile.Warnings...); inside < 0.9 {
				r.Warnings = append(r.Warnings, "the compared files hold only "+words.Percent(inside)+" of the profile; shares are of that part")
			}
		}
		if reached := footprints[side].Share; reached < hotShare {
			r.Warnings = append(r.Warnings, fmt.Sprintf("the functions of %s hold only %s of the samples, so its hot code is understated; "+
				"the rest fell in functions that it lacks, perhaps inlined. Give each side its own --profile", sideNames[side], words.Percent(reached)))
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

// weigh also returns the share of the profile that is in the compared files.
func weigh(p *profile.Profile, filter compare.Filter, pairs []*pair, byName map[string][]*Row) (shares heat, inside float64, err error) {
	functions, whole, err := sampledFunctions(p, filter)
	if err != nil {
		return nil, 0, err
	}
	// A binary is among the compared ones if it has the name of one, or mostly
	// their functions. Otherwise libc's read would pass for the program's.
	all, matched := map[string]float64{}, map[string]float64{}
	rows := make([]*Row, len(functions))
	for i, f := range functions {
		if all[f.dso] += f.value; f.symbol != nil {
			if rows[i] = f.closest(byName[symname.Identity(f.symbol.Name)]); rows[i] != nil {
				matched[f.dso] += f.value
			}
		}
	}
	compared := map[string]bool{}
	for dso := range all {
		compared[dso] = 2*matched[dso] > all[dso] || slices.ContainsFunc(pairs, func(p *pair) bool { return p.isCalled(dso) })
	}
	shares = heat{}
	for i, f := range functions {
		if compared[f.dso] && rows[i] != nil {
			shares[spot{rows[i], symname.IsCold(f.symbol.Name)}] += f.value
			inside += f.value
		}
	}
	if inside == 0 {
		return nil, 0, errors.New("no sample of the profile lies in a function of the compared files; 'proflens top' shows what it holds")
	}
	for s := range shares {
		shares[s] /= inside
	}
	return shares, inside / whole, nil
}

func sampledFunctions(p *profile.Profile, filter compare.Filter) (functions []sampled, whole float64, err error) {
	event, err := filter.EventIndex(p)
	if err != nil {
		return nil, 0, err
	}
	keeps, index := filter.Keeper(p), map[sampled]int{}
	for i := range p.Samples {
		s := &p.Samples[i]
		if s.Event != event || len(s.Stack) == 0 || !keeps(s) {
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

// A stretch is a spot's code on one side.
type stretch struct {
	row    *Row
	pieces []piece
	share  float64
}

// stretches returns the sampled code that a side has, hottest first.
func (h heat) stretches(rows []*Row, side int) (stretches []stretch) {
	for _, row := range rows {
		hot, cold := stretch{row: row, share: h[spot{row, false}]}, stretch{row: row, share: h[spot{row, true}]}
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
		for _, s := range []stretch{hot, cold} {
			if s.share > 0 && s.pieces != nil {
				stretches = append(stretches, s)
			}
		}
	}
	slices.SortStableFunc(stretches, func(a, b stretch) int {
		return cmp.Or(cmp.Compare(b.share, a.share), strings.Compare(a.row.Name, b.row.Name))
	})
	return stretches
}

func (h heat) footprint(rows []*Row, side int) (f Footprint) {
	type block struct {
		pair   *pair
		number uint64
	}
	functions, lines, pages, linked := map[*Row]bool{}, map[block]bool{}, map[block]bool{}, true
	for _, s := range h.stretches(rows, side) {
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
	if f.Functions, f.Share = len(functions), min(f.Share, 1); linked {
		f.CacheLines, f.Pages = new(int64(len(lines))), new(int64(len(pages)))
	}
	return f
}

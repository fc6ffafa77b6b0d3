package cause

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/cause/code"
	"github.com/proflens/proflens/profile"
)

const (
	// A decision in another function concerns a row that has this much of its samples in that code.
	leastConcernedPart = 0.25
	mostDecisions      = 8
	// smallCallee is in instructions.
	smallCallee = 64
)

// A function is where one row's samples lie.
type function struct {
	// names holds each side's shares by linkage name, and hosts both sides'.
	names [2]map[string]float64
	hosts map[string]float64
	// plain is set where debug information may have left the linkage name out.
	plain, kernel bool
	// shares are of each side, and outOfLine the parts of them in the function's own code.
	shares, outOfLine [2]float64
	// into is the row that the function counts in, which is its own at first.
	into     int
	includes []string
}

// functions holds the rows of a breakdown.
type functions struct {
	breakdown  *compare.Breakdown
	rows       []function
	byName     map[code.Name]int
	noDemangle bool
}

// A leaf is what names a sample's function. Names are slow to work out, so samples are summed by it first.
type leaf struct {
	row    int
	symbol string
	// function, extension and unit are the innermost frame's. They are empty without debug information.
	function, extension, unit string
	inlined                   bool
}

func gather(b *compare.Breakdown, options Options) *functions {
	fs := &functions{breakdown: b, rows: make([]function, b.Rows), byName: make(map[code.Name]int, b.Rows),
		noDemangle: options.NoDemangle}
	for n := range fs.rows {
		fs.rows[n] = function{names: [2]map[string]float64{{}, {}}, hosts: map[string]float64{}, into: n}
	}
	for side := range 2 {
		leaves, shares := make([]leaf, 0, b.Rows), make([]float64, 0, b.Rows)
		// Most rows have one leaf. firsts holds 1 more than its position, and others the positions of the rest.
		firsts, others := make([]int, b.Rows), map[leaf]int{}
		b.EachSample(side, func(_ *profile.Profile, l *profile.Location, row int, share float64) {
			fs.rows[row].kernel = l.Mapping != nil && l.Mapping.Kernel
			fs.rows[row].shares[side] += share
			if l.Symbol == nil {
				return
			}
			key := leaf{row: row, symbol: l.Symbol.Name, inlined: b.By == compare.ByInline && len(l.Frames) > 1}
			if key.inlined || len(l.Frames) == 1 {
				key.function, key.extension, key.unit = l.Frames[0].Function, path.Ext(l.Frames[0].File), l.Frames[0].Unit
			}
			firsts[row] = cmp.Or(firsts[row], len(leaves)+1)
			n := firsts[row] - 1
			if n < len(leaves) && leaves[n] != key {
				n = cmp.Or(others[key], len(leaves))
				others[key] = n
			}
			if n == len(leaves) {
				leaves, shares = append(leaves, key), append(shares, 0)
			}
			shares[n] += share
		})
		for n, l := range leaves {
			fs.add(side, l, shares[n])
		}
	}
	return fs
}

func (fs *functions) add(side int, l leaf, share float64) {
	f, symbol := &fs.rows[l.row], l.symbol
	if l.extension != ".go" {
		symbol = inProfile(symbol)
	}
	l.function = cmp.Or(l.function, l.symbol)
	fs.byName[code.NameOf(&profile.Frame{Function: l.function, File: l.extension, Unit: l.unit})] = l.row
	switch {
	case !l.inlined:
		f.names[side][symbol] += share
		f.outOfLine[side] += share
	case symname.Mangled(symbol) && !symname.Mangled(l.function):
		f.plain = true
		f.names[side][l.function] += 0 // any other spelling is better
		f.hosts[symbol] += share
	default:
		f.names[side][l.function] += share
		f.hosts[symbol] += share
	}
}

// inProfile drops the suffixes that a compiler adds after it has read its profile.
func inProfile(symbol string) string {
	symbol, _, _ = strings.Cut(symbol, ".lto_priv.")
	return symname.InLLVMProfile(symname.Parent(symbol))
}

// symbol is the linkage name on a side, or on the other if this one has none.
func (f *function) symbol(side int) string {
	names := maps.Clone(f.names[1-side])
	for name, share := range f.names[side] {
		names[name] += share
		if share > 0 {
			names[name] += 2 // more than any share
		}
	}
	if len(names) == 0 {
		return ""
	}
	return heaviestFirst(names)[0]
}

func heaviestFirst(shares map[string]float64) []string {
	return slices.SortedFunc(maps.Keys(shares), func(a, b string) int {
		return cmp.Or(cmp.Compare(shares[b], shares[a]), cmp.Compare(a, b))
	})
}

func (fs *functions) countsIn(row int) int {
	for fs.rows[row].into != row {
		row = fs.rows[row].into
	}
	return row
}

// rowOf returns the row of the innermost function, from n outwards, that has samples of its own.
func (fs *functions) rowOf(n *code.Instance) (row int, found bool) {
	for ; n != nil; n = n.Parent {
		if row, found := fs.byName[n.Name]; found {
			return fs.countsIn(row), true
		}
	}
	return 0, false
}

func shareOfRow(instructions []*code.Instruction, isRow func(int) bool) (share float64) {
	for _, in := range instructions {
		if in.Share > 0 && isRow(in.Row) {
			share += in.Share
		}
	}
	return share
}

// shareOf is how much of a row lies in the code that the decision changed.
func (f *finding) shareOf(isRow func(int) bool) float64 {
	if f.callee == (code.Name{}) {
		return max(shareOfRow(f.code[0], isRow), shareOfRow(f.code[1], isRow))
	}
	// A call matters little to the helpers deep within a large callee.
	if f.inlined == nil || len(f.inlined.Code) > smallCallee {
		return 0
	}
	return shareOfRow(f.inlined.Code, isRow)
}

// decisions returns those made in a row's function, about it, or in code that holds much of its time.
func (fs *functions) decisions(row int, findings []finding) []Decision {
	decisions := []Decision{}
	isRow := func(other int) bool { return fs.countsIn(other) == row }
	shares := fs.rows[row].shares
	for _, f := range findings {
		owner, owned := fs.rowOf(f.owner)
		callee, called := fs.byName[f.callee]
		concerned := f.shareOf(isRow) >= leastConcernedPart*max(shares[0], shares[1])
		if !concerned && (!owned || owner != row) && (!called || !isRow(callee)) {
			continue
		}
		d := Decision{Kind: f.kind, Callee: fs.spell(f.callee)}
		if own, sampled := fs.byName[f.owner.Name]; !sampled || own != row {
			d.Function = fs.spell(f.owner.Name)
		}
		if f.at != nil {
			d.Line = fmt.Sprintf("%s:%d", path.Base(f.at.File), f.at.Line)
		}
		if len(decisions) < mostDecisions && !slices.ContainsFunc(decisions, func(e Decision) bool { return e.Phrase() == d.Phrase() }) {
			decisions = append(decisions, d)
		}
	}
	return decisions
}

func (fs *functions) spell(name code.Name) string {
	if fs.noDemangle {
		return name.Identity
	}
	return symname.Demangle(name.Identity)
}

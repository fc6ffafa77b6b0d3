package compare

import (
	"cmp"
	"slices"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
)

// A table holds the weight of each row in each run of each side.
type table struct {
	by      Grouping
	rows    []row
	sides   []*tally
	matcher *matcher
	// qualified holds 1 more than the row of each key that is more than a name.
	qualified map[rowKey]int32
	hotLines  map[int32][]HotLine
	// whole is the result of wholeNames.
	whole []string
}

// A row is one thing, such as a function, across all sides.
type row struct {
	// names and dsos hold the different spellings, in the order of the sides.
	names, dsos []string
	aliases     []string
	unit, role  string
	unknown     bool
	sharesName  bool
}

// A tally is one side's part of a table.
type tally struct {
	*selectedSide
	runs []runTally
	// shares is each row's part of all the runs together.
	shares       []float64
	whole, count float64
	// squares sums the squares of the samples' periods.
	squares float64
	// omitted is the share that a listing left out, and ceiling the most of it
	// that one row can hold.
	omitted, ceiling float64
	// rowOf leads from the side's entries to rows.
	rowOf []int32
}

type runTally struct {
	*selection
	// rowOf holds the row of each selected sample.
	rowOf  []int32
	values []float64
}

func (c *comparison) tabulate(by Grouping) *table {
	t := &table{by: by}
	sets := make([]*entrySet, len(c.sides))
	t.whole = wholeNames(c.runs()...)
	for i, side := range c.sides {
		sets[i] = newEntrySet(by, t.whole...)
		t.sides = append(t.sides, &tally{selectedSide: side})
		for _, run := range side.runs {
			t.sides[i].runs = append(t.sides[i].runs, runTally{selection: run, rowOf: sets[i].leaves(run)})
		}
	}
	t.match(c.sides, sets)
	for _, side := range t.sides {
		side.sum(len(t.rows))
	}
	return t
}

// match makes the rows from each side's entries.
func (t *table) match(sides []*selectedSide, sets []*entrySet) {
	t.matcher = newMatcher(t.by, sides, sets)
	t.rows, t.qualified = make([]row, 0, len(t.matcher.uses)), map[rowKey]int32{}
	for i, side := range t.sides {
		side.rowOf = make([]int32, len(sets[i].entries))
		for n, key := range t.matcher.keyed[i] {
			side.rowOf[n] = t.add(key, i, int32(n))
		}
	}
}

// number returns the row of a key, which is len(t.rows) for a new one.
func (t *table) number(key keyedEntry) int32 {
	afterNew := int32(len(t.rows) + 1)
	if key.role == "" && key.unit == "" {
		key.use.afterRow = cmp.Or(key.use.afterRow, afterNew)
		return key.use.afterRow - 1
	}
	t.qualified[key.rowKey] = cmp.Or(t.qualified[key.rowKey], afterNew)
	return t.qualified[key.rowKey] - 1
}

// rowNamed returns the row of a name that is not ambiguous.
func (t *table) rowNamed(name string) (row int32, found bool) {
	if use := t.matcher.uses[name]; use != nil {
		return use.afterRow - 1, use.afterRow > 0
	}
	return 0, false
}

// add joins entry n of a side to the row of its key.
func (t *table) add(key keyedEntry, side int, n int32) int32 {
	set := t.matcher.sets[side]
	p := set.entries[n]
	if key.name == "" && set.nameless[p] != nil {
		p.name = ""
	}
	number := t.number(key)
	if int(number) == len(t.rows) {
		t.rows = append(t.rows, row{unit: key.unit, role: t.matcher.roles[side].of(p.dso),
			unknown: p.name == "", sharesName: key.role != ""})
	}
	r := &t.rows[number]
	name := p.label()
	if t.by.namesFunctions() {
		name = set.identity(name)
		if symbol := set.symbols[n]; symbol != nil {
			for _, alias := range symbol.Aliases {
				r.aliases = appendNew(r.aliases, set.identity(alias))
			}
		}
	}
	r.names, r.dsos = appendNew(r.names, name), appendNew(r.dsos, p.dso)
	return number
}

func appendNew(list []string, item string) []string {
	if item == "" {
		return list
	}
	return words.AppendNew(list, item)
}

// sum turns the runs' entries into rows, and adds up their samples.
func (s *tally) sum(rows int) {
	s.shares = make([]float64, rows)
	for _, run := range s.runs {
		s.whole += run.whole()
		s.count += float64(run.count)
	}
	for i := range s.runs {
		run := &s.runs[i]
		run.values = make([]float64, rows)
		for j, sample := range run.samples {
			run.rowOf[j] = s.rowOf[run.rowOf[j]]
			run.values[run.rowOf[j]] += float64(sample.Value)
			s.squares += fraction(square(float64(sample.Value)), float64(sample.Count))
		}
		for r, value := range run.values {
			s.shares[r] += value / s.whole
		}
		s.omitted += float64(run.omitted.Value) / s.whole
		s.ceiling += float64(run.omitted.Ceiling) / s.whole
	}
}

// eachSample visits the side's samples with their row and their share of the side.
func (s *tally) eachSample(visit func(leaf *profile.Location, row int32, share float64)) {
	for _, run := range s.runs {
		for i, sample := range run.samples {
			visit(run.leaf(sample), run.rowOf[i], float64(sample.Value)/s.whole)
		}
	}
}

// descending returns the indexes of values, largest value first.
func descending(values []float64) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(values[b], values[a]), a-b) })
	return order
}

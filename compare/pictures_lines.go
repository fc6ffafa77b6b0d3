package compare

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strconv"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/profile"
)

// A HotLine is the innermost source line of some of a row's samples.
type HotLine struct {
	// Name is FILE:LINE, or for a compiler profile FUNCTION:+OFFSET.
	Name string
	// Function is the source function, which may have been inlined into the row's.
	Function string
	// Text is what Options.Quote gave. It is empty unless the sides agree on it.
	Text string
	// Shares holds the line's share of each side, in the order of the sides.
	// It is NaN where a side has no lines there, or numbers them differently.
	Shares []float64
}

// A lineKey joins two sides' lines only if their function starts on the same
// line, so that an edit above it cannot pair different statements.
type lineKey struct {
	row         int32
	file        string
	function    *linedFunction
	line, start int
}

// A linedFunction is the source functions of one identity.
type linedFunction struct {
	identity, spelling string
	// starts holds, for each side, the lines on which they start.
	starts [2][]int
}

// A lineCounter finds each row's hottest lines.
type lineCounter struct {
	sides int
	rows  []rowLines
	// crowded finds the lines of the rows that have more than fewLines.
	crowded map[lineKey]*countedLine
	// functions goes by name and by identity.
	functions map[string]*linedFunction
	seen      [2]struct{ relative, truncated bool }
}

// fewLines are found faster one by one than by a hash.
const fewLines = 8

type rowLines struct {
	lines []*countedLine
	// function is that of the row's last sample, in which it was written so.
	function *linedFunction
	written  string
	// bare is each side's share without a line, and lined its share with one.
	bare, lined [2]float64
}

// A countedLine has a location at which each side sampled it.
type countedLine struct {
	lineKey
	shares    [2]float64
	profiles  [2]*profile.Profile
	locations [2]*profile.Location
}

// cannotTell reports whether a side may have spent time on a line that it lacks.
func (c *lineCounter) cannotTell(side int, key lineKey) bool {
	starts, row, seen := key.function.starts[side], &c.rows[key.row], c.seen[side]
	return seen.truncated || row.bare[side] > row.lined[side] || seen.relative != (key.file == "") ||
		len(starts) > 0 && !slices.Contains(starts, key.start)
}

func (c *lineCounter) describe(counted *countedLine, opts Options) HotLine {
	f := counted.function
	if f.spelling == "" {
		f.spelling = opts.spell(f.identity)
	}
	line := HotLine{Name: counted.file + ":" + strconv.Itoa(counted.line), Function: f.spelling, Shares: counted.shares[:c.sides]}
	if counted.file == "" {
		line.Name = f.spelling + ":+" + strconv.Itoa(counted.line)
	}
	texts := make([]string, 0, 2)
	for side, l := range counted.locations[:c.sides] {
		if l == nil && c.cannotTell(side, counted.lineKey) {
			line.Shares[side] = math.NaN()
		} else if l != nil && opts.Quote != nil {
			texts = append(texts, opts.Quote(counted.profiles[side], l))
		}
	}
	texts = slices.Compact(texts)
	if len(texts) == 1 {
		line.Text = texts[0]
	}
	return line
}

func newLineCounter(sides, rows int) *lineCounter {
	return &lineCounter{sides: sides, rows: make([]rowLines, rows), crowded: map[lineKey]*countedLine{},
		functions: make(map[string]*linedFunction, rows)}
}

// add counts a side's run, in which rowOf holds the row of each sample.
func (c *lineCounter) add(side int, run *selection, rowOf []int32, whole float64) {
	seen := &c.seen[side]
	seen.relative, seen.truncated = run.Feedback != nil, seen.truncated || run.omitted.Value > 0
	for i, sample := range run.samples {
		l, share, row := run.leaf(sample), float64(sample.Value)/whole, &c.rows[rowOf[i]]
		if len(l.Frames) == 0 || l.Frames[0].File == "" && !seen.relative {
			row.bare[side] += share
		} else if share > 0 {
			row.lined[side] += share
			line := c.lineAt(rowOf[i], &l.Frames[0])
			line.shares[side] += share
			line.profiles[side], line.locations[side] = run.Profile, l
			if starts := &line.function.starts[side]; !slices.Contains(*starts, line.start) {
				*starts = append(*starts, line.start)
			}
		}
	}
}

func (c *lineCounter) function(name string) *linedFunction {
	f := c.functions[name]
	if f == nil {
		identity := symname.Identity(name)
		if f = c.functions[identity]; f == nil {
			f = &linedFunction{identity: identity}
		}
		c.functions[name], c.functions[identity] = f, f
	}
	return f
}

func (c *lineCounter) lineAt(number int32, f *profile.Frame) *countedLine {
	_, file := path.Split(f.File)
	row := &c.rows[number]
	if row.function == nil || row.written != f.Function {
		row.written, row.function = f.Function, c.function(f.Function)
	}
	key := lineKey{number, file, row.function, f.Line, f.StartLine}
	for _, line := range row.lines[:min(len(row.lines), fewLines)] {
		if line.lineKey == key {
			return line
		}
	}
	if len(row.lines) > fewLines && c.crowded[key] != nil {
		return c.crowded[key]
	}
	line := &countedLine{lineKey: key}
	if row.lines = append(row.lines, line); len(row.lines) > fewLines {
		c.crowded[key] = line
	}
	return line
}

// hottest returns each row's lines that are among the hottest of any side.
func (c *lineCounter) hottest(opts Options) map[int32][]HotLine {
	rows := make(map[int32][]HotLine, len(c.rows))
	for number, row := range c.rows {
		slices.SortFunc(row.lines, func(a, b *countedLine) int {
			if order := cmp.Compare(max(b.shares[0], b.shares[1]), max(a.shares[0], a.shares[1])); order != 0 {
				return order
			}
			return cmp.Or(cmp.Compare(a.file, b.file), a.line-b.line, a.start-b.start,
				cmp.Compare(a.function.identity, b.function.identity))
		})
		if kept := c.hottestOf(row.lines); len(kept) > 0 {
			lines := make([]HotLine, len(kept))
			for i, line := range kept {
				lines[i] = c.describe(line, opts)
			}
			rows[int32(number)] = lines
		}
	}
	return rows
}

func (c *lineCounter) hottestOf(all []*countedLine) (kept []*countedLine) {
	const perSide = 10
	if len(all) <= perSide {
		return all
	}
	hot, shares := make([]bool, len(all)), make([]float64, len(all))
	for side := range c.sides {
		for i, line := range all {
			shares[i] = line.shares[side]
		}
		for _, i := range limited(descending(shares), perSide) {
			hot[i] = hot[i] || shares[i] > 0
		}
	}
	for i, line := range all {
		if hot[i] {
			kept = append(kept, line)
		}
	}
	return kept
}

// findHotLines gives the rows' labels their lines in two sides.
func (p pair) findHotLines(opts Options) {
	if p.by == ByLine {
		return
	}
	counter := newLineCounter(2, len(p.rows))
	for i, side := range []*tally{p.base, p.test} {
		for _, run := range side.runs {
			counter.add(i, run.selection, run.rowOf, side.whole)
		}
	}
	p.hotLines = counter.hottest(opts)
}

// hotLines returns the lines of each entry of one profile.
func (s *selection) hotLines(entries *entrySet, leaves []int32, opts Options) map[int32][]HotLine {
	if !opts.Pictures || opts.By == ByLine {
		return nil
	}
	counter := newLineCounter(1, len(entries.entries))
	counter.add(0, s, leaves, s.whole())
	return counter.hottest(opts)
}

package compare

import (
	"cmp"
	"math"
	"path"
	"slices"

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
	row            int32
	file, function string
	line, start    int
}

// A lineCounter finds each row's hottest lines.
type lineCounter struct {
	names *entrySet
	sides int
	lines map[lineKey]*countedLine
	seen  [2]sideLines
}

// sideLines says what a side's lack of a line means.
type sideLines struct {
	relative, truncated bool
	// bare is each row's share without a line, and lined its share with one.
	bare, lined map[int32]float64
	// starts holds the lines on which the functions of a name start.
	starts map[string][]int
}

// cannotTell reports whether the side may have spent time on a line that it lacks.
func (s *sideLines) cannotTell(key lineKey) bool {
	starts := s.starts[key.function]
	return s.truncated || s.bare[key.row] > s.lined[key.row] || s.relative != (key.file == "") ||
		len(starts) > 0 && !slices.Contains(starts, key.start)
}

// A countedLine has a location at which each side sampled it.
type countedLine struct {
	HotLine
	profiles  [2]*profile.Profile
	locations [2]*profile.Location
}

func (c *lineCounter) describe(key lineKey, opts Options) HotLine {
	counted := c.lines[key]
	line := counted.HotLine
	line.Function = opts.spell(line.Function)
	var texts []string
	for side, l := range counted.locations[:c.sides] {
		if l == nil && c.seen[side].cannotTell(key) {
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

func newLineCounter(sides int) *lineCounter {
	c := &lineCounter{names: newEntrySet(ByLine), sides: sides, lines: map[lineKey]*countedLine{}}
	for side := range sides {
		c.seen[side] = sideLines{bare: map[int32]float64{}, lined: map[int32]float64{}, starts: map[string][]int{}}
	}
	return c
}

// add counts a side's run, in which rowOf holds the row of each sample.
func (c *lineCounter) add(side int, run *selection, rowOf []int32, whole float64) {
	c.names.relativeLines = run.Feedback != nil
	seen := &c.seen[side]
	seen.relative, seen.truncated = c.names.relativeLines, seen.truncated || run.omitted.Value > 0
	for i, sample := range run.samples {
		l, share := run.leaf(sample), float64(sample.Value)/whole
		if len(l.Frames) == 0 || l.Frames[0].File == "" && !seen.relative {
			seen.bare[rowOf[i]] += share
		} else if share > 0 {
			seen.lined[rowOf[i]] += share
			c.count(side, rowOf[i], run.Profile, l, share)
		}
	}
}

func (c *lineCounter) count(side int, row int32, p *profile.Profile, l *profile.Location, share float64) {
	f := &l.Frames[0]
	_, file := path.Split(f.File)
	key := lineKey{row, file, c.names.identity(f.Function), f.Line, f.StartLine}
	if c.lines[key] == nil {
		c.lines[key] = &countedLine{HotLine: HotLine{Name: c.names.lineName(f), Function: key.function, Shares: make([]float64, c.sides)}}
	}
	if starts := c.seen[side].starts; !slices.Contains(starts[key.function], key.start) {
		starts[key.function] = append(starts[key.function], key.start)
	}
	line := c.lines[key]
	line.Shares[side] += share
	line.profiles[side], line.locations[side] = p, l
}

// hottest returns each row's lines that are among the hottest of any side.
func (c *lineCounter) hottest(opts Options) map[int32][]HotLine {
	const perSide = 10
	keys := map[int32][]lineKey{}
	for key := range c.lines {
		keys[key.row] = append(keys[key.row], key)
	}
	rows := make(map[int32][]HotLine, len(keys))
	for row, all := range keys {
		slices.SortFunc(all, func(a, b lineKey) int {
			return cmp.Or(cmp.Compare(slices.Max(c.lines[b].Shares), slices.Max(c.lines[a].Shares)),
				cmp.Compare(a.file, b.file), a.line-b.line, a.start-b.start, cmp.Compare(a.function, b.function))
		})
		kept := make([]bool, len(all))
		for side := range c.sides {
			shares := make([]float64, len(all))
			for i, key := range all {
				shares[i] = c.lines[key].Shares[side]
			}
			for _, i := range limited(descending(shares), perSide) {
				kept[i] = kept[i] || shares[i] > 0
			}
		}
		for i, key := range all {
			if kept[i] {
				rows[row] = append(rows[row], c.describe(key, opts))
			}
		}
	}
	return rows
}

// findHotLines gives the rows' labels their lines in two sides.
func (p pair) findHotLines(opts Options) {
	if p.by == ByLine {
		return
	}
	counter := newLineCounter(2)
	for i, side := range []*tally{p.base, p.test} {
		for _, run := range side.runs {
			counter.add(i, run.selection, run.rowOf, side.whole)
		}
	}
	p.hotLines = counter.hottest(opts)
}

// hotLines returns the lines of each entry of one profile.
func (s *selection) hotLines(entries *entrySet, opts Options) map[int32][]HotLine {
	if !opts.Pictures || opts.By == ByLine {
		return nil
	}
	counter := newLineCounter(1)
	counter.add(0, s, entries.leaves(s), s.whole())
	return counter.hottest(opts)
}

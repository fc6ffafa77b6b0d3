// Package folded reads and writes the folded stacks of flame graphs: on each
// line the functions of a stack, outermost first and joined by semicolons, and
// then a count. The differential form has two counts.
package folded

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/stream/textin"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/meter"
	"github.com/proflens/proflens/profile/internal/tally"
	"github.com/proflens/proflens/profile/internal/timespan"
)

const (
	maxDepth = 1 << 16
	// maxTitle is how many other lines may come before the first stack.
	maxTitle = 10
)

// Detect reports whether a file that starts with head holds folded stacks.
// The format has no mark, so try every other first.
func Detect(head []byte) bool {
	var stacks, nested, others int
	var last string
	for lines := textin.NewScanner(bytes.NewReader(head)); lines.Scan(); {
		last = strings.TrimSpace(lines.Text())
		if isComment(last) {
			continue
		}
		if stack, _, ok := cutCount(last); !ok || strings.ContainsRune(last, 0) || isPhrase(stack) {
			others++
		} else {
			stacks++
			nested += min(strings.Count(stack, ";"), 1)
		}
	}
	if len(last) > 4096 && strings.Count(last, ";") > 16 && others == 1 {
		return true // head ends within a deep stack
	}
	return nested > 0 && stacks >= others-1 || stacks > 0 && others == 0 || stacks > 2*others
}

// isPhrase tells "total: 5" and the columns of a table from a stack of one frame.
func isPhrase(stack string) bool {
	stack = strings.TrimSpace(stack)
	isAligned := len(strings.Fields(stack)) > 3 && (strings.Contains(stack, "\t") || strings.Contains(stack, "  "))
	return !strings.Contains(stack, ";") && (isAligned || strings.HasSuffix(stack, ":") || strings.HasSuffix(stack, " ="))
}

func isComment(line string) bool {
	return line == "" || line == "#" || strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "```")
}

// A count is whole, unless a tool has scaled it.
type count struct {
	whole    int64
	fraction float64
}

// cutCount splits the last field off a line, if that is a number.
func cutCount(line string) (rest string, n count, ok bool) {
	space := strings.LastIndexAny(line, " \t")
	if space <= 0 {
		return line, n, false
	}
	whole, decimals, _ := strings.Cut(strings.Replace(line[space+1:], ",", ".", 1), ".")
	value, err := strconv.ParseUint(whole, 10, 63)
	if err != nil || strings.Trim(decimals, "0123456789") != "" {
		return line, n, false
	}
	n.whole = int64(value)
	n.fraction, _ = strconv.ParseFloat("0."+decimals, 64)
	return strings.TrimRight(line[:space], " \t"), n, true
}

type row struct {
	stack  string
	counts []count
}

// Read reads folded stacks. One count makes the event "samples", and two make
// "before" and "after".
func Read(r io.Reader, options profile.ReadOptions) (*profile.Profile, error) {
	if options.Time != "" {
		return nil, timespan.ErrNoTimestamps
	}
	rows, err := readRows(textin.NewScanner(meter.New(r, options.Progress)))
	if err != nil {
		return nil, err
	}
	p := &profile.Profile{Format: "folded", Events: []profile.Event{{Name: "samples", Unit: "count"}}}
	if splitSecondCounts(rows) {
		p.Events = []profile.Event{{Name: "before", Unit: "count"}, {Name: "after", Unit: "count", Preferred: true}}
	}
	scaled := slices.ContainsFunc(rows, func(r row) bool {
		return slices.ContainsFunc(r.counts, func(n count) bool { return n.fraction != 0 })
	})
	for i := range p.Events {
		if scaled {
			p.Events[i].Unit, p.Events[i].Weighted = "thousandths", true
		}
	}
	var names tally.Names
	sum(rows, &names, scaled, options.LeafOnly).Fill(p)
	p.Mappings = names.Mappings
	if step := commonFactor(p.Samples); step >= 1000 && step%1000 != 0 && len(p.Samples) > 1 || step >= 100_000 {
		p.Warn(warn.CountsArePeriods.New(step))
	}
	return p, tally.CheckTotals(p)
}

func readRows(lines *textin.Scanner) (rows []row, err error) {
	titles := 0
	for lines.Scan() {
		line := strings.TrimSpace(lines.Text())
		stack, n, ok := cutCount(line)
		switch {
		case isComment(line):
		case ok && strings.Count(stack, ";") >= maxDepth:
			return nil, lines.Errorf("the stack is deeper than the limit of %d frames", maxDepth)
		case ok && !strings.ContainsRune(line, 0):
			rows = append(rows, row{stack, []count{n}})
		case len(rows) == 0 && titles < maxTitle:
			titles++
		default:
			return nil, lines.Errorf("a folded stack must end in a space and a count below 2^63, but this line ends in %q",
				line[max(0, len(line)-24):])
		}
	}
	if lines.Err() == nil && len(rows) == 0 {
		return nil, errors.New("line 1: the text holds no folded stack")
	}
	if startsWithTitle(rows) {
		rows = rows[1:]
	}
	return rows, lines.Err()
}

// startsWithTitle reports whether the first row is a phrase that happens to end in a number.
func startsWithTitle(rows []row) bool {
	if len(rows) < 2 || strings.ContainsAny(rows[0].stack, ";()<>[]") || strings.Count(rows[0].stack, " ") < 2 {
		return false
	}
	return !slices.ContainsFunc(rows[1:], func(r row) bool { return strings.HasPrefix(r.stack, rows[0].stack) })
}

// splitSecondCounts takes a further count from every row, if every row has one.
func splitSecondCounts(rows []row) bool {
	if slices.ContainsFunc(rows, func(r row) bool { _, _, ok := cutCount(r.stack); return !ok }) {
		return false
	}
	for i, r := range rows {
		stack, n, _ := cutCount(r.stack)
		rows[i] = row{stack, []count{n, r.counts[0]}}
	}
	return true
}

func sum(rows []row, names *tally.Names, scaled, leafOnly bool) *tally.Tally {
	t, numbers := tally.New(false), map[string]int32{}
	var stack []int32
	for _, r := range rows {
		if leafOnly {
			r.stack = r.stack[strings.LastIndexByte(r.stack, ';')+1:]
		}
		stack = stack[:0]
		for name := range strings.SplitSeq(r.stack, ";") {
			number, known := numbers[name]
			if !known {
				number = t.Described(names.Location(nil, name))
				numbers[name] = number
			}
			stack = append(stack, number)
		}
		slices.Reverse(stack)
		for event, n := range r.counts {
			samples, value := n.whole, n.whole
			if scaled {
				samples, value = 0, min(n.whole, math.MaxInt64/1000-1)*1000+int64(math.Round(1000*n.fraction))
			}
			if value > 0 {
				t.Add(tally.Key{Event: int32(event), Stack: t.Stack(stack)}, 0, samples, value)
			}
		}
	}
	return t
}

func commonFactor(samples []profile.Sample) (factor int64) {
	for _, s := range samples {
		for n := s.Count; n > 0; {
			factor, n = n, factor%n
		}
	}
	return factor
}

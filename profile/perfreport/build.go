package perfreport

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/tally"
)

// A builder turns tables into events and samples.
type builder struct {
	profile   profile.Profile
	tally     *tally.Tally
	names     tally.Names
	locations map[subject]int32
}

func newBuilder() *builder {
	return &builder{profile: profile.Profile{Format: "perf report"}, tally: tally.New(false), locations: map[subject]int32{}}
}

func (b *builder) finish() (*profile.Profile, error) {
	if len(b.profile.Events) == 0 {
		return nil, errors.New("line 1: the listing has no row that starts with a percentage")
	}
	b.tally.Fill(&b.profile)
	b.profile.Mappings = b.names.Mappings
	return &b.profile, tally.CheckTotals(&b.profile)
}

// A layout says where in a row one event's values are. An absent one is at -1.
type layout struct{ share, sortedBy, samples, period int }

func (b *builder) add(t *table) error {
	if slices.ContainsFunc(t.rows, func(r row) bool { return r.marked }) {
		// The others are the branches of call graphs.
		t.rows = slices.DeleteFunc(t.rows, func(r row) bool { return !r.marked })
	}
	if len(t.rows) == 0 {
		return nil
	}
	if t.shares == nil {
		t.guessColumns()
	}
	b.profile.CutNames = append(b.profile.CutNames, t.cutNames()...)
	members := max(len(t.rows[0].shares)/len(t.shares), 1)
	for _, r := range t.rows {
		if len(r.shares) != members*len(t.shares) || len(r.numbers) < members*len(t.numbers) {
			return fmt.Errorf("line %d: the row's numbers do not match the columns of its listing; put each listing in a file of its own",
				r.line)
		}
	}
	if slices.Contains(t.texts, "Source Symbol") {
		b.profile.Warn(warn.ListingOfBranches.New())
	}
	if members > 1 {
		t.samples, t.weight = 0, 0 // they are the whole group's
	}
	for member := range members {
		at := func(columns []string, name string) int {
			if i := slices.Index(columns, name); i >= 0 {
				return i*members + member
			}
			return -1
		}
		name := "overhead"
		if member < len(t.events) {
			name = t.events[member]
		} else if member > 0 {
			name = fmt.Sprint("overhead ", member+1)
		}
		l := layout{share: max(at(t.shares, "Overhead"), at(t.shares, "Self")), sortedBy: member,
			samples: at(t.numbers, "Samples"), period: at(t.numbers, "Period")}
		if l.share < 0 {
			return fmt.Errorf("line %d: the listing has no Self column, nor Overhead; run perf report --no-children without --latency",
				t.rows[0].line)
		}
		if err := b.addEvent(t, name, l); err != nil {
			return err
		}
	}
	return nil
}

// guessColumns stands in for a header that was not pasted.
func (t *table) guessColumns() {
	t.shares = []string{"Overhead"}
	if !slices.ContainsFunc(t.rows, func(r row) bool { return len(r.shares) != 2 || r.shares[1] > r.shares[0] }) && len(t.events) < 2 {
		t.shares = []string{"Children", "Self"}
	}
	fewest := slices.MinFunc(t.rows, func(a, b row) int { return cmp.Compare(len(a.numbers), len(b.numbers)) })
	if len(fewest.numbers) >= len(t.rows[0].shares)/len(t.shares) {
		t.numbers = []string{"Samples"}
	}
}

func (b *builder) addEvent(t *table, name string, l layout) error {
	event := profile.Event{Name: name, Unit: tally.ClockUnit(name), Weighted: l.samples < 0}
	total := t.weight
	if total == 0 {
		total, event.Unit, l.period = whole, "parts per million", -1
	}
	weigh := func(share int64) int64 { return int64(math.Round(float64(share) / whole * float64(total))) }
	var shares, slack, samples, weight int64
	for _, r := range t.rows {
		shares, slack = shares+r.shares[l.share], slack+r.slack
		if shares > whole+slack {
			return fmt.Errorf("line %d: the rows so far add up to %.2f%%; "+
				"put each listing in a file of its own, and make it with perf report --no-children", r.line, 100*float64(shares)/whole)
		}
		count, value := int64(0), weigh(r.shares[l.share])
		if l.samples >= 0 {
			count = r.numbers[l.samples]
		}
		if l.period >= 0 {
			value = r.numbers[l.period]
		}
		samples, weight = samples+count, weight+value
		if count > 0 || value > 0 {
			b.tally.Add(b.key(t.subject(r)), 0, count, value)
		}
	}
	cut := whole-shares > slack || l.samples >= 0 && samples < t.samples || l.period >= 0
	if missing := total - weight; cut && missing > 0 {
		event.Omitted = &profile.Omitted{Value: missing, Ceiling: min(max(weigh(t.ceiling(l)), 1), missing)}
	}
	b.profile.Events = append(b.profile.Events, event)
	return nil
}

// ceiling is the largest share that a row after the last could have. Only a
// sorted column bounds it.
func (t *table) ceiling(l layout) int64 {
	for _, column := range []int{l.sortedBy, l.share} {
		if column == l.sortedBy && t.shares[0] == "Latency" { // which says nothing of the overhead
			continue
		}
		// A group's rows are in the order of its first event alone.
		if slices.IsSortedFunc(t.rows, func(a, b row) int { return cmp.Compare(b.shares[column], a.shares[column]) }) && l.sortedBy == 0 {
			last := t.rows[len(t.rows)-1]
			return max(last.shares[column], last.slack)
		}
	}
	return whole
}

func (b *builder) key(s subject) tally.Key {
	key := tally.Key{Event: int32(len(b.profile.Events))}
	if s.comm != "" {
		key.Task = b.tally.Task(profile.Task{PID: s.pid, Comm: s.comm})
	}
	s.pid, s.comm = 0, ""
	number, known := b.locations[s]
	if !known {
		location := b.names.Location(b.names.File(s.dso), s.symbol)
		if frame := tally.SourceFrame(s.symbol, s.position); frame.Line > 0 {
			location.Frames = []profile.Frame{frame}
		}
		number = b.tally.Described(location)
		b.locations[s] = number
	}
	key.Stack = b.tally.Stack([]int32{number})
	return key
}

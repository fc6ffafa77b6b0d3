// Package timespan selects samples by time, in the notation of perf's --time.
package timespan

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/stream/spool"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/tally"
)

// Spans are closed ranges of timestamps, in nanoseconds. Nil holds every time.
type Spans []span

type span struct{ first, last uint64 }

// ErrNoTimestamps refuses a selection from samples that have no times.
var ErrNoTimestamps = errors.New("its samples have no timestamps, so --time cannot select among them")

// Contains reports whether any span holds a time.
func (s Spans) Contains(time uint64) bool {
	for _, span := range s {
		if span.first <= time && time <= span.last {
			return true
		}
	}
	return s == nil
}

// A Pass reads a whole input and keeps the samples within spans. It also
// returns the tally that it counted them in.
type Pass func(r io.Reader, options profile.ReadOptions, spans Spans) (*profile.Profile, *tally.Tally, error)

// Read runs a pass with the spans of options.Time. Percentages depend on the
// times of the first and the last sample, so for them it runs another before.
func Read(r io.Reader, options profile.ReadOptions, pass Pass) (*profile.Profile, error) {
	spans, err := parse(options.Time, 0, 0)
	if err != nil {
		return nil, err
	}
	if strings.Contains(options.Time, "%") {
		file, err := spool.Open(r)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		_, all, err := pass(file.Reader(), profile.ReadOptions{LeafOnly: true}, nil)
		if err != nil {
			return nil, err
		}
		first, last := all.Span()
		spans, _ = parse(options.Time, first, last)
		r = file.Reader()
	}
	p, _, err := pass(r, options, spans)
	return p, err
}

func parse(selection string, first, last uint64) (Spans, error) {
	relative := strings.Contains(selection, "%")
	var spans Spans
	for part := range strings.FieldsFuncSeq(selection, func(r rune) bool { return r == ' ' || relative && r == ',' }) {
		s, ok := parseSeconds(part)
		if relative {
			s, ok = parsePercent(part, first, last)
		}
		if !ok {
			return nil, fmt.Errorf("--time %q is no span of time; write START,STOP in seconds, 10%%-30%%, or 10%%/2 for the second tenth",
				part)
		}
		spans = append(spans, s)
	}
	return spans, nil
}

func parseSeconds(text string) (span, bool) {
	start, stop, _ := strings.Cut(text, ",")
	s, startOK, stopOK := span{0, math.MaxUint64}, true, true
	if start != "" {
		s.first, startOK = Nanoseconds(start)
	}
	if stop != "" {
		s.last, stopOK = Nanoseconds(stop)
	}
	return s, startOK && stopOK && s.first <= s.last
}

// Nanoseconds parses a decimal number of seconds exactly.
func Nanoseconds(seconds string) (uint64, bool) {
	whole, fraction, _ := strings.Cut(seconds, ".")
	if len(fraction) > 9 || whole == "" {
		return 0, false
	}
	n, err := strconv.ParseUint(whole+fraction+"000000000"[len(fraction):], 10, 64)
	return n, err == nil
}

func parsePercent(text string, first, last uint64) (span, bool) {
	percent := func(text string) float64 {
		number, marked := strings.CutSuffix(text, "%")
		value, err := strconv.ParseFloat(number, 64)
		if err != nil || !marked {
			return math.NaN()
		}
		return value
	}
	from, to := 0.0, percent(text)
	if start, stop, ok := strings.Cut(text, "-"); ok {
		from, to = percent(start), percent(stop)
	} else if width, nth, ok := strings.Cut(text, "/"); ok {
		n, _ := strconv.Atoi(nth)
		from, to = percent(width)*float64(n-1), percent(width)*float64(n)
	}
	if valid := 0 <= from && from < to && to <= 100+1e-9; !valid {
		return span{}, false
	}
	at := func(percent float64) uint64 { return first + uint64(math.Round(float64(last-first)*percent/100)) }
	if to >= 100-1e-9 {
		return span{at(from), last}, true
	}
	// Adjacent slices share no sample.
	return span{at(from), max(at(to), 1) - 1}, true
}

package crosscheck

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
)

func readListing(path string, stdin io.Reader) (listing *profile.Profile, err error) {
	switch {
	case path != stdinPath:
		listing, err = load.File(path, profile.ReadOptions{})
	case stdin == nil:
		err = errors.New("there is no standard input to read the listing from")
	default:
		listing, err = load.Read(stdin, "standard input", profile.ReadOptions{})
	}
	if err != nil {
		return nil, err
	}
	if !listing.Has(profile.ReportRows) {
		return nil, fmt.Errorf("%s: its format is %s; --report takes the text that perf report --stdio prints", path, listing.Format)
	}
	return listing, nil
}

// A row is what a listing gives to one function or source line, in all files.
type row struct {
	// label is empty for the samples that have no name.
	label   string
	isLine  bool
	samples int64
	share   float64
	// parts counts the listing's lines, each of which was rounded.
	parts int
	// surplus is the share that our answers do not account for.
	surplus float64
}

// slack is how far rounding to two decimals of a percentage may have moved the share.
func (r *row) slack() float64 { return 0.0000501*float64(r.parts) + 0.000002 }

// listedRows returns the rows of a listing's first event. Rounded shares do not
// add up to the whole, so the recording's own total is used if it is near theirs.
func listedRows(listing *profile.Profile, recorded float64) (rows []*row) {
	const event = 0
	var total float64
	if omitted := listing.Events[event].Omitted; omitted != nil {
		total = float64(omitted.Value)
	}
	byLabel := map[string]*row{}
	for _, sample := range listing.Samples {
		if sample.Event != event || len(sample.Stack) == 0 {
			continue
		}
		label, isLine := labelOf(&listing.Locations[sample.Stack[0]])
		r := byLabel[label]
		if r == nil {
			r = &row{label: label, isLine: isLine}
			byLabel[label], rows = r, append(rows, r)
		}
		r.samples, r.share, r.parts = r.samples+sample.Count, r.share+float64(sample.Value), r.parts+1
		total += float64(sample.Value)
	}
	if listing.Events[event].Unit == "parts per million" {
		total = 1e6
	} else if all := (row{parts: len(listing.Samples)}); math.Abs(total-recorded) <= 2*all.slack()*recorded {
		total = recorded
	}
	for _, r := range rows {
		r.share /= max(total, 1)
	}
	return rows
}

// labelOf prefers the function to the line, where a listing has both.
func labelOf(l *profile.Location) (label string, isLine bool) {
	if l.Symbol == nil {
		lines := innermostLine(l.Frames)
		return strings.Join(lines, ""), len(lines) > 0
	}
	name := l.Symbol.Name
	// Without a header, the listing's reader cannot tell a line from a name.
	if colon := strings.LastIndexByte(name, ':'); colon > 0 && !strings.Contains(name, " ") {
		if line, err := strconv.Atoi(name[colon+1:]); err == nil && line > 0 {
			return position(name[:colon], line), true
		} else if err == nil {
			return "", true
		}
	}
	// perf adds an offset to the name of data, and to a name that stands in for a line.
	if plus := strings.LastIndex(name, "+0x"); plus > 0 && strings.Trim(name[plus+3:], "0123456789abcdef") == "" {
		name = name[:plus]
	}
	if isPlaceholder(name) {
		return "", false
	}
	return name, false
}

func (q *checker) hearSavedListing(listing *profile.Profile) {
	q.result.Diagnostics.Add(warn.Of(listing.Warnings, listing.Diagnostics)...)
	t, subject := q.compareListing(perfName, listing, func(*row) bool { return true })
	q.heard = t.compared > 0
	if q.heard {
		q.checked(perfName, subject+" in the saved listing", "rows", t, "a listing has no addresses, so shares were compared")
	} else {
		q.skipped(perfName, "the saved listing", "the listing names no function or source line")
	}
}

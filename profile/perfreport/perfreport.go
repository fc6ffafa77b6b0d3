// Package perfreport reads the listings that perf report --stdio prints, down
// to a few lines pasted without their header. Start with [Read].
package perfreport

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/stream/textin"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/meter"
	"github.com/proflens/proflens/profile/internal/timespan"
)

// Detect reports whether a file that starts with head is a listing.
func Detect(head []byte) bool {
	var rows, others int
	for lines := textin.NewScanner(bytes.NewReader(head)); lines.Scan(); {
		line := unquote(lines.Text())
		if r, ok := parseRow(line); ok && r.marked || parseColumns(line) != nil {
			return true
		} else if ok {
			rows++
		} else if line != "" && !strings.ContainsAny(line[:1], "#|-`") {
			others++
		}
	}
	return rows > others
}

// Read reads a listing. Each row becomes a sample of its own share, without
// callers. Where the rows do not add up to the whole, the event's Omitted says
// what is missing.
func Read(r io.Reader, options profile.ReadOptions) (*profile.Profile, error) {
	if options.Time != "" {
		return nil, timespan.ErrNoTimestamps
	}
	b := newBuilder()
	current := new(table)
	lines := textin.NewScanner(meter.New(r, options.Progress))
	for lines.Scan() {
		line := unquote(lines.Text())
		if row, ok := current.parseRow(line); ok {
			row.line = lines.Number()
			current.rows = append(current.rows, row)
			continue
		}
		comment, columns := strings.TrimSpace(strings.TrimPrefix(line, "#")), parseColumns(line)
		if strings.HasPrefix(comment, "Samples:") || strings.HasPrefix(comment, "Events:") || columns != nil && len(current.rows) > 0 {
			if err := b.add(current); err != nil {
				return nil, err
			}
			current = new(table)
		}
		switch lost, ok := numberAfter(comment, "Total Lost Samples:"); {
		case ok:
			b.profile.Lost = &lost
		case columns != nil && strings.Contains(line, " / "):
			return nil, lines.Errorf("a listing made with --hierarchy counts each sample several times; run perf report without it")
		case columns != nil:
			current.header = *columns
		case strings.ContainsRune(line, 0):
			return nil, lines.Errorf("binary data interrupts the listing; the file is corrupt")
		case strings.HasPrefix(comment, ".."):
			current.measure(comment)
		default:
			current.describe(comment)
		}
	}
	if err := errors.Join(lines.Err(), b.add(current)); err != nil {
		return nil, err
	}
	return b.finish()
}

// unquote removes what mail, a web page or perf's own screen put before a line.
func unquote(line string) string {
	line = strings.TrimLeft(strings.ReplaceAll(line, "\u00a0", " "), "> \t")
	if strings.HasPrefix(line, "+ ") || strings.HasPrefix(line, "- ") {
		line = line[1:]
	}
	return strings.TrimSpace(strings.TrimRight(line, "▒◆│"))
}

func numberAfter(text, label string) (int64, bool) {
	_, rest, _ := strings.Cut(text, label)
	word, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	n, err := strconv.ParseUint(word, 10, 62)
	return int64(n), err == nil
}

// A table is the rows under one header, which may be missing.
type table struct {
	// events has several names for a group.
	events []string
	// samples and weight are the totals, or 0 unless they are stated exactly.
	samples, weight int64
	header
	rows []row
}

// describe takes what a line of the header says about the events.
func (t *table) describe(comment string) {
	if weight, ok := numberAfter(comment, "Event count (approx.):"); ok {
		t.weight = weight
	}
	if old, ok := strings.CutPrefix(comment, "Events:"); ok {
		if fields := strings.Fields(old); len(fields) == 2 {
			t.events = fields[1:]
		}
	}
	_, name, named := strings.Cut(comment, "'")
	if !named || !strings.HasPrefix(comment, "Samples:") {
		return
	}
	t.samples, _ = numberAfter(comment, "Samples:")
	name, _, _ = strings.Cut(name, "'")
	if _, members, ok := strings.Cut(name, "{ "); ok {
		name = strings.TrimSuffix(members, " }")
	}
	t.events = strings.Split(name, ", ")
}

// Package perfdata reads the recordings of perf, simpleperf and proflens, in
// file or pipe mode and in either byte order. Start with [Read].
package perfdata

import (
	"io"

	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/meter"
	"github.com/proflens/proflens/profile/internal/tally"
	"github.com/proflens/proflens/profile/internal/timespan"
)

// Detect reports whether a file that starts with head is a recording.
func Detect(head []byte) bool { return perffile.Detect(head) }

// Read reads a recording in one pass, in memory that follows the number of
// distinct stacks. A recording that was cut short yields its whole records,
// with a warning.
func Read(r io.Reader, options profile.ReadOptions) (*profile.Profile, error) {
	return timespan.Read(meter.New(r, options.Progress), options, pass)
}

func pass(input io.Reader, options profile.ReadOptions, spans timespan.Spans) (*profile.Profile, *tally.Tally, error) {
	r := newReader(options, spans)
	if err := r.scan(input); err != nil {
		return nil, nil, err
	}
	p, err := r.profile()
	return p, r.tally, err
}

// Package perfdata reads the recordings of perf, simpleperf and proflens, in
// file or pipe mode and in either byte order. Start with [Read].
package perfdata

import (
	"io"

	"github.com/proflens/proflens/internal/perffile"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/meter"
	"github.com/proflens/proflens/profile/internal/timespan"
)

// Detect reports whether a file that starts with head is a recording.
func Detect(head []byte) bool { return perffile.Detect(head) }

// Read reads a recording in one pass, in memory that follows the number of
// distinct stacks. A recording that was cut short yields its whole records,
// with a warning.
func Read(r io.Reader, options profile.ReadOptions) (*profile.Profile, error) {
	measure := func(r io.Reader) (first, last uint64, err error) {
		rd := newReader(profile.ReadOptions{LeafOnly: true}, nil)
		err = rd.scan(r)
		first, last = rd.tally.Span()
		return first, last, err
	}
	return timespan.Read(options.Time, meter.New(r, options.Progress), measure, func(r io.Reader, spans timespan.Spans) (*profile.Profile, error) {
		rd := newReader(options, spans)
		if err := rd.scan(r); err != nil {
			return nil, err
		}
		return rd.profile()
	})
}

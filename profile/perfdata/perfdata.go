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
	return read(r, nil, options)
}

// ReadThreads reads what perf record --threads writes: the file "data", and each "data.N".
func ReadThreads(data io.Reader, parts []*io.SectionReader, options profile.ReadOptions) (*profile.Profile, error) {
	return read(data, parts, options)
}

func read(data io.Reader, parts []*io.SectionReader, options profile.ReadOptions) (*profile.Profile, error) {
	pass := func(input io.Reader, options profile.ReadOptions, spans timespan.Spans) (*profile.Profile, *tally.Tally, error) {
		var fresh []io.Reader
		for _, part := range parts {
			fresh = append(fresh, io.NewSectionReader(part, 0, part.Size()))
		}
		r := newReader(options, spans)
		if err := r.scan(input, fresh); err != nil {
			return nil, nil, err
		}
		p, err := r.profile()
		return p, r.tally, err
	}
	return timespan.Read(meter.New(data, options.Progress), options, pass)
}

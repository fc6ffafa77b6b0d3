// Package pproffile parses pprof files into the pprof library's own model,
// within limits, for the packages that read and merge them.
package pproffile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sort"

	pprof "github.com/google/pprof/profile"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/stream/inflate"
	"github.com/proflens/proflens/internal/stream/textin"
)

const gzipMagic = "\x1f\x8b"

// Parse reads a profile, which may be compressed with gzip.
func Parse(r io.Reader) (*pprof.Profile, error) {
	data, err := read(r)
	if err != nil {
		return nil, err
	}
	p, err := parseAny(data)
	if err != nil {
		return nil, err
	}
	if len(p.SampleType) == 0 {
		return nil, errors.New("the pprof profile has no sample types")
	}
	return p, nil
}

func parseAny(data []byte) (*pprof.Profile, error) {
	if start := legacyTextStart(data); start > 0 {
		return parseText(data, start)
	}
	p, err := parse(data)
	if err == nil {
		return p, nil
	}
	if offset, _ := scanProto(data); offset < len(data) && !isLegacyCPU(data) {
		err = fmt.Errorf("offset %d: the data ends too soon or is no pprof record", offset)
	}
	return nil, fmt.Errorf("%w; the file is cut short or corrupt", err)
}

// parse guards against the library's legacy parsers, which index without checking.
func parse(data []byte) (p *pprof.Profile, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("parsing profile: %v", cause)
		}
	}()
	return pprof.ParseData(data)
}

// read decompresses here, because the library would do so without a limit.
func read(r io.Reader) ([]byte, error) {
	data, err := feedback.ReadAll(r)
	if err != nil || !bytes.HasPrefix(data, []byte(gzipMagic)) {
		return data, err
	}
	stream, err := inflate.NewReader(inflate.Gzip, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	data, err = feedback.ReadAll(stream)
	if bytes.HasPrefix(data, []byte(gzipMagic)) {
		return nil, errors.New("the profile is compressed more than once; run gunzip on it first")
	}
	return data, err
}

// parseText parses a legacy text profile whose header is on the line start.
func parseText(data []byte, start int) (*pprof.Profile, error) {
	var clean []byte
	var ends []int
	lines := textin.NewScanner(bytes.NewReader(data))
	for lines.Scan() {
		if lines.Number() >= start {
			clean = append(append(clean, lines.Bytes()...), '\n')
			ends = append(ends, len(clean))
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	p, err := parse(clean)
	if err == nil {
		return p, nil
	}
	// The library names no line, so find the shortest start that it refuses.
	bad := sort.Search(len(ends)-1, func(i int) bool {
		_, err := parse(clean[:ends[i]])
		return err != nil
	})
	return nil, fmt.Errorf("line %d: this does not belong in a pprof text profile (%w)", start+bad, err)
}

// DefaultType returns the index of the sample type that pprof shows first.
func DefaultType(p *pprof.Profile) int {
	for i, kind := range p.SampleType {
		if kind.Type == p.DefaultSampleType {
			return i
		}
	}
	return len(p.SampleType) - 1
}

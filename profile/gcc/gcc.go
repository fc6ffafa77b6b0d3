// Package gcc reads and writes GCC's AutoFDO profiles, which it takes with
// -fauto-profile. Start with [Read] and [Write].
//
// The file has no totals, so a function's Total is the sum of its line counts.
package gcc

import (
	"bytes"
	"io"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/timespan"
)

// Format is the value of Profile.Format.
const Format = "gcc-afdo"

// DefaultVersion is the version that GCC 12 reads.
const DefaultVersion = 2

const (
	magic = 0x67636461 // "gcda"

	summaryTag    = 0xa8000000
	namesTag      = 0xaa000000
	functionsTag  = 0xac000000
	modulesTag    = 0xae000000
	workingSetTag = 0xaf000000

	indirectCallHistogram = 7
	noFile                = 0xffffffff

	// filesVersion added the summary, source files and timestamps.
	filesVersion = 3
)

// Detect reports whether head is the start of an AutoFDO profile. GCC's
// coverage files have the same magic number, but other tags.
func Detect(head []byte) bool {
	if len(head) < 16 || !bytes.HasPrefix(head, []byte("adcg")) && !bytes.HasPrefix(head, []byte("gcda")) {
		return false
	}
	tag := orderOf(head).Uint32(head[12:])
	return tag == namesTag || tag == summaryTag
}

// Read reads a profile, with a weighted sample for each line. A frame's Line is
// the offset from the start of its function.
func Read(r io.Reader, options profile.ReadOptions) (*profile.Profile, error) {
	if options.Time != "" {
		return nil, timespan.ErrNoTimestamps
	}
	f, _, err := ReadFeedback(r)
	if err != nil {
		return nil, err
	}
	return feedback.Flatten(f, Format)
}

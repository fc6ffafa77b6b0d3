// Package llvm reads and writes LLVM's sample profiles, which clang takes
// with -fprofile-sample-use.
//
// [Read] takes the text, binary, compact binary and extensible binary forms.
// [WriteText] and [WriteBinary] write the first and the last.
package llvm

import (
	"bufio"
	"io"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/timespan"
)

// The values of Profile.Format.
const (
	FormatText          = "llvm-text"
	FormatBinary        = "llvm-binary"
	FormatCompactBinary = "llvm-compactbinary"
	FormatExtBinary     = "llvm-extbinary"
)

// Detect reports whether head is the start of a sample profile.
func Detect(head []byte) bool { return binaryFormat(head) != "" || isText(head) }

// Read reads a profile, with a weighted sample for each line. The samples of a
// function add up to its total, and a frame's Line is the offset from the start
// of its function.
func Read(r io.Reader, options profile.ReadOptions) (*profile.Profile, error) {
	if options.Time != "" {
		return nil, timespan.ErrNoTimestamps
	}
	f, format, diagnostics, err := ReadWithDiagnostics(r)
	if err != nil {
		return nil, err
	}
	p, err := feedback.Flatten(f, format)
	if err != nil {
		return nil, err
	}
	for _, d := range diagnostics {
		p.Warn(d)
	}
	return p, nil
}

// ReadFeedback is Read without the samples. It also returns the format.
func ReadFeedback(r io.Reader) (f *profile.Feedback, format string, err error) {
	f, format, _, err = ReadWithDiagnostics(r)
	return f, format, err
}

// ReadWithDiagnostics is ReadFeedback, and says what it left out of the profile of a newer LLVM.
func ReadWithDiagnostics(r io.Reader) (f *profile.Feedback, format string, diagnostics diagnostic.List, err error) {
	buffered := bufio.NewReader(r)
	head, _ := buffered.Peek(magicSize) // an error comes up again at the next read
	var leftOut []string
	format = binaryFormat(head)
	if format != "" {
		f, leftOut, err = readBinary(buffered, format)
	} else {
		format = FormatText
		f, err = readText(buffered)
	}
	if err != nil {
		return nil, "", nil, err
	}
	if len(leftOut) > 0 {
		diagnostics.Add(warn.NewerProfile.New(words.List(leftOut, len(leftOut))))
	}
	feedback.Normalize(f)
	return f, format, diagnostics, nil
}

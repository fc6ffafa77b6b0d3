// Package llvm reads and writes LLVM's sample profiles, which clang takes
// with -fprofile-sample-use.
//
// [Read] takes the text, binary, compact binary and extensible binary forms.
// [WriteText] and [WriteBinary] write the first and the last.
package llvm

import (
	"bufio"
	"io"

	"github.com/proflens/proflens/internal/feedback"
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
	f, format, err := ReadFeedback(r)
	if err != nil {
		return nil, err
	}
	return feedback.Flatten(f, format)
}

// ReadFeedback is Read without the samples. It also returns the format.
func ReadFeedback(r io.Reader) (f *profile.Feedback, format string, err error) {
	buffered := bufio.NewReader(r)
	head, _ := buffered.Peek(magicSize) // an error comes up again at the next read
	format = binaryFormat(head)
	if format != "" {
		f, err = readBinary(buffered, format)
	} else {
		format = FormatText
		f, err = readText(buffered)
	}
	if err != nil {
		return nil, "", err
	}
	feedback.Normalize(f)
	return f, format, nil
}

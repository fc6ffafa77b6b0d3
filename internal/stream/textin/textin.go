// Package textin reads text as people save it, so that parsers see only clean
// UTF-8 lines: no byte-order mark, UTF-16, carriage return or colour escape.
package textin

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLine is the longest line that a Scanner accepts, in bytes.
const MaxLine = 16 << 20

// Decode returns r as UTF-8 without a byte-order mark. It recognises UTF-16
// by its mark, or by the zero bytes of its first characters.
func Decode(r io.Reader) io.Reader {
	buffered := bufio.NewReaderSize(r, 1<<16)
	head, _ := buffered.Peek(2) // an error comes up again at the first Read
	// Waiting for more would stall a pipe whose first line is short.
	if slices.ContainsFunc(head, func(b byte) bool { return b == 0 || b >= 0xef }) {
		head, _ = buffered.Peek(8)
	}
	switch {
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		_, _ = buffered.Discard(3)
	case bytes.HasPrefix(head, []byte("\xff\xfe")), zeroAtEveryOther(head, 1):
		return transform.NewReader(buffered, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder())
	case bytes.HasPrefix(head, []byte("\xfe\xff")), zeroAtEveryOther(head, 0):
		return transform.NewReader(buffered, unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder())
	}
	return buffered
}

func zeroAtEveryOther(head []byte, first int) bool {
	for i, b := range head {
		if (b == 0) != (i%2 == first) {
			return false
		}
	}
	return len(head) >= 4
}

// A Scanner yields the clean lines of a text.
type Scanner struct {
	lines  *bufio.Scanner
	line   []byte
	number int
}

// NewScanner reads lines that end in LF, CRLF or CR.
func NewScanner(r io.Reader) *Scanner {
	lines := bufio.NewScanner(Decode(r))
	lines.Buffer(make([]byte, 1<<16), MaxLine)
	lines.Split(splitLine)
	return &Scanner{lines: lines}
}

// Scan moves to the next line, and reports whether there is one.
func (s *Scanner) Scan() bool {
	if !s.lines.Scan() {
		return false
	}
	s.number++
	s.line = stripColour(s.lines.Bytes())
	return true
}

// Bytes is the current line. It is valid until the next Scan.
func (s *Scanner) Bytes() []byte { return s.line }

// Text is a copy of the current line.
func (s *Scanner) Text() string { return string(s.line) }

// Number is the current line's number, counted from 1.
func (s *Scanner) Number() int { return s.number }

// Errorf returns an error that names the current line.
func (s *Scanner) Errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", s.number, fmt.Errorf(format, args...))
}

// Err is the error that ended the scan, or nil at the end of the text.
func (s *Scanner) Err() error {
	err := s.lines.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than the limit of %d MiB", s.number+1, MaxLine>>20)
	}
	return err
}

func splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexByte(data, '\n')
	line = data
	if end >= 0 {
		line = data[:end]
	}
	// Text that was converted twice ends its lines in CR CR LF.
	line = bytes.TrimRight(line, "\r")
	if cr := bytes.IndexByte(line, '\r'); cr >= 0 {
		return cr + 1, line[:cr], nil
	}
	switch {
	case end >= 0:
		return end + 1, line, nil
	case atEOF && len(data) > 0:
		return len(data), line, nil
	}
	return 0, nil, nil
}

// stripColour removes, in place, the escapes that set a colour or clear the
// rest of the line. Any other escape is part of a name, and is kept.
func stripColour(line []byte) []byte {
	if bytes.IndexByte(line, '\x1b') < 0 {
		return line
	}
	kept := line[:0]
	for len(line) > 0 {
		if rest, ok := bytes.CutPrefix(line, []byte("\x1b[")); ok {
			rest = bytes.TrimLeft(rest, "0123456789;:")
			if len(rest) > 0 && (rest[0] == 'm' || rest[0] == 'K') {
				line = rest[1:]
				continue
			}
		}
		kept = append(kept, line[0])
		line = line[1:]
	}
	return kept
}

// Package textin reads text as people save it, so that parsers see only clean
// lines: no byte-order mark, UTF-16, carriage return or colour escape.
package textin

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/proflens/proflens/internal/stream/pattern"
)

// MaxLine is the longest line that a Scanner accepts, in bytes.
const MaxLine = 16 << 20

// Decode returns r without its byte-order mark, and as UTF-8 if that says UTF-16.
// Without a mark the bytes stay as they are, so names that differ still do.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(r, 1<<16), unicode.BOMOverride(transform.Nop))
}

// A Scanner yields the clean lines of a text.
type Scanner struct {
	lines  *bufio.Scanner
	line   []byte
	number int
	// searched is how much of the next line is known to hold no end of line.
	searched int
}

// NewScanner reads lines that end in LF, CRLF or CR.
func NewScanner(r io.Reader) *Scanner {
	s := &Scanner{lines: bufio.NewScanner(Decode(r))}
	s.lines.Buffer(make([]byte, 1<<16), MaxLine)
	s.lines.Split(s.split)
	return s
}

// Scan moves to the next line, and reports whether there is one.
func (s *Scanner) Scan() bool {
	if !s.lines.Scan() {
		return false
	}
	s.number++
	s.line, s.searched = s.lines.Bytes(), 0
	if bytes.IndexByte(s.line, '\x1b') >= 0 {
		s.line = colour().ReplaceAll(s.line, nil)
	}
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

func (s *Scanner) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	rest, _, ended := bytes.Cut(data[s.searched:], []byte("\n"))
	end := s.searched + len(rest)
	// Text that was converted twice ends its lines in CR CR LF.
	line = bytes.TrimRight(data[:end], "\r")
	if cr := bytes.IndexByte(line[s.searched:], '\r'); cr >= 0 {
		return s.searched + cr + 1, line[:s.searched+cr], nil
	}
	if ended || atEOF && len(data) > 0 {
		return min(end+1, len(data)), line, nil
	}
	s.searched = len(line)
	return 0, nil, nil
}

// colour matches the escapes that set a colour or clear the rest of the line.
// Any other escape is part of a name, and is kept.
var colour = pattern.Lazy(`\x1b\[[0-9;:]*[mK]`)

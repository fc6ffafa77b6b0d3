package ranges

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/feedback/counting"
	"github.com/proflens/proflens/internal/stream/pattern"
	"github.com/proflens/proflens/internal/stream/textin"
)

var start = pattern.Lazy(`^\s*\d+\s*[\r\n]\s*[[:xdigit:]]+-[[:xdigit:]]+:\d`)

// Detect reports whether head is the start of a ranges file.
func Detect(head []byte) bool {
	text, _ := io.ReadAll(textin.Decode(bytes.NewReader(head[:min(len(head), 256)])))
	return start().Match(text)
}

// Read reads a file.
func Read(r io.Reader) (*File, error) {
	p := parser{lines: textin.NewScanner(r)}
	f := &File{}
	var notes []byte
	for p.next() {
		p.list("-", func(r counting.Span) {
			if isNote(r) {
				notes = appendNote(notes, r)
			} else {
				f.Ranges = append(f.Ranges, r)
			}
		})
		if p.need() {
			p.list("->", func(edge counting.Span) { f.Edges = append(f.Edges, edge) })
		}
	}
	err := cmp.Or(p.lines.Err(), p.err)
	if err == nil && notes != nil {
		f.Notes, err = decode(notes, f.Text())
	}
	if err != nil {
		return nil, err
	}
	if len(f.Ranges) == 0 {
		return nil, errors.New("it holds no ranges")
	}
	return f, nil
}

// A parser stops at its first error.
type parser struct {
	lines *textin.Scanner
	line  string
	err   error
}

func (p *parser) next() bool {
	for p.err == nil && p.lines.Scan() {
		p.line = strings.TrimSpace(p.lines.Text())
		if p.line != "" {
			return true
		}
	}
	return false
}

func (p *parser) need() bool {
	if !p.next() && p.err == nil {
		p.err = p.lines.Errorf("the file is cut short; check that the copy finished")
	}
	return p.err == nil
}

// list reads as many spans as the current line says.
func (p *parser) list(separator string, add func(counting.Span)) {
	left, err := strconv.ParseUint(p.line, 10, 64)
	if err != nil {
		p.err = p.lines.Errorf("%.40q is not the number of the lines that follow", p.line)
		return
	}
	for ; left > 0 && p.need(); left-- {
		ends, times, _ := strings.Cut(p.line, ":")
		first, last, _ := strings.Cut(ends, separator)
		from, badFrom := strconv.ParseUint(first, 16, 64)
		to, badTo := strconv.ParseUint(last, 16, 64)
		count, badCount := strconv.ParseUint(times, 10, 63)
		if cmp.Or(badFrom, badTo, badCount) != nil {
			p.err = p.lines.Errorf("%.40q is not FROM%sTO:COUNT", p.line, separator)
			return
		}
		s := counting.Span{From: from, To: to}
		s.Count = int64(count)
		add(s)
	}
}

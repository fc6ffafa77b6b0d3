package render

import (
	"strings"
	"unicode/utf8"

	"github.com/jedib0t/go-pretty/v6/text"
)

// widestProse is as wide as a sentence reads well on a terminal.
const widestProse = 120

// wrap breaks prose into lines that fit after an indent. It never breaks a word, which may be a path or
// a name to copy. In a pipe it breaks between sentences or clauses, so that scripts can search for one.
func (s screen) wrap(prose string, indent int) []string {
	switch {
	case s.terminal:
		return fill(prose, min(s.width, widestProse)-indent, " ")
	case s.whole:
		return []string{prose}
	}
	return fill(prose, s.width-indent, ". ", "; ", ": ", ", ", " ")
}

// fill makes lines of a width. Each ends with the first of the breaks that it has, but is not left mostly empty for that.
func fill(prose string, width int, breaks ...string) (lines []string) {
	for {
		fitting, end := len(head(prose, max(width, 1))), -1
		if fitting == len(prose) {
			return append(lines, prose)
		}
		for _, mark := range breaks {
			if at := strings.LastIndex(prose[:fitting+1], mark); at > 0 && (at > fitting/3 || mark == " ") {
				end = at + len(mark) - 1
				break
			}
		}
		if end < 0 {
			end = fitting + strings.IndexByte(prose[fitting:]+" ", ' ')
		}
		lines, prose = append(lines, prose[:end]), strings.TrimLeft(prose[end:], " ")
		if prose == "" {
			return lines
		}
	}
}

// head is as much of the start of a text as fits a width.
func head(printable string, width int) string {
	for i, r := range printable {
		if width -= runeWidth(r); width < 0 {
			return printable[:i]
		}
	}
	return printable
}

// tail is as much of the end of a text as fits a width.
func tail(printable string, width int) string {
	for end := len(printable); end > 0; {
		r, size := utf8.DecodeLastRuneInString(printable[:end])
		if width -= runeWidth(r); width < 0 {
			return printable[end:]
		}
		end -= size
	}
	return printable
}

// runeWidth skips the slow search for wide characters where there can be none.
func runeWidth(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	return text.RuneWidth(r)
}

func displayWidth(printable string) (width int) {
	for _, r := range printable {
		width += runeWidth(r)
	}
	return width
}

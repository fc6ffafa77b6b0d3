package render

import (
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// IsTerminal reports whether w is a terminal that understands escapes.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// pipeWidth is the width of text that goes to no terminal.
const pipeWidth = 160

// A screen is what text is written for.
type screen struct {
	width            int
	terminal, colour bool
	// whole fits no table to the width, and no prose either unless it is a terminal's.
	whole bool
}

func screenOf(w io.Writer, whole bool) screen {
	s := screen{width: pipeWidth, whole: whole}
	if file, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			s.width, s.terminal = width, true
		}
	}
	s.colour = IsTerminal(w) && os.Getenv("NO_COLOR") == ""
	return s
}

// Printable spells out the characters that a terminal would act on, and bytes
// that are not UTF-8, as Go escapes.
func Printable(text string) string {
	plain := 0
	for plain < len(text) && text[plain]-' ' <= '~'-' ' {
		plain++
	}
	if !strings.ContainsFunc(text[plain:], unprintable) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if unprintable(r) {
			quoted := strconv.Quote(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

func unprintable(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf && (r == utf8.RuneError || unicode.Is(unicode.Bidi_Control, r))
}

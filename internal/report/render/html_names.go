package render

import (
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/proflens/proflens/internal/binary/symname"
)

// Marked text has a function's number between these in place of its name.
// Printable leaves no control character in any other text.
const mentionStart, mentionEnd = "\x01", "\x02"

// mentions numbers the functions of a page. The page then holds each name once,
// shortens it the same way everywhere, and links it to the function's place.
type mentions struct {
	full      []string
	number    map[string]int32
	shortener func() *symname.Shortener
	// sorted finds the names within a sentence.
	sorted func() []string
}

func newMentions(doc Document) *mentions {
	m := &mentions{full: []string{}, number: map[string]int32{}}
	m.collect(doc.Blocks)
	m.shortener = sync.OnceValue(func() *symname.Shortener { return symname.NewShortener(m.full) })
	go m.shortener() // on another core, while the first table is laid out
	m.sorted = sync.OnceValue(func() []string { return slices.Sorted(slices.Values(m.full)) })
	return m
}

func (m *mentions) add(names []string) {
	for _, name := range names {
		if _, known := m.number[name]; !known && name != "" {
			m.number[name], m.full = int32(len(m.full)), append(m.full, name)
		}
	}
}

func (m *mentions) collect(blocks []Block) {
	for _, block := range blocks {
		switch block := block.(type) {
		case Names:
			m.add(block)
		case Claim:
			m.add(block.Functions)
		case Figure:
			m.add(block.Plot.functions())
		case *Table:
			if block.About != nil {
				m.add(block.About.Functions)
			}
			for _, detail := range block.Details {
				m.add(detail.Functions)
			}
		case Section:
			m.collect(block.Blocks)
		case Fold:
			m.collect(block.Blocks)
		case variant:
			m.collect(block.blocks)
		case Cards:
			for _, card := range block {
				m.collect(card.Blocks)
			}
		}
	}
}

// numbers has -1 for an empty name.
func (m *mentions) numbers(names []string) []int32 {
	return each(names, func(name string) int32 {
		if number, known := m.number[name]; known {
			return number
		}
		return -1
	})
}

func mention(number int32) string { return mentionStart + strconv.Itoa(int(number)) + mentionEnd }

// whole marks a cell only if it is a name, since it may be a line of source.
func (m *mentions) whole(cell Cell) string {
	if cell.Numeric {
		return Printable(cell.Text)
	} else if number, known := m.number[cell.FullText()]; known {
		return mention(number)
	}
	return Printable(cell.FullText())
}

func (m *mentions) label(l Label) string {
	before, after, found := strings.Cut(l.Text, l.Function)
	if !found || l.Function == "" {
		return Printable(l.Text)
	}
	return Printable(before) + mention(m.number[l.Function]) + m.mark(after)
}

// mark finds the names in a text. One that is a plain word is far more often
// just that word, and counts only if it is among those that are meant.
func (m *mentions) mark(text string, meant ...string) string {
	var out strings.Builder
	done := 0
	for at := 0; at < len(text); at++ {
		if at > 0 && !strings.ContainsRune(" (", rune(text[at-1])) {
			continue
		}
		name := m.nameAt(text[at:])
		if name == "" || isPlainWord(name) && (!slices.Contains(meant, name) || namesASide(text[at+len(name):])) {
			continue
		}
		out.WriteString(Printable(text[done:at]) + mention(m.number[name]))
		done = at + len(name)
		at = done - 1
	}
	if done == 0 {
		return Printable(text)
	}
	return out.String() + Printable(text[done:])
}

// nameAt returns the longest name with which a text starts, and after which a word ends.
func (m *mentions) nameAt(text string) string {
	sorted := m.sorted()
	for prefix := text; prefix != ""; {
		i, found := slices.BinarySearch(sorted, prefix)
		if found && endsWord(text[len(prefix):]) {
			return prefix
		} else if i == 0 {
			break
		}
		// Any shorter name that starts the text also starts its neighbour in the order.
		common, before := 0, sorted[i-1]
		for common < len(before) && before[common] == prefix[common] {
			common++
		}
		prefix = prefix[:common]
	}
	return ""
}

func endsWord(rest string) bool {
	rest = strings.TrimLeft(rest, ".,;:)")
	return rest == "" || rest[0] == ' '
}

func isPlainWord(name string) bool {
	return !strings.ContainsFunc(name[1:], func(r rune) bool { return !unicode.IsLower(r) }) ||
		!strings.ContainsFunc(name, unicode.IsLetter)
}

// namesASide tells "the field build" from a function named field.
func namesASide(rest string) bool {
	return strings.HasPrefix(rest, " build") || strings.HasPrefix(rest, " workload")
}

// markup spells out marked text. The script makes links of the names.
func (m *mentions) markup(marked string) string {
	parts := strings.Split(marked, mentionStart)
	out := html.EscapeString(parts[0])
	for _, part := range parts[1:] {
		digits, rest, _ := strings.Cut(part, mentionEnd)
		number, _ := strconv.Atoi(digits)
		name := m.full[number]
		out += fmt.Sprintf(`<span class="name" data-name="%d" title="%s">%s</span>%s`,
			number, htmlText(name), htmlText(m.shortener().Name(name)), html.EscapeString(rest))
	}
	return out
}

type namesData struct {
	Full []string `json:"full"`
	// Short is empty where it is the full name.
	Short []string `json:"short"`
}

func (m *mentions) data() namesData {
	return namesData{printableAll(m.full), each(m.full, func(name string) string {
		if short := m.shortener().Name(name); short != name {
			return Printable(short)
		}
		return ""
	})}
}

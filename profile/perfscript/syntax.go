package perfscript

import (
	"strconv"
	"strings"

	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/timespan"
)

// perf script prints whichever fields -F asks for, without naming them. They
// keep their order, and where that is not enough, their padding tells them apart.
const (
	periodWidth  = 10
	addressWidth = 17
)

// A sample is one record as the text has it. Any field may be absent.
type sample struct {
	comm, event      string
	pid, tid         int32
	hasID, hasPeriod bool
	time             uint64
	hasTime          bool
	period           int64
	frames           []frame
	// inline is set when the only frame came on the sample's own line.
	inline   bool
	branches []profile.Branch
}

// A frame is an address with what perf made of it.
type frame struct {
	address               uint64
	symbol, dso, position string
	inlined               bool
}

type word struct {
	text string
	// end is where the word ends, and width includes the padding before it.
	end, width int
}

func splitWords(words []word, line string) []word {
	end := 0
	for text := range strings.FieldsSeq(line) {
		width := strings.Index(line[end:], text) + len(text)
		end += width
		words = append(words, word{text, end, width})
	}
	return words
}

func parseHex(text string) (uint64, bool) {
	text = strings.TrimPrefix(text, "0x")
	if text == "" || len(text) > 16 || strings.Trim(text, "0123456789abcdef") != "" {
		return 0, false
	}
	n, err := strconv.ParseUint(text, 16, 64)
	return n, err == nil
}

func parseTime(text string) (uint64, bool) {
	seconds, ok := strings.CutSuffix(text, ":")
	if !ok || !strings.ContainsAny(seconds, ".,") {
		return 0, false
	}
	return timespan.Nanoseconds(strings.Replace(seconds, ",", ".", 1))
}

func parseIDs(text string) (pid, tid int32, ok bool) {
	first, second, both := strings.Cut(text, "/")
	if !both {
		second = first
	}
	p, pidErr := strconv.ParseInt(first, 10, 32)
	t, tidErr := strconv.ParseInt(second, 10, 32)
	return int32(p), int32(t), pidErr == nil && tidErr == nil
}

// parseHeading reads a sample's first line, less its branches.
func (s *sample) parseHeading(line string) {
	var room [16]word
	words := splitWords(room[:0], line)
	ip := findAddress(words)
	task := ip // the words before this one name the task
	rest := 0
	for i, w := range words[:ip] {
		s.time, s.hasTime = parseTime(w.text)
		if s.hasTime {
			task, rest = i, i+1
			break
		}
	}
	event := rest
	for event < ip && (!strings.HasSuffix(words[event].text, ":") || s.hasTime && event > rest+1) {
		event++
	}
	period := event - 1
	if event < ip {
		s.event, task = strings.TrimSuffix(words[event].text, ":"), min(task, event)
	} else if s.hasTime {
		period = rest
	}
	if period >= rest && period < ip && (s.hasTime || words[period].width >= periodWidth) {
		if n, err := strconv.ParseUint(words[period].text, 10, 63); err == nil {
			s.period, s.hasPeriod, task = int64(n), true, min(task, period)
		}
	}
	s.parseTask(line, words[:task])
	if ip == len(words) && s.hasTime {
		ip = min(event+1, ip) // a paste may have squeezed the spaces
	}
	if ip < len(words) {
		if f, ok := parseFrame(line[words[ip].end-len(words[ip].text):]); ok {
			s.frames, s.inline = append(s.frames, f), true
		}
	}
}

// findAddress returns the position of the sampled address, or len(words). A
// data address or a tracepoint's payload may come before it.
func findAddress(words []word) int {
	for i := len(words) - 1; i >= 0; i-- {
		if _, isHex := parseHex(words[i].text); isHex && words[i].width >= addressWidth {
			return i
		}
	}
	return len(words)
}

func (s *sample) parseTask(line string, words []word) {
	last := len(words) - 1
	if last >= 0 && strings.HasPrefix(words[last].text, "[") && strings.Trim(words[last].text, "[]-0123456789") == "" {
		words = words[:last] // the processor
	}
	if last := len(words) - 1; last >= 0 {
		s.pid, s.tid, s.hasID = parseIDs(words[last].text)
		if s.hasID {
			words = words[:last]
		} else {
			s.pid, s.tid = 0, 0
		}
	}
	if len(words) > 0 {
		s.comm = strings.TrimSpace(line[:words[len(words)-1].end])
	}
}

// parseFrame reads "ADDRESS [SYMBOL[+OFFSET]] [(FILE)]".
func parseFrame(line string) (f frame, ok bool) {
	address, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	f.address, ok = parseHex(address)
	if !ok {
		return f, false
	}
	rest, f.inlined = strings.CutSuffix(" "+rest, " (inlined)")
	if open := openingParenthesis(rest); open > 0 && rest[open-1] == ' ' {
		// A C++ name may also end in parentheses.
		inside := rest[open+1 : len(rest)-1]
		if inside != "" && (strings.ContainsAny(inside[:1], "/[") || !strings.ContainsAny(inside, " ,*&")) {
			f.dso, rest = inside, rest[:open]
		}
	}
	f.symbol = strings.TrimSpace(rest)
	if plus := strings.LastIndex(f.symbol, "+0x"); plus > 0 {
		if _, isOffset := parseHex(f.symbol[plus+1:]); isOffset {
			f.symbol = f.symbol[:plus]
		}
	}
	return f, true
}

// openingParenthesis finds the partner of the parenthesis that ends text, or returns -1.
func openingParenthesis(text string) int {
	depth := 0
	for i := len(text) - 1; i >= 0 && strings.HasSuffix(text, ")"); i-- {
		switch text[i] {
		case ')':
			depth++
		case '(':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// cutBranches appends the branch stack that ends a line to s, and returns what precedes it.
func (s *sample) cutBranches(line string) string {
	before := line
	for at := 0; ; {
		next := strings.Index(line[at:], "0x")
		if next < 0 {
			return before
		}
		at += next
		b, size := parseBranch(line[at:])
		if size > 0 && (at == 0 || line[at-1] == ' ' || line[at-1] == '\t') {
			s.branches, before = append(s.branches, b), before[:min(at, len(before))]
		}
		at += max(size, 2)
	}
}

// parseBranch reads "0xFROM/0xTO/P/…", where each address may have its file in
// parentheses. It returns the length that it read, or 0.
func parseBranch(text string) (b profile.Branch, size int) {
	const maxPath = 4096
	rest := text
	for _, address := range []*uint64{&b.From.Virtual, &b.To.Virtual} {
		end := strings.IndexAny(rest[:min(len(rest), 20)], "/(")
		var ok bool
		*address, ok = parseHex(strings.TrimSuffix(rest[:max(end, 0)], " "))
		if !ok || !strings.HasPrefix(rest, "0x") {
			return b, 0
		}
		rest = rest[end:]
		if rest[0] == '(' {
			end = strings.Index(rest[:min(len(rest), maxPath)], ")/")
			if end < 0 {
				return b, 0
			}
			rest = rest[end+1:]
		}
		rest = rest[1:]
	}
	b.Predicted, b.Mispredicted = strings.HasPrefix(rest, "P"), strings.HasPrefix(rest, "M")
	return b, len(text) - len(rest)
}

package perfscript

import (
	"slices"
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
	// maxComm is the kernel's limit for the name of a command.
	maxComm = 15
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
	// untaken counts the entries that branches leaves out.
	untaken int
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
	if at := findTime(words[:ip]); at >= 0 {
		s.time, s.hasTime = parseTime(words[at].text)
		task, rest = at, at+1
	}
	event := rest
	for event < ip &&
		(!strings.HasSuffix(words[event].text, ":") || s.hasTime && event > rest+1 || !s.hasTime && inComm(words[:ip], event)) {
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

// findTime returns the position of the timestamp, or -1. perf prints six decimals
// or nine, which tells it from a part of a command's name.
func findTime(words []word) int {
	found := -1
	for i, w := range words {
		if _, ok := parseTime(w.text); ok && len(w.text)-strings.IndexAny(w.text, ".,") > 7 {
			return i
		} else if ok && found < 0 && !inComm(words, i) {
			found = i
		}
	}
	return found
}

// inComm reports whether a word is part of a command's name: a thread's ID follows it, and none comes before it.
func inComm(words []word, at int) bool {
	isID := func(w word) bool {
		_, _, ok := parseIDs(w.text)
		return ok
	}
	isPadded := func(w word) bool { return w.width > 5 && w.width < periodWidth && isID(w) }
	return words[at].end-words[0].end+len(words[0].text) <= maxComm && slices.ContainsFunc(words[at+1:], isPadded) &&
		!slices.ContainsFunc(words[min(at, 1):at], isID)
}

// findAddress returns the position of the sampled address, or len(words). A
// data address or a tracepoint's payload may come before it.
func findAddress(words []word) int {
	for i := len(words) - 1; i >= 0; i-- {
		// A physical address follows the file, and has no file of its own.
		isPhysical := i > 0 && strings.HasSuffix(words[i-1].text, ")") && words[i].width >= addressWidth &&
			!slices.ContainsFunc(words[i:], func(w word) bool { return strings.Contains(w.text, "(") })
		if _, isHex := parseHex(words[i].text); isHex && words[i].width >= addressWidth && !isPhysical {
			return i
		}
	}
	return len(words)
}

func (s *sample) parseTask(line string, words []word) {
	if n := len(words); n > 1 && strings.Count(words[n-1].text, ":") == 2 && strings.Count(words[n-2].text, "-") == 2 {
		words = words[:n-2] // the time of day
	}
	if n := len(words); n > 1 && strings.Trim(words[n-1].text, "KUHGgMESp") == "" && strings.Trim(words[n-2].text, "[]/-0123456789") == "" {
		words = words[:n-1] // the letters of the field misc
	}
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
	if file := max(strings.LastIndex(rest, " (/"), strings.LastIndex(rest, " ([")); file >= 0 && !strings.HasSuffix(rest, ")") {
		if end := strings.LastIndex(rest[file:], ") "); end >= 0 {
			rest = rest[:file+end+1] // fields that are not read follow the file
		}
	}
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

// cutRegistersAndBytes drops the fields iregs, uregs, insnlen, insn and ipc, which follow a frame or its source position.
func cutRegistersAndBytes(line string) string {
	for at := 0; ; at++ {
		colon := strings.IndexByte(line[at:], ':')
		if colon < 0 {
			return line
		}
		at += colon
		for _, field := range [...]string{" ABI", " ilen", " insn", " IPC"} {
			if strings.HasSuffix(line[:at], field) && !strings.HasPrefix(line[at:], "::") {
				return line[:at-len(field)]
			}
		}
	}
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
			before = before[:min(at, len(before))]
			if flags, _, _ := strings.Cut(line[at+size:], " "); wasTaken(flags) {
				s.branches = append(s.branches, b)
			} else {
				s.untaken++
			}
		}
		at += max(size, 2)
	}
}

// wasTaken reads an entry's flags. Arm's SPE also lists branches that fell through, as PN or MN, and AMD those of a wrong path.
func wasTaken(flags string) bool {
	return !strings.HasPrefix(strings.TrimLeft(flags, "PM"), "N") && !strings.Contains(flags, "/SPEC_WRONG_PATH")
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

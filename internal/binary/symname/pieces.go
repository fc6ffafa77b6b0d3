package symname

import (
	"slices"
	"strings"
)

// A piece is a part of a demangled name. The pieces of a name, in a row, spell it in full.
type piece struct {
	kind pieceKind
	text string
}

// A pieceKind says what a piece is. All but plain are left out of a short name,
// and are brought back in this order where names need telling apart.
type pieceKind uint8

const (
	plain      pieceKind = iota
	argument             // one of a list that is shown; it leaves an ellipsis
	arguments            // a template's list, or Go's or Rust's type arguments
	parameters           // a function's list
	detail               // a qualifier, an ABI tag, a namespace without a name, a trait's path, a hash
	returnType
)

const ellipsis = "…"

var (
	// quietScopes are namespaces that no source names: the inline ones of the standard libraries, nlohmann's and Abseil's.
	quietScopes = []string{"(anonymous namespace)", "__cxx11", "__1", "__ndk1", "__Cr", "json_abi_", "lts_20"}
	qualifiers  = []string{" const", " volatile", " restrict", " &&", " &"}
)

// quietScope is the length of the quiet namespace with which a text starts, or 0. A version may follow its name.
func quietScope(text string) int {
	for _, scope := range quietScopes {
		if rest, found := strings.CutPrefix(text, scope); found {
			if rest = strings.TrimLeft(rest, "v_0123456789"); strings.HasPrefix(rest, "::") {
				return len(text) - len(rest) + len("::")
			}
		}
	}
	return 0
}

func mayShorten(text string) bool {
	return strings.ContainsAny(text, "<([") || strings.Contains(text, llvmPromoted) || strings.Contains(text, uniqueMark)
}

// parseName divides a function's name.
func parseName(name string) []piece {
	if !mayShorten(name) {
		return []piece{{plain, name}}
	}
	pieces := parse(name)
	if end := returnTypeLength(name, pieces); end > 0 && !strings.Contains(name, contextSeparator) {
		return slices.Insert(parse(name[end:]), 0, piece{returnType, name[:end]})
	}
	return pieces
}

// returnTypeLength finds what a demangler puts before the name of a template function, and of no other.
func returnTypeLength(name string, pieces []piece) int {
	start := len(name)
	for i := len(pieces) - 1; i > 0; i-- {
		start -= len(pieces[i].text)
		if pieces[i].kind == plain && strings.Contains(pieces[i].text, "::") {
			break
		}
		if pieces[i].kind == parameters && pieces[i-1].kind == arguments {
			return lastWordStart(name[:start-len(pieces[i-1].text)])
		}
	}
	return 0
}

// lastWordStart skips the spaces within a name: those of "f() const::g" and "operator new".
func lastWordStart(text string) int {
	words := splitOutside(strings.TrimSuffix(text, " "), " ")
	last := len(words) - 1
	if i := slices.IndexFunc(words, func(word string) bool { return word == "operator" || strings.HasSuffix(word, "::operator") }); i >= 0 {
		last = i
	}
	for last > 0 && slices.ContainsFunc(qualifiers, func(q string) bool { return strings.HasPrefix(words[last], q[1:]+"::") }) {
		last--
	}
	// "guard variable for" and "thunk to" are no types.
	if last == 0 || words[last-1] == "for" || words[last-1] == "to" {
		return 0
	}
	return len(strings.Join(words[:last], " ")) + 1
}

// A parser divides a name or a type, but not the lists in it, which are divided when they are shown.
type parser struct {
	text   string
	ends   []int32
	pieces []piece
	// done is where the pieces end, and afterOperator where the last operator's sign does.
	done, afterOperator int
}

func parse(text string) []piece {
	p := parser{text: text, ends: bracketEnds(text), afterOperator: -1, pieces: make([]piece, 0, 8)}
	for i := 0; i < len(text); {
		i = max(i+1, p.step(i), p.done)
	}
	p.cut(plain, len(text), len(text))
	return p.pieces
}

// cut makes a piece of text[start:end], and a plain one of what lies before it.
func (p *parser) cut(kind pieceKind, start, end int) {
	if p.done < start {
		p.pieces = append(p.pieces, piece{plain, p.text[p.done:start]})
	}
	if start = max(start, p.done); start < end {
		p.pieces = append(p.pieces, piece{kind, p.text[start:end]})
	}
	p.done = end
}

// step looks at what starts at i. It may return a later position to go on from.
func (p *parser) step(i int) int {
	before, rest := p.text[:i], p.text[i:]
	if length := operatorLength(p.text, i); length > 0 {
		p.afterOperator = i + length
		return p.afterOperator
	}
	if i == 0 || !isWordByte(before[i-1]) {
		if length := quietScope(rest); length > 0 {
			p.cut(detail, i, i+length)
		}
	}
	for _, mark := range [...]string{llvmPromoted, uniqueMark} {
		if number, found := strings.CutPrefix(rest, mark); found && number != "" && isDigit(number[0]) {
			p.cut(detail, i, len(p.text)-len(strings.TrimLeft(number, "0123456789")))
		}
	}
	if p.ends[i] > 0 && p.done <= i {
		p.bracket(i, int(p.ends[i]))
	}
	return 0
}

// followsName reports whether a bracket at i belongs to what precedes it.
func (p *parser) followsName(i int) bool {
	before := p.text[:i]
	return i > 0 && (isWordByte(before[i-1]) || i == p.afterOperator || i == p.done && !strings.HasSuffix(before, "::") ||
		strings.HasSuffix(strings.TrimRight(before, "+-*/%^&|~!="), "operator"))
}

func (p *parser) bracket(start, end int) {
	before, group, after := p.text[:start], p.text[start:end], p.text[end:]
	attached := p.followsName(start)
	switch {
	case strings.HasPrefix(group, "[abi:"):
		p.cut(detail, start, end)
	case group[0] == '[' && attached && !isDemangled(p.text), group[0] == '<' && attached:
		p.cut(arguments, start, end)
	case group[0] == '<' && start == p.afterOperator+1 && strings.HasSuffix(before, " "):
		p.cut(arguments, start-1, end)
	case group[0] == '<' && strings.HasSuffix(before, "::") && !strings.HasPrefix(group, "<impl ") &&
		(!strings.HasPrefix(after, ":") || strings.HasPrefix(after, "::")):
		p.cut(arguments, start-len("::"), end)
	case group[0] == '<':
		p.traitPath(start, end)
	case group[0] == '(' && attached:
		p.cut(parameters, start, end)
		p.cut(detail, end, end+qualifiersLength(after))
	}
}

// traitPath leaves "Drop" of the trait in Rust's "<T as core::ops::Drop>" and "<impl core::ops::Drop for T>".
func (p *parser) traitPath(start, end int) {
	inside := p.text[start+1 : end-1]
	if halves := splitOutside(inside, " as "); len(halves) == 2 {
		p.cut(plain, start, start+1)
		p.pieces, p.done = append(p.pieces, parse(halves[0])...), start+1+len(halves[0])
		start = p.done + len(" as ")
	} else if strings.HasPrefix(inside, "impl ") && strings.Contains(inside, " for ") {
		start += len("<impl ")
	} else {
		return
	}
	path := p.text[start : start+strings.IndexAny(p.text[start:], "<> ")]
	if last := strings.LastIndex(path, "::"); last >= 0 {
		p.cut(detail, start, start+last+len("::"))
	}
}

func qualifiersLength(text string) int {
	rest := text
	for _, qualifier := range qualifiers {
		if after, found := strings.CutPrefix(rest, qualifier); found && (after == "" || !isWordByte(after[0])) {
			rest = after
		}
	}
	return len(text) - len(rest)
}

// shortList is the length up to which a list is shown whole, and not only where it differs.
const shortList = 32

// shown returns the pieces that stand for one that was left out. They may leave out less.
func (p piece) shown() []piece {
	switch p.kind {
	case plain, detail:
		return []piece{{plain, p.text}}
	case argument, returnType:
		return parse(p.text)
	}
	start := strings.IndexAny(p.text, "<([") + 1
	end := max(start, len(strings.TrimRight(p.text[:len(p.text)-1], " ")))
	separator := ", "
	if p.text[start-1] == '[' {
		separator = ","
	}
	items := splitOutside(p.text[start:end], separator)
	list := func(item func(string) []piece) []piece {
		pieces := []piece{{plain, p.text[:start]}}
		for i, text := range items {
			if i > 0 {
				pieces = append(pieces, piece{plain, separator})
			}
			pieces = append(pieces, item(text)...)
		}
		// The space of "> >" says nothing.
		return append(pieces, piece{detail, p.text[end : len(p.text)-1]}, piece{plain, p.text[len(p.text)-1:]})
	}
	if whole := list(parse); len(items) == 1 || len(spell(whole, nil)) <= shortList {
		return whole
	}
	return list(func(text string) []piece { return []piece{{argument, text}} })
}

// spell writes the pieces that are shown, and tells leftOut where each of the others would stand.
func spell(pieces []piece, leftOut func(index, offset int)) string {
	var text []byte
	for i, p := range pieces {
		switch {
		case p.kind == plain:
			text = append(text, p.text...)
			continue
		case p.kind == argument && i >= 2 && pieces[i-2].kind == argument && strings.TrimSpace(pieces[i-1].text) == ",":
			text = text[:len(text)-len(pieces[i-1].text)]
		case p.kind == argument:
			text = append(text, ellipsis...)
		}
		if leftOut != nil {
			leftOut(i, len(text))
		}
	}
	return string(text)
}

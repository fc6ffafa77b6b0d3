package llvm

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/stream/textin"
	"github.com/proflens/proflens/profile"
)

// maxTitles is how many lines of other text may come before the first function.
const maxTitles = 20

// shouldBeInlined is the attribute that LLVM's pre-inliner sets.
const shouldBeInlined = 1 << 1

var (
	errHeader = errors.New(`expected a function, as "NAME:TOTAL:HEAD"`)
	errLine   = errors.New(`expected "OFFSET: COUNT [TARGET:COUNT]…" or "OFFSET: CALLEE:TOTAL"`)
)

// content returns a line without its indent, or nothing for a comment.
func content(line []byte) (text []byte, depth int) {
	text = trimIndent(line)
	if len(text) == 0 || text[0] == '#' {
		return nil, 0
	}
	return bytes.TrimRight(text, " \t"), len(line) - len(text)
}

// isText looks for a function with a line under it, or for nothing but functions.
func isText(head []byte) bool {
	lines := textin.NewScanner(bytes.NewReader(head))
	afterHeader, titles := false, 0
	for lines.Scan() && titles <= maxTitles {
		text, depth := content(lines.Bytes())
		if len(text) == 0 {
			continue
		}
		if depth > 0 && afterHeader {
			if _, _, ok := cutLine(text); ok || text[0] == '!' {
				return true
			}
		}
		name, _, _, ok := parseHeader(text)
		afterHeader = ok && depth == 0
		if !afterHeader || bytes.ContainsRune(name, ' ') {
			titles++
		}
	}
	return afterHeader && titles == 0
}

type textReader struct {
	result profile.Feedback
	open   []*profile.Function // a function, then the inlined calls that lead to the current line
	names  map[string]string
	titles int
}

func readText(r io.Reader) (*profile.Feedback, error) {
	t := textReader{names: map[string]string{}}
	limited := &io.LimitedReader{R: r, N: feedback.MaxSize + 1}
	lines := textin.NewScanner(limited)
	for lines.Scan() {
		text, depth := content(lines.Bytes())
		if len(text) == 0 {
			continue
		}
		if limited.N == 0 {
			break
		}
		if err := t.line(text, depth); err != nil {
			return nil, lines.Errorf("%w, but found %.60q", err, text)
		}
	}
	switch {
	case lines.Err() != nil:
		return nil, lines.Err()
	case limited.N == 0:
		return nil, feedback.ErrTooLarge
	case len(t.result.Functions) == 0:
		return nil, fmt.Errorf("line %d: %w, but the file ends", lines.Number(), errHeader)
	}
	t.result.HashedNames = !slices.ContainsFunc(t.result.Functions, func(function *profile.Function) bool {
		_, isHash := number([]byte(function.Name))
		return !isHash
	})
	return &t.result, nil
}

func (t *textReader) line(text []byte, depth int) error {
	if depth == 0 || len(t.open) == 0 {
		return t.header(text, depth)
	}
	t.open = t.open[:min(depth, len(t.open))]
	function := t.open[len(t.open)-1]
	if text[0] == '!' {
		return t.metadata(function, text)
	}
	line, rest, ok := cutLine(text)
	if !ok {
		return errLine
	}
	first, targets, _ := bytes.Cut(rest, []byte(" "))
	if count, ok := number(first); ok {
		return t.count(function, profile.LineCount{Line: line, Count: count}, trimIndent(targets))
	}
	if string(first) == "vtables" { // the types at a virtual call, which carry no weight
		return nil
	}
	name, total, ok := cutCount(rest)
	if !ok {
		return errLine
	}
	if len(t.open) >= feedback.MaxDepth {
		return feedback.ErrTooDeep
	}
	callee := &profile.Function{Name: t.intern(name), Total: total}
	function.Inlined = append(function.Inlined, profile.InlinedCall{Line: line, Callee: callee})
	t.open = append(t.open, callee)
	return nil
}

func (t *textReader) header(text []byte, depth int) error {
	name, total, head, ok := parseHeader(text)
	if !ok || depth > 0 {
		_, _, isBody := cutLine(text)
		t.dropTitle()
		if t.titles++; len(t.open) > 0 || isBody && depth > 0 || t.titles > maxTitles {
			return errHeader
		}
		return nil
	}
	t.dropTitle()
	function := &profile.Function{Name: t.intern(name), Total: total, Head: head}
	if isContext(function.Name) {
		function.Callers, function.Name, ok = parseContext(function.Name)
		if !ok {
			return errors.New(`expected a context, as "[CALLER:OFFSET @ NAME]"`)
		}
		t.result.ContextSensitive = true
	}
	t.result.Functions = append(t.result.Functions, function)
	t.open = append(t.open[:0], function)
	return nil
}

// dropTitle forgets a first line, such as "Saved at 10:30:00", that only
// looked like a function: it has a space in its name and nothing under it.
func (t *textReader) dropTitle() {
	if len(t.result.Functions) != 1 {
		return
	}
	first := t.result.Functions[0]
	if len(first.Body)+len(first.Inlined) == 0 && bytes.ContainsRune([]byte(first.Name), ' ') {
		t.result.Functions, t.open = nil, nil
	}
}

func (t *textReader) count(function *profile.Function, line profile.LineCount, targets []byte) error {
	for len(targets) > 0 {
		name, count, rest, ok := cutTarget(targets)
		if !ok {
			return errLine
		}
		line.Targets = append(line.Targets, profile.CallTarget{Name: t.intern(name), Count: count})
		targets = rest
	}
	function.Body = append(function.Body, line)
	return nil
}

func (t *textReader) metadata(function *profile.Function, text []byte) error {
	key, rest, _ := bytes.Cut(text, []byte(":"))
	value, ok := number(trimIndent(rest))
	switch {
	case string(key) == "!CFGChecksum" && ok:
		function.Checksum = value
		t.result.Probes = true
	case string(key) == "!Attributes" && ok && value <= math.MaxUint32:
		function.Attributes = uint32(value)
		t.result.PreInlined = t.result.PreInlined || value&shouldBeInlined != 0
	case string(text) != "!Flat":
		return errors.New(`expected "!CFGChecksum: NUMBER" or "!Attributes: NUMBER"`)
	}
	return nil
}

func (t *textReader) intern(name []byte) string {
	kept, known := t.names[string(name)]
	if !known {
		kept = string(name)
		t.names[kept] = kept
	}
	return kept
}

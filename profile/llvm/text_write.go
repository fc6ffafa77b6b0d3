package llvm

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/profile"
)

// WriteText writes the text form, in llvm-profdata's order. The form has no
// place for Symbols, Partial or FlowSensitive, and cannot hold hashed names.
func WriteText(w io.Writer, f *profile.Feedback) error {
	if f.HashedNames {
		return errors.New("the names are MD5 hashes, which LLVM reads only from the binary form; write llvm-binary")
	}
	t := textWriter{out: bufio.NewWriterSize(w, 1<<16), probes: f.Probes}
	for _, function := range feedback.Hottest(f.Functions) {
		name := t.checked(feedback.Context(function))
		if f.ContextSensitive {
			name = "[" + name + "]"
		}
		t.end(appendCount(appendCount(append(t.line, name...), function.Total), function.Head))
		t.body(function, 1)
	}
	return cmp.Or(t.err, t.out.Flush())
}

type textWriter struct {
	out    *bufio.Writer
	line   []byte
	probes bool
	err    error
}

func (t *textWriter) body(function *profile.Function, depth int) {
	for _, line := range function.Body {
		text := strconv.AppendUint(t.begin(depth, line.Line), line.Count, 10)
		for _, target := range hottestFirst(line.Targets) {
			text = appendCount(append(append(text, ' '), t.checked(target.Name)...), target.Count)
		}
		t.end(text)
	}
	for _, call := range function.Inlined {
		t.end(appendCount(append(t.begin(depth, call.Line), t.checked(call.Callee.Name)...), call.Callee.Total))
		t.body(call.Callee, depth+1)
	}
	if t.probes {
		t.end(fmt.Appendf(t.indent(depth), "!CFGChecksum: %d", function.Checksum))
	}
	if function.Attributes != 0 {
		t.end(fmt.Appendf(t.indent(depth), "!Attributes: %d", function.Attributes))
	}
}

func (t *textWriter) checked(name string) string {
	if name == "" || name[0] == ' ' || name[0] == '#' || strings.IndexByte(name, '\n') >= 0 {
		t.err = fmt.Errorf("LLVM's text form cannot hold the name %q; write llvm-binary", name)
	}
	return name
}

func (t *textWriter) indent(depth int) []byte {
	text := t.line
	for range depth {
		text = append(text, ' ')
	}
	return text
}

func (t *textWriter) begin(depth int, line profile.Line) []byte {
	return append(feedback.AppendLine(t.indent(depth), line), ": "...)
}

func (t *textWriter) end(text []byte) {
	text = append(text, '\n')
	_, _ = t.out.Write(text) // Flush reports the error
	t.line = text[:0]
}

func appendCount(text []byte, count uint64) []byte {
	return strconv.AppendUint(append(text, ':'), count, 10)
}

func hottestFirst(targets []profile.CallTarget) []profile.CallTarget {
	if len(targets) < 2 {
		return targets
	}
	return slices.SortedFunc(slices.Values(targets), func(a, b profile.CallTarget) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Name, b.Name))
	})
}

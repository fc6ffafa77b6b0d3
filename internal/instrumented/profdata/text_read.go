package profdata

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/stream/textin"
)

const (
	externalSymbol = "** External Symbol **"
	hashComment    = "# Func Hash:"
	// mostTitles is how many lines may precede a profile.
	mostTitles = 5
)

// headers holds the flags that each header line sets.
var headers = map[string]instrumented.Flags{
	":fe": 0, ":ir": irFlag, ":csir": irFlag | instrumented.ContextSensitive,
	":entry_first": instrumented.EntryFirst, ":not_entry_first": 0,
	":instrument_loop_entries": instrumented.LoopEntries, ":single_byte_coverage": instrumented.Coverage,
	":temporal_prof_traces": instrumented.Temporal,
}

// isText wants a header line or llvm-profdata's comment at the start, or else that all of head parses.
func isText(head []byte) bool {
	lines := textin.NewScanner(bytes.NewReader(head))
	for seen := 0; seen <= mostTitles+2 && lines.Scan(); {
		line := strings.TrimSpace(lines.Text())
		if _, header := headers[strings.ToLower(line)]; header || line == hashComment {
			return true
		}
		if line != "" && line[0] != '#' {
			seen++
		}
	}
	p, err := readText(bytes.NewReader(head))
	return err == nil && len(p.Functions) > 0
}

// A textReader looks one line ahead, and passes over comments and blank lines.
type textReader struct {
	lines *textin.Scanner
	// line is empty at the end, and after an error.
	line string
	err  error
	*instrumented.Profile
}

func (t *textReader) next() (line string) {
	line, t.line = t.line, ""
	for t.err == nil && t.line == "" && t.lines.Scan() {
		if t.line = strings.TrimSpace(t.lines.Text()); strings.HasPrefix(t.line, "#") {
			t.line = ""
		}
	}
	return line
}

func (t *textReader) expected(what string) {
	switch {
	case t.err != nil:
	case t.line == "":
		t.err = cmp.Or(t.lines.Err(), t.lines.Errorf("the file ends before %s", what))
	default:
		t.err = t.lines.Errorf("expected %s, and found %.60q", what, t.line)
	}
	t.line = ""
}

func parseNumber(text string) (uint64, bool) {
	digits, base := text, 10
	if rest, hex := strings.CutPrefix(strings.ToLower(text), "0x"); hex {
		digits, base = rest, 16
	}
	n, err := strconv.ParseUint(digits, base, 64)
	return n, err == nil
}

func (t *textReader) atNumber() bool {
	_, ok := parseNumber(t.line)
	return ok
}

func (t *textReader) number(what string) uint64 {
	n, ok := parseNumber(t.line)
	if !ok {
		t.expected(what)
	}
	t.next()
	return n
}

// repeat calls read n times, or until an error.
func (t *textReader) repeat(n uint64, read func()) {
	for ; n > 0 && t.err == nil; n-- {
		read()
	}
}

func readText(r io.Reader) (*instrumented.Profile, error) {
	t := &textReader{lines: textin.NewScanner(r), Profile: &instrumented.Profile{Format: FormatText}}
	t.next()
	for titles := 0; t.line != ""; {
		starting := len(t.Functions) == 0
		if t.line[0] == ':' {
			t.readHeader(starting)
			continue
		}
		if t.atNumber() {
			t.expected("a function's name")
		}
		if name := t.next(); starting && t.Flags == 0 && titles < mostTitles && !t.atNumber() {
			titles++
		} else {
			t.readFunction(name)
		}
	}
	if err := cmp.Or(t.err, t.lines.Err()); err != nil {
		return nil, err
	}
	_, t.Kind, t.Flags, _ = splitVersion(uint64(t.Flags))
	var sum instrumented.Sum // two files may have been joined
	if _, err := sum.Add(t.Profile, 1); err != nil || sum.Mismatches > 0 {
		return nil, cmp.Or(err, errors.New("two records have one name and hash but different counters"))
	}
	return &sum.Profile, nil
}

// readHeader also takes that of a second file, which cat has joined to the first.
func (t *textReader) readHeader(starting bool) {
	header := strings.ToLower(t.line)
	flags, known := headers[header]
	if !known {
		t.expected(`a header such as ":ir"`)
	} else if !starting && (flags&^t.Flags != 0 || header == ":fe" && t.Flags&irFlag != 0) {
		t.expected("a header like the first profile's")
	}
	t.next()
	t.Flags |= flags
	if header == ":not_entry_first" {
		t.Flags &^= instrumented.EntryFirst
	}
	if flags != instrumented.Temporal {
		return
	}
	count := t.number("the number of traces")
	t.TracesSeen += t.number("the size of the stream of traces")
	t.repeat(count, func() {
		trace := instrumented.Trace{Weight: t.number("a trace's weight")}
		for name := range strings.FieldsFuncSeq(t.next(), func(r rune) bool { return r == ',' }) {
			trace.Functions = append(trace.Functions, symname.GUID(strings.TrimSpace(name)))
		}
		t.Traces = append(t.Traces, trace)
	})
}

func (t *textReader) readFunction(name string) {
	f := &instrumented.Function{Name: name, Hash: t.number("the function's hash")}
	if n, _ := parseNumber(t.line); n == 0 {
		t.expected("a number of counters above 0")
	}
	t.repeat(t.number("the number of counters"), func() { f.Counts = append(f.Counts, t.number("a count")) })
	if size, ok := parseNumber(strings.TrimPrefix(t.line, "$")); ok && t.line[0] == '$' {
		t.next()
		t.repeat(size, func() { f.Bitmap = append(f.Bitmap, byte(t.number("a byte of the bitmap"))) })
	}
	if t.atNumber() {
		t.repeat(t.number("the number of kinds of value"), func() { t.readSeries(f) })
	}
	slices.SortStableFunc(f.Series, func(a, b instrumented.Series) int { return cmp.Compare(a.Kind, b.Kind) })
	t.Functions = append(t.Functions, f)
}

func (t *textReader) readSeries(f *instrumented.Function) {
	const what = "a kind of value, from 0 to 2"
	if kind, _ := parseNumber(t.line); kind >= valueKinds {
		t.expected(what)
	}
	series := instrumented.Series{Kind: uint32(t.number(what))}
	t.repeat(t.number("the number of sites"), func() {
		var site instrumented.Site
		t.repeat(t.number("the number of a site's values"), func() { site.Values = append(site.Values, t.readValue(series.Kind)) })
		series.Sites = append(series.Sites, site)
	})
	if len(series.Sites) > 0 {
		f.Series = append(f.Series, series)
	}
}

func (t *textReader) readValue(kind uint32) (v instrumented.Value) {
	colon := strings.LastIndexByte(t.line, ':')
	target, valid, counted := t.line[:max(colon, 0)], colon > 0, false
	v.Count, counted = parseNumber(t.line[colon+1:])
	switch {
	case kind == memorySizes:
		v.Value, valid = parseNumber(target)
	case target != externalSymbol:
		v.Value = symname.GUID(target)
		if kind == vtableTargets {
			t.VTables = append(t.VTables, target)
		}
	}
	if !valid || !counted {
		t.expected("VALUE:COUNT")
	}
	t.next()
	return v
}

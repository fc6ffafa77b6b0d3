package view

import (
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// Answers describes looked-up addresses, as they come or all together.
type Answers struct {
	demangle bool
	pending  []profile.Location
	total    int
	unnamed  map[string]int
	// names and printable keep the work on each string from being repeated.
	names, printable map[string]string
	text             []byte
}

// NewAnswers returns an empty description.
func NewAnswers(demangle bool) *Answers {
	return &Answers{demangle: demangle, unnamed: map[string]int{}, names: map[string]string{}, printable: map[string]string{}}
}

// Add appends the answers for some addresses.
func (a *Answers) Add(locations []profile.Location) {
	a.total += len(locations)
	if a.pending == nil {
		a.pending = locations
	} else {
		a.pending = append(a.pending, locations...)
	}
	for i := range locations {
		if locations[i].Confidence == profile.Unknown {
			a.unnamed[locations[i].Reason]++
		}
	}
}

// Diagnostics says why addresses had no name, and then repeats others.
func (a *Answers) Diagnostics(others diagnostic.List) diagnostic.List {
	var list diagnostic.List
	for _, reason := range slices.Sorted(maps.Keys(a.unnamed)) {
		list.Add(warn.Unnamed.New(words.Number(a.unnamed[reason]), words.Count(a.total, "address"), reason))
	}
	return append(list, others...)
}

func (a *Answers) name(function string) string {
	switch {
	case function == "":
		return "[unknown]"
	case !a.demangle || function[0] != '_':
		return function
	}
	return remembered(a.names, function, symbolize.Demangle)
}

func remembered(known map[string]string, key string, compute func(string) string) string {
	value, ok := known[key]
	if !ok {
		value = compute(key)
		known[key] = value
	}
	return value
}

// Flush writes the answers so far as text, and forgets them.
func (a *Answers) Flush(w io.Writer) error {
	const chunk = 60 << 10
	pending := a.pending
	a.pending = nil
	for i := range pending {
		a.text = a.appendText(a.text, &pending[i])
		if len(a.text) > chunk || i == len(pending)-1 {
			if _, err := w.Write(a.text); err != nil {
				return err
			}
			a.text = a.text[:0]
		}
	}
	return nil
}

func (a *Answers) appendText(text []byte, l *profile.Location) []byte {
	text = append(strconv.AppendUint(append(text, "0x"...), l.LinkAddress, 16), ": "...)
	if len(l.Frames) == 0 {
		text = append(text, a.name("")...)
	}
	for i := range l.Frames {
		frame := &l.Frames[i]
		if i > 0 {
			text = append(text, "\n  inlined into "...)
		}
		text = append(text, remembered(a.printable, a.name(frame.Function), render.Printable)...)
		if frame.File != "" {
			text = append(append(text, " at "...), remembered(a.printable, frame.File, render.Printable)...)
			text = strconv.AppendInt(append(text, ':'), int64(frame.Line), 10)
		}
		if frame.Column > 0 {
			text = strconv.AppendInt(append(text, ':'), int64(frame.Column), 10)
		}
	}
	if l.Confidence == profile.Inferred {
		text = append(text, render.Printable(" [inferred from "+l.Reason+"]")...)
	}
	if aliases := a.aliases(l); len(aliases) > 0 {
		text = append(text, "\n  also named "+render.Printable(words.List(aliases, 8))...)
	}
	return append(text, "\n\n"...)
}

// aliases are the symbol's names but for the one that the outer frame has.
func (a *Answers) aliases(l *profile.Location) []string {
	aliases := []string{}
	if l.Symbol == nil || len(l.Symbol.Aliases) == 0 {
		return aliases
	}
	for _, alias := range append([]string{l.Symbol.Name}, l.Symbol.Aliases...) {
		alias = a.name(alias)
		if alias != a.name(l.Frames[len(l.Frames)-1].Function) && !slices.Contains(aliases, alias) {
			aliases = append(aliases, alias)
		}
	}
	return aliases
}

type answer struct {
	Address    string             `json:"address"`
	Frames     []answerFrame      `json:"frames"`
	Symbol     *string            `json:"symbol"`
	Aliases    []string           `json:"aliases"`
	Confidence profile.Confidence `json:"confidence"`
	Reason     string             `json:"reason,omitempty"`
}

type answerFrame struct {
	Function      string  `json:"function"`
	File          *string `json:"file"`
	Line          *int    `json:"line"`
	Column        int     `json:"column,omitempty"`
	Discriminator uint32  `json:"discriminator,omitempty"`
}

// Report describes the answers that were not flushed.
func (a *Answers) Report(others diagnostic.List) render.Report {
	results := make([]answer, len(a.pending))
	for i := range a.pending {
		l := &a.pending[i]
		results[i] = answer{
			"0x" + strconv.FormatUint(l.LinkAddress, 16), make([]answerFrame, len(l.Frames)), nil, a.aliases(l), l.Confidence, l.Reason,
		}
		if l.Symbol != nil {
			results[i].Symbol = new(a.name(l.Symbol.Name))
		}
		for j := range l.Frames {
			from, to := &l.Frames[j], &results[i].Frames[j]
			*to = answerFrame{Function: a.name(from.Function), Column: from.Column, Discriminator: from.Discriminator}
			if from.File != "" {
				to.File, to.Line = &from.File, &from.Line
			}
		}
	}
	return render.Report{
		Result:      map[string][]answer{"results": results},
		Diagnostics: a.Diagnostics(others),
		Document:    func() render.Document { return render.Document{Blocks: []render.Block{a.table(results)}} },
	}
}

func (a *Answers) table(results []answer) *render.Table {
	table := &render.Table{Columns: []string{"address", "depth", "function", "file", "line", "confidence"}}
	for _, result := range results {
		if len(result.Frames) == 0 {
			result.Frames = []answerFrame{{Function: a.name("")}}
		}
		for depth, frame := range result.Frames {
			table.Add(render.Text(result.Address), render.Int(depth), render.Text(frame.Function),
				render.Optional(frame.File, render.Text), render.Optional(frame.Line, render.Int), render.Text(result.Confidence.String()))
		}
	}
	return table
}

package render

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/warn"
)

func onTerminal(t *testing.T, width int, blocks ...Block) string {
	t.Helper()
	var out strings.Builder
	report := Report{Document: func() Document { return Document{Blocks: blocks} }}
	if err := writeText(&out, report.printed(), screen{width: width, terminal: true}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTablesFitWithEveryNumberWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"std::", "vector", "漢字", " ", "operator()", "/usr/lib/", "x"}
	for range 300 {
		table, width, kinds := &Table{}, 60+random.IntN(120), random.Uint32()
		for column := range 1 + random.IntN(12) {
			table.Columns = append(table.Columns, fmt.Sprint("c", column))
		}
		var numbers []string
		for range 1 + random.IntN(4) {
			row := make([]Cell, len(table.Columns))
			for column := range row {
				// At most two columns of text lead a table.
				if column == 2 || kinds>>column&1 == 1 {
					row[column] = Change(random.NormFloat64() * 1e3)
					numbers = append(numbers, row[column].Text)
					continue
				}
				for range random.IntN(40) {
					row[column].Text += pieces[random.IntN(len(pieces))]
				}
			}
			table.Add(row...)
		}
		got := onTerminal(t, width, table)
		wide := func(line string) bool { return displayWidth(line) > width }
		lost := func(number string) bool { return !strings.Contains(got, number) }
		if slices.ContainsFunc(strings.Split(got, "\n"), wide) || slices.ContainsFunc(numbers, lost) {
			t.Fatalf("in %d columns, with %v:\n%s", width, numbers, got)
		}
	}
}

func TestRowsThatDifferNeverReadAlike(t *testing.T) {
	long := strings.Repeat("name::", 9)
	table := &Table{Columns: []string{"n", "function"}}
	table.Add(Int(1), Text(long+"left::"+long))
	table.Add(Int(2), Text(long+"right::"+long))
	if got := onTerminal(t, 40, table); !strings.Contains(got, "left") || !strings.Contains(got, "right") {
		t.Error(got)
	}
}

func TestOnlyTextAndMarkdownShortenNames(t *testing.T) {
	const name = "ns::Map<int, long>::find(int const&)"
	table := &Table{Columns: []string{"function"}, Rows: [][]Cell{{Text(name)}}}
	blocks := []Block{table, Paragraph("Look at " + name + "."), Code{"--take " + name}, Names{name}}
	want := "function\nns::Map::find\n\nLook at ns::Map::find.\n\n    --take " + name + "\n"
	if got := written(t, FormatText, blocks...); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if got := written(t, FormatCSV, blocks...); !strings.Contains(got, name) {
		t.Errorf("CSV: %s", got)
	}
	var out strings.Builder
	err := Write(&out, FormatText, Report{Style: Style{FullNames: true}, Document: func() Document { return Document{Blocks: blocks} }})
	if err != nil || strings.Count(out.String(), name) != 3 {
		t.Errorf("in full: %v, %s", err, &out)
	}
}

func TestWarningsThatCouldChangeTheVerdictComeFirst(t *testing.T) {
	of := func(side, code string, share float64) diagnostic.Diagnostic {
		return diagnostic.Diagnostic{
			Code: code, Severity: diagnostic.Warning, Subject: side, Share: share, Message: fmt.Sprintf("%s: %s %g", side, code, share),
		}
	}
	note := diagnostic.Diagnostic{Code: "clock-for-cycles", Severity: diagnostic.Note, Message: "a note"}
	for name, c := range map[string]struct {
		list    diagnostic.List
		verbose bool
		want    []string
	}{
		"few": {list: diagnostic.List{note, of("a", "samples-lost", 0), of("b", "samples-lost", 0)},
			want: []string{"warning: a and b: samples-lost 0", "warning: a note"}},
		"many": {list: diagnostic.List{
			note, of("a", "broken-stacks", 0.5), of("a", "no-source-lines", 0.001),
			of("a", "unnamed-code", 0.02), of("b", "unnamed-code", 0.4),
		}, want: []string{
			"warning: b: unnamed-code 0.4 (and 1 like it)", "warning: a: broken-stacks 0.5", "(2 lesser warnings; --verbose lists them)",
		}},
		"one file on two sides": {list: slices.Concat(
			warn.About("a", warn.UnnamedAddresses.New(warn.Subject("lib.so"), "why")),
			warn.About("b", warn.UnnamedShare.New(warn.Share(0.02), warn.Subject("lib.so"), "why")),
		), want: []string{
			"warning: b: 2% of the profile, in lib.so, has no name: why (and 1 like it)", "(2 warnings in all; --verbose lists them)",
		}},
		"too many grave ones": {list: diagnostic.List{of("a", "p", 0), of("a", "q", 0), of("a", "r", 0), of("a", "s", 0)}, want: []string{
			"warning: a: p 0", "warning: a: q 0", "warning: a: r 0",
			"(1 more warning; the result may also be wrong for s; --verbose lists them)",
		}},
		"verbose": {list: diagnostic.List{note, of("a", "p", 0), of("b", "p", 0), of("a", "q", 0)}, verbose: true,
			want: []string{"warning: a note", "warning: a: p 0", "warning: b: p 0", "warning: a: q 0"}},
	} {
		var out strings.Builder
		if err := Warn(&out, Report{Style: Style{Verbose: c.verbose}, Diagnostics: c.list}); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(c.want, strings.Split(strings.TrimSpace(out.String()), "\n")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestACutNameKeepsItsOwnEnd(t *testing.T) {
	for name, want := range map[string]string{
		"nlohmann::detail::lexer::scan_string":          "…::lexer::scan_string",
		"ns::Table::find, with ns::hash and 3 more":     "ns::Table::find …",
		"outer::Map<void (int), long>::find (also get)": "…(int), long>::find …",
		"/usr/lib/x86_64-linux-gnu/libc.so.6":           "…/libc.so.6",
	} {
		if got := cutName(name, 21); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestWarningsCallASideByItsClearerNameExceptInJSON(t *testing.T) {
	report := Report{Result: struct{}{}, Owners: map[string]string{"a on a": "the a build"},
		Diagnostics: warn.About("a on a", warn.EventUnsampled.New(warn.Subject("cycles")))}
	var text, data strings.Builder
	if err := errors.Join(Warn(&text, report), Write(&data, FormatJSON, report)); err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(text.String(), "warning: the a build: ") || strings.Contains(data.String(), "the a build") {
		t.Errorf("got %s and %s", &text, &data)
	}
}

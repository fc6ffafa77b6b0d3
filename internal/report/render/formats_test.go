package render

import (
	"encoding/csv"
	"math"
	"strings"
	"testing"

	"github.com/proflens/proflens/diagnostic"
)

func written(t *testing.T, format Format, blocks ...Block) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, format, Report{Document: func() Document { return Document{Blocks: blocks} }}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestMarkupStaysTextInEveryBlock(t *testing.T) {
	const name = "</script><zz a='1'>\x1b[2J\u202e\n# zz"
	table := &Table{Title: name, Columns: []string{name}, Rows: [][]Cell{{Text(name)}}, DetailColumns: []string{name}}
	table.Details = []Detail{{Notes: List{name}, Code: Code{name}, Rows: table.Rows}}
	blocks := []Block{
		Heading(name), Paragraph(name), List{name}, Facts{{name, Text(name)}}, table, Section{Title: name},
		Figure{Title: name, Caption: name, Plot: &Flame{Labels: []Label{{name, name}}}},
		Verdict{Text: name}, Claim{Text: name, Functions: []string{name}, Evidence: []Link{{name, name}}}, Cards{{Title: name}},
		Fold{ID: name, Title: name, Gist: name}, Figure{Plot: &Intervals{Rows: []Estimate{{Label: Label{Text: name}, Note: name}}}},
	}
	report := Report{
		Diagnostics: diagnostic.List{{Message: name}},
		Document:    func() Document { return Document{Title: name, Blocks: blocks} },
	}
	for _, format := range []Format{FormatText, FormatMarkdown, FormatCSV, FormatHTML} {
		var out strings.Builder
		if err := Write(&out, format, report); err != nil {
			t.Fatal(err)
		}
		got := out.String()
		if strings.ContainsAny(got, "\x1b\u202e") || strings.Contains(got, "\n# zz") || !strings.Contains(got, `\u202e`) {
			t.Errorf("%s does not spell out control characters", format)
		}
		if (format == FormatHTML || format == FormatMarkdown) && (strings.Contains(got, "<zz") || !strings.Contains(got, "&lt;zz")) {
			t.Errorf("%s does not escape a tag", format)
		}
	}
}

func TestCodeCannotEndItsBlock(t *testing.T) {
	code := Code{"```", "</pre><zz>"}
	if got, want := written(t, FormatMarkdown, code), "````\n```\n</pre><zz>\n````\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if !strings.Contains(written(t, FormatHTML, code), "<pre>```\n&lt;/pre&gt;&lt;zz&gt;</pre>") {
		t.Error("HTML does not escape code")
	}
}

func TestCSVReadsBack(t *testing.T) {
	for cell, want := range map[Cell]string{
		Text(`f(int, "x")`): `f(int, "x")`, Text("=1+1"): "'=1+1", Text(" @a"): "' @a", Text("-x"): "'-x", Text("+x"): "'+x",
		Change(-0.5): "-0.5", Int(1234567): "1234567", Float(0.123456, 1): "0.123456",
	} {
		records, err := csv.NewReader(strings.NewReader(written(t, FormatCSV, Facts{{"a", cell}}))).ReadAll()
		if err != nil || records[1][0] != want {
			t.Errorf("got %q, %v; want %q", records, err, want)
		}
	}
}

func TestColumnsAlignOnTheScreen(t *testing.T) {
	table := &Table{
		Columns: []string{"name", "n"}, Rows: [][]Cell{{Text("関数名"), Int(1000).In(Bad)}, {Text("é"), NA()}, {Text("\t"), Int(7)}},
	}
	const want = "name        n\n関数名  1,000\né         n/a\n\\t          7\n"
	if got := written(t, FormatText, table); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	var out strings.Builder
	err := writeText(&out, Document{Blocks: []Block{table}}, screen{width: 80, colour: true})
	if err != nil || out.String() != strings.Replace(want, "1,000", "\x1b[31m1,000\x1b[0m", 1) {
		t.Errorf("in colour: %v, %q", err, out.String())
	}
}

func TestWhatWasNotMeasuredIsNeverANumber(t *testing.T) {
	for _, cell := range []Cell{NA(), Optional(nil, Percent), Percent(math.NaN()), Change(math.Inf(1)), Float(math.Inf(-1), 2)} {
		table := &Table{Columns: []string{"x"}, Rows: [][]Cell{{cell}}}
		for format, want := range map[Format]string{
			FormatText: "\nn/a\n", FormatCSV: "\nn/a\n", FormatMarkdown: "| n/a |", FormatHTML: `"text":["n/a"],"value":[null]`,
		} {
			if !strings.Contains(written(t, format, table), want) {
				t.Errorf("%s of %+v lacks %q", format, cell, want)
			}
		}
	}
}

func TestEachFormatShowsItsOwnBlocks(t *testing.T) {
	brief := &Table{Columns: []string{"x"}, Rows: [][]Cell{{Text("@first")}, {Text("@second")}}, Brief: 1}
	data := &Table{Columns: []string{"x"}, Rows: [][]Cell{{Text("@data")}}, CSVOnly: true}
	for format, want := range map[Format]string{
		FormatText: "first print", FormatMarkdown: "first print", FormatHTML: "first second screen", FormatCSV: "data",
	} {
		got := written(t, format, brief, data, OnlyHTML(Paragraph("@screen")), NotHTML(Paragraph("for @print")))
		for _, word := range []string{"first", "second", "data", "screen", "print"} {
			if shown := strings.Contains(got, "@"+word); shown != strings.Contains(want, word) {
				t.Errorf("%s shows %s: %t", format, word, shown)
			}
		}
	}
}

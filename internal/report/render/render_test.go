package render

import (
	"strings"
	"testing"
)

func hostileReport() Report {
	table := &Table{Columns: []string{"share", "name"}}
	table.Add(Percent(0.5), Text("=cmd|' /C calc'!A0"))
	table.Add(Change(-0.025), Text("\x1b[2Jvec<int>::_at\n"))
	table.Add(NA(), Text("plain_name"))
	return Report{
		Result:   struct{ Name string }{"vec<int>"},
		Document: func() Document { return Document{Title: "Top", Blocks: []Block{Facts{{"samples", Int(12000)}}, table}} },
	}
}

func TestUsersTextStaysText(t *testing.T) {
	for format, want := range map[Format]string{
		FormatText: `Top

samples:  12,000

 share  name
50.00%  =cmd|' /C calc'!A0
-2.50%  \x1b[2Jvec<int>::_at\n
   n/a  plain_name
`,
		FormatCSV: `share,name
0.5,'=cmd|' /C calc'!A0
-0.025,\x1b[2Jvec<int>::_at\n
n/a,plain_name
`,
		FormatMarkdown: `## Top

- **samples:** 12,000

| share | name |
|--:|---|
| 50.00% | =cmd\|' /C calc'!A0 |
| -2.50% | \\x1b\[2Jvec&lt;int&gt;::\_at\\n |
| n/a | plain_name |
`,
		FormatJSON: `{
  "schema": 1,
  "Name": "vec<int>",
  "diagnostics": [],
  "warnings": []
}
`,
	} {
		var out strings.Builder
		if err := Write(&out, format, hostileReport()); err != nil || out.String() != want {
			t.Errorf("%s: %v, got\n%s", format, err, out.String())
		}
	}
}

func TestCSVWithoutATableHoldsTheFacts(t *testing.T) {
	var out strings.Builder
	err := writeCSV(&out, Document{Blocks: []Block{Facts{{"event", Text("cycles")}, {"samples", Int(12000)}}}})
	if want := "event,samples\ncycles,12000\n"; err != nil || out.String() != want {
		t.Errorf("%v, got %q", err, out.String())
	}
}

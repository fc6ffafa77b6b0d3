package figures

import (
	"fmt"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/stream/delimited"
)

func parseText(text, column string) (*Table, error) {
	lines, err := delimited.ReadLines(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return parse(lines, column)
}

func read(text, column string) string {
	table, err := parseText(text, column)
	if err != nil {
		return err.Error()
	}
	var rows []string
	for _, f := range table.Figures {
		value := "blank"
		if f.Value != nil {
			value = fmt.Sprint(*f.Value)
		}
		rows = append(rows, strings.TrimSpace(f.File+" "+f.Function+"="+value))
	}
	return strings.Join(rows, "; ")
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	for _, c := range [][3]string{
		{"f,1\ng,2.5\n", "", "f=1; g=2.5"},
		{"a.o,f,1\n", "", "a.o f=1"},
		{"routine,score\nf,n/a\ng,2\n", "", "f=blank; g=2"},
		{"\ufeffReport, 2024\r\n\r\nFunction Name;Cost\r\n\"f(int; int)\";1.234,5\r\ng;\r\n", "", "f(int; int)=1234.5; g=blank"},
		{"name\tsize\tcost\nf(a, b)\t1\t\"1,200.0\"\n", "Cost", "f(a, b)=1200"},
		{",function,cost\n0,f,3\n,function,cost\n1,g,4\n,Total,7\n", "", "f=3; g=4"},
		{"| function | cost |\n|---|--:|\n| f | 3 |\n", "", "f=3"},
		{"function,cost\ng,1\nf(a,b),3\n", "", "line 3 has 3 cells"},
		{"function,cost\ng,1\nf,cheap\n", "", `line 3: "cheap" is not a number`},
		{"function;cost\nf;1.234\n", "", `line 2: "1.234" may have a decimal mark`},
		{"function,cost\nf,1\n", "size", `no column of figures is headed "size"`},
		{"name\tcost\nf\t1,200\n", "", `line 2: "1,200" may have`},
		{"name,cost\n\"f\ng\",1\n", "", "line 2: a quote is not closed"},
		{"name;co\xfbt\nf;1\xa0234,5\n", "", "f=1234.5"},
		{"Report, 2024\nname|cost\n\"f(a, b)\"|\"3\" \ng|4\n", "", "f(a, b)=3; g=4"},
		{"f,1,2\n", "", "line 1 has several figures"},
		{"", "", "no row has a function"},
	} {
		if got := read(c[0], c[1]); !strings.HasPrefix(got, c[2]) || strings.Contains(c[2], "=") && got != c[2] {
			t.Errorf("%q: got %q, want %q", c[0], got, c[2])
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("title\nfile;function;cost\na;\"f\";1,5\n")
	f.Add("f,n/a\ng,1\n")
	f.Fuzz(func(t *testing.T, text string) {
		if table, err := parseText(text, ""); err == nil {
			for _, figure := range table.Figures {
				if figure.Function == "" {
					t.Error("a figure without a function")
				}
			}
		}
	})
}

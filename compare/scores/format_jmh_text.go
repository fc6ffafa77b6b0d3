package scores

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/stream/pattern"
	"github.com/proflens/proflens/internal/warn"
)

// A jmhRow is a line of JMH's table, in text or CSV. A secondary metric follows its benchmark's name and a colon.
type jmhRow struct {
	jmhResult
	unit string
	// margin is half of the 99.9% interval. JMH has none for a sum, a percentile or fewer than three iterations.
	n, score, margin float64
}

func (s *source) addJMHRow(r jmhRow) error {
	var secondary string
	r.Benchmark, secondary, _ = strings.Cut(r.Benchmark, ":")
	key := s.jmhKey(r.jmhResult, secondary)
	switch {
	case r.n > 2 && r.margin >= 0:
		return s.addEstimate(key, r.unit, r.n, r.score, deviationOf(r.margin, r.n))
	case r.n > 1 && secondary == "":
		s.warn(warn.SpreadUnknown.New())
	}
	return s.addIterations(key, r.unit, []float64{r.score})
}

var jmhColumns = columns{"Benchmark", "Mode", "Threads", "Samples", "Unit"}

func (s *source) readJMHCSV(lines []string) error {
	return s.readRecords(lines, jmhColumns, func(r *record) error {
		score := "Score"
		if r.column(score) < 0 { // before 1.0
			score = "Mean"
		}
		row := jmhRow{unit: r.text("Unit"), n: r.number("Samples"), margin: -1}
		row.jmhResult = jmhResult{Benchmark: r.text("Benchmark"), Mode: r.text("Mode"),
			Threads: int(r.number("Threads")), Params: map[string]any{}}
		if isAbsent(r.text(score)) {
			s.warn(warn.JSONValuesNotFinite.New(row.Benchmark))
			return nil
		}
		if row.score = r.number(score); !isAbsent(r.text(score + " Error")) {
			row.margin = r.number(score + " Error")
		}
		for i, heading := range r.names {
			if kind, name, _ := strings.Cut(heading, ": "); isOneOf(kind, "Param") && r.Cell(i) != "" {
				row.Params[name] = r.Cell(i)
			}
		}
		return s.addJMHRow(row)
	})
}

var (
	jmhHeader = pattern.Lazy(`^([\s/*#>]*(?:\[\w+\] +)?)Benchmark((?:\s+\(\S+\))*)\s+Mode\s+(?:Cnt|Samples)\s+(?:Score|Mean)\s.*Units\b`)
	// jmhLine allows for any encoding of "±", and for a score too small to print, such as "≈ 10⁻⁴".
	jmhLine = pattern.Lazy(`^(\S+)(.*)\s(thrpt|avgt|sample|ss)\s+(?:(\d+)\s+)?(-?\d+[.,]\d+|NaN|[^\d\s]+ (?:0|10\S+))` +
		`(?:\s+(?:[^\d\s]{1,3}\s*)?(\d+[.,]\d+|NaN))?\s+(\S+)\s*$`)
	jmhParam = pattern.Lazy(`\(\S+\)`)
)

func (s *source) readJMHText(lines []string) error {
	var header []string
	for i, line := range lines {
		if match := jmhHeader().FindStringSubmatch(line); match != nil {
			header = match
		}
		if header == nil {
			continue
		}
		match := jmhLine().FindStringSubmatch(strings.TrimLeft(strings.TrimPrefix(line, header[1]), " \t")) // sbt puts "[info] " first
		if match == nil {
			continue
		}
		// JMH follows the locale's decimal mark, and never groups thousands.
		number := func(text string, otherwise float64) float64 {
			if value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); err == nil && finite(value) != nil {
				return value
			}
			return otherwise
		}
		if !isNumber(match[5]) {
			s.warn(warn.ScoreApproximate.New(match[1]))
			continue
		}
		params, err := jmhParams(header[2], len(match[1])-len("Benchmark"), match[2])
		row := jmhRow{jmhResult{Benchmark: match[1], Mode: match[3], Params: params}, match[7],
			number(match[4], 1), number(match[5], 0), number(match[6], -1)}
		if err := cmp.Or(err, s.addJMHRow(row)); err != nil {
			return atLine(i+1, err)
		}
	}
	return nil
}

// jmhParams matches values to headings. The values start shift columns further right.
func jmhParams(headings string, shift int, text string) (map[string]any, error) {
	spans, values := jmhParam().FindAllStringIndex(headings, -1), strings.Fields(text)
	if len(values) != len(spans) { // a value is empty or has spaces, but each ends where its heading does
		values = nil
		runes, from := []rune(text), 0
		for _, span := range spans {
			to := span[1] - shift
			if to < from || to > len(runes) {
				break
			}
			values, from = append(values, strings.TrimSpace(string(runes[from:to]))), to
		}
		if len(values) != len(spans) || strings.TrimSpace(string(runes[from:])) != "" {
			return nil, errors.New("its parameters do not fit the header's; run JMH with -rf json")
		}
	}
	params := map[string]any{}
	for i, span := range spans {
		if values[i] != "N/A" {
			params[headings[span[0]+1:span[1]-1]] = values[i]
		}
	}
	return params, nil
}

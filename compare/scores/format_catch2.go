package scores

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/stream/pattern"
)

// A benchmark is named with its test case and sections, because only those make it unique.
func catch2Key(seen namesakes, scope []string, name string) seriesKey {
	return seriesKey{seen.distinct(strings.Join(append(slices.Clone(scope), name), "/")), "time", ""}
}

func isCatch2XML(lines []string) bool {
	has := func(tag string) bool {
		return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, tag) })
	}
	return has("<Catch") && has("<BenchmarkResults ")
}

// A catch2Element is the run, a group, a test case or a section.
type catch2Element struct {
	XMLName    xml.Name
	Name       string `xml:"name,attr"`
	Benchmarks []struct {
		Name     string       `xml:"name,attr"`
		Samples  float64      `xml:"samples,attr"`
		Mean     *catch2Value `xml:"mean"`
		Standard catch2Value  `xml:"standardDeviation"`
	} `xml:"BenchmarkResults"`
	Children []catch2Element `xml:",any"`
}

type catch2Value struct {
	Value float64 `xml:"value,attr"`
}

func (s *source) readCatch2XML(lines []string) error {
	decoder := xml.NewDecoder(strings.NewReader(strings.Join(lines, "\n")))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // the lines are decoded already
	for {
		var run catch2Element
		if err := decoder.Decode(&run); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := s.addCatch2(run, nil, namesakes{}); err != nil {
			return err
		}
	}
}

func (s *source) addCatch2(e catch2Element, scope []string, seen namesakes) (err error) {
	if isOneOf(e.XMLName.Local, "TestCase", "Section") {
		scope = append(slices.Clone(scope), e.Name)
	}
	for _, b := range e.Benchmarks {
		switch key := catch2Key(seen, scope, b.Name); {
		case b.Mean == nil:
			s.fail(key.benchmark, "")
		case b.Standard.Value == 0: // --benchmark-no-analysis
			err = cmp.Or(err, s.addIterations(key, "ns", []float64{b.Mean.Value}))
		default:
			err = cmp.Or(err, s.addEstimate(key, "ns", b.Samples, b.Mean.Value, b.Standard.Value))
		}
	}
	for _, child := range e.Children {
		err = cmp.Or(err, s.addCatch2(child, scope, seen))
	}
	return err
}

const catch2Time = `(\d[\d.e+-]*) (ns|us|ms|s|m)`

var (
	catch2Header = pattern.Lazy(`^\s*benchmark name\s+samples\s+iterations\s+(\w+)`)
	catch2First  = pattern.Lazy(`^(.*?)\s+(\d+)\s+\d+\s+` + catch2Time + `$`)
	catch2Next   = pattern.Lazy(`^` + catch2Time + `\s+` + catch2Time + `\s+` + catch2Time + `$`)
)

// A catch2Console reads the console's report. A benchmark has a line with its
// count, which the rest of a long name precedes, one with its mean, and one with its SD.
type catch2Console struct {
	*source
	seen namesakes
	// text holds the lines since the last rule or result, and scope the title of the table.
	text, scope []string
	inTable     bool
	analysed    bool
	// rows are the matches of the benchmark that is being read.
	rows [][]string
	key  seriesKey
}

func (s *source) readCatch2Text(lines []string) error {
	c := catch2Console{source: s, seen: namesakes{}}
	var title []string
	for i, line := range lines {
		line = strings.TrimSpace(line)
		header := catch2Header().FindStringSubmatch(line)
		switch {
		case line == "":
		case strings.HasPrefix(line, "-----"):
			title, c.text = c.text, nil
		case strings.HasPrefix(line, "....."): // it follows a title and its source position
			c.scope, c.text, c.inTable = title, nil, false
		case strings.HasPrefix(line, "====="):
			c.seen, c.text, c.inTable = namesakes{}, nil, false
		case header != nil:
			c.inTable, c.analysed, c.text = true, header[1] != "mean", nil
		default:
			if err := c.line(line); err != nil {
				return atLine(i+1, err)
			}
		}
	}
	if c.rows != nil {
		return fmt.Errorf("the report ends before the result of %s", c.key.benchmark)
	}
	return nil
}

func (c *catch2Console) line(line string) error {
	first, next := catch2First().FindStringSubmatch(line), catch2Next().FindStringSubmatch(line)
	name, _, failed := strings.Cut(line, "Benchmark failed (")
	keyOf := func(end string) seriesKey {
		return catch2Key(c.seen, c.scope, strings.TrimSpace(strings.Join(append(c.text, end), " ")))
	}
	switch {
	case c.inTable && failed:
		if c.rows == nil {
			c.key = keyOf(name)
		}
		c.fail(c.key.benchmark, "")
		c.rows = nil
	case c.rows != nil && next != nil:
		c.rows = append(c.rows, next)
	case c.inTable && next != nil:
		return errors.New("it has a mean, but no line above it gives the benchmark's samples")
	case c.inTable && first != nil && c.rows != nil:
		return fmt.Errorf("%s has no result", c.key.benchmark)
	case c.inTable && first != nil:
		c.key, c.rows = keyOf(first[1]), [][]string{first}
	default:
		c.text = append(c.text, line)
		return nil
	}
	c.text = nil
	return c.finishBenchmark()
}

func (c *catch2Console) finishBenchmark() error {
	rows := c.rows
	if rows == nil || c.analysed && len(rows) < 3 {
		return nil
	}
	c.rows = nil
	nanoseconds := func(number, unit string) (float64, error) {
		return quantityIn("ns", number, cmp.Or(map[string]string{"m": "min"}[unit], unit))
	}
	if !c.analysed {
		mean, err := nanoseconds(rows[0][3], rows[0][4])
		return cmp.Or(err, c.addIterations(c.key, "ns", []float64{mean}))
	}
	n, countErr := quantityIn("", rows[0][2], "")
	mean, meanErr := nanoseconds(rows[1][1], rows[1][2])
	sd, sdErr := nanoseconds(rows[2][1], rows[2][2])
	return cmp.Or(countErr, meanErr, sdErr, c.addEstimate(c.key, "ns", n, mean, sd))
}

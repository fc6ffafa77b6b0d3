package scores

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/stream/delimited"
)

// An Input is one file of scores, in any format that the package knows.
type Input struct {
	// Path is for messages and default labels. It is never opened.
	Path string
	// Label, if set, names the file's side. Inputs with one label are pooled.
	Label  string
	Reader io.Reader
}

// ReadOptions settle what a file leaves open. The zero value infers it all.
type ReadOptions struct {
	// Decimal is the decimal mark, '.' or ','.
	Decimal rune
	// Columns says what the numeric columns of a table without labels are.
	Columns Columns
	// Roles gives columns, by name, the role of benchmark, label, metric, unit,
	// value, pair, status or ignore.
	Roles map[string]string
	// PathPattern, such as "app_c{cores}/exp_{set}.txt", takes parameters from
	// each path. {label} names the side, and {set} the counter set.
	PathPattern string
}

// Columns is a meaning of a wide table's columns.
type Columns string

// The meanings.
const (
	Sides   Columns = "sides"
	Metrics Columns = "metrics"
)

// Read gathers the inputs. Their labels are the sides, unless two files hold
// the same series or name no label: then the files are.
func Read(inputs []Input, options ReadOptions) (*Data, error) {
	pattern, err := compilePathPattern(options.PathPattern)
	if err != nil {
		return nil, err
	}
	sources := make([]*source, len(inputs))
	for i, input := range inputs {
		sources[i] = &source{Input: input, ReadOptions: options}
		if err := sources[i].read(); err != nil {
			return nil, fmt.Errorf("%s: %w", input.Path, err)
		}
	}
	if pattern != nil {
		err = labelByPath(sources, pattern)
	} else {
		chooseSides(sources)
	}
	if err != nil {
		return nil, err
	}
	return merge(sources)
}

var errNoScores = errors.New("no scores found; it should be CSV, a list of numbers, or the output of Go's benchmarks, hyperfine, " +
	"Google Benchmark, JMH, crosperf, perf stat, CrayPat or proflens bench --format json")

func (s *source) read() error {
	lines, err := delimited.ReadLines(s.Reader)
	if err != nil {
		return err
	}
	has := func(match func(string) bool) bool { return slices.ContainsFunc(lines, match) }
	switch {
	case has(isCrayPatBanner):
		err = s.readCrayPat(lines)
	case s.PathPattern != "" && !has(func(line string) bool { return strings.TrimSpace(line) != "" }):
		s.failWhole("the report is empty")
	case isJSON(lines):
		err = s.readJSON(strings.Join(lines, "\n"))
	case has(isGoResult):
		err = s.readGo(lines)
	case has(isPerfStatBanner):
		err = s.readPerfStat(lines)
	case has(isPerfStatRecord):
		err = s.readPerfStatRecords(lines)
	case has(isCrosperfHeader):
		err = s.readCrosperfTables(lines)
	case len(lines) > 0 && strings.HasPrefix(lines[0], "S'"):
		err = s.readCrosperfCache(lines[0])
	default:
		err = s.readTable(lines)
	}
	if err == nil && len(s.series.keys) == 0 && s.sweep == nil {
		err = errNoScores
	}
	if err != nil && s.PathPattern != "" && len(s.series.keys) == 0 {
		s.failWhole("the file holds no report")
		return nil
	}
	return err
}

package scores

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/proflens/proflens/internal/stream/delimited"
	"github.com/proflens/proflens/internal/stream/textin"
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
	// Format, one of [Formats], overrides the detection for every input.
	Format string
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
	if options.Format != "" {
		if _, err := formatNamed(options.Format); err != nil {
			return nil, err
		}
	}
	sources := make([]*source, len(inputs))
	for i, input := range inputs {
		sources[i] = &source{Input: input, ReadOptions: options}
		if err := sources[i].read(); err != nil {
			return nil, fmt.Errorf("%s: %w", input.Path, err)
		}
	}
	if len(sources) == 1 && sources[0].isLoneInteger() {
		return nil, fmt.Errorf("%s: %w", inputs[0].Path, unknownFormat("it is one whole number, with nothing to compare it to"))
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

func (s *source) read() error {
	lines, err := delimited.ReadLines(s.Reader)
	if err != nil {
		return err
	}
	for i, line := range lines {
		lines[i] = norm.NFC.String(line) // macOS writes an accent apart from its letter
	}
	switch {
	case slices.ContainsFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" }):
		err = s.readLines(lines)
	case s.PathPattern != "":
		s.failWhole("the report is empty")
	default:
		err = errors.New("no scores found: the file is empty")
	}
	if err == nil && len(s.series.keys) == 0 && s.sweep == nil {
		err = fmt.Errorf("no scores found: it was read as %s, but holds no result", s.format)
	}
	if err != nil && s.PathPattern != "" && len(s.series.keys) == 0 {
		s.failWhole("the file holds no report")
		return nil
	}
	return err
}

func (s *source) readLines(lines []string) error {
	if s.Format != "" {
		f, _ := formatNamed(s.Format) // Read has checked it
		if s.format = f.name; f.readText == nil {
			return s.readJSON(lines)
		}
		return f.readText(s, lines)
	}
	var jsonErr error
	if isJSON(lines) {
		// Some tools write lines of JSON among other text, and those have signatures of their own.
		if jsonErr = s.readJSON(lines); s.format != "" {
			return jsonErr
		}
	}
	at := slices.IndexFunc(formats, func(f format) bool { return f.inText != nil && f.inText(lines) })
	switch {
	case at >= 0 && jsonErr == nil && !hasOwnProse(formats[at].name) && textin.IsDocument(lines):
		return unknownFormat("it is a document that only quotes the format %s", formats[at].name)
	case at >= 0 && (jsonErr == nil || isJSONLines(formats[at].name)):
		s.format = formats[at].name
		return formats[at].readText(s, lines)
	case jsonErr != nil:
		return jsonErr
	}
	if err := checkIncomplete(lines); err != nil && len(s.Roles) == 0 {
		return err
	}
	s.format = tableFormat
	return s.readTable(lines)
}

func isJSONLines(format string) bool {
	return strings.HasSuffix(format, "-json") || format == "libtest"
}

// hasOwnProse is true of the reports that explain themselves at length.
func hasOwnProse(format string) bool {
	return format == "craypat" || strings.HasPrefix(format, "spec-")
}

// isLoneInteger is true of a file such as a version or a process's ID.
func (s *source) isLoneInteger() bool {
	only := s.series.values[seriesKey{defaultBenchmark, roleValue, ""}]
	return s.Format+s.PathPattern == "" && s.format == tableFormat && len(s.series.keys) == 1 && only != nil && only.Unit == "" &&
		only.Failed == 0 && len(only.Values) == 1 && only.Values[0] == math.Trunc(only.Values[0])
}

package golden

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// Formats are the values of --format that a case runs with.
var Formats = []string{"text", "markdown", "csv", "json"}

// Dir holds the cases, their text inputs and their golden output.
func Dir() string { return filepath.Join(fixture.Root(), "cmd", "proflens", "testdata", "golden") }

// A Case is a line of a cases file.
type Case struct {
	// Name is COMMAND/NAME.
	Name    string
	Script  string
	Formats []string
	masks   []*regexp.Regexp
}

// Path is where the case's golden output is kept.
func (c Case) Path() string { return filepath.Join(Dir(), c.Name+".golden") }

// Cases reads every cases file.
func Cases(t testing.TB) []Case {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(Dir(), "*.cases"))
	if len(files) == 0 {
		t.Fatalf("no cases in %s", Dir())
	}
	var cases []Case
	for _, file := range files {
		cases = append(cases, readCases(t, file)...)
	}
	return cases
}

var caseLine = regexp.MustCompile(`^([a-z0-9-]+): +(.+)$`)

func readCases(t testing.TB, file string) (cases []Case) {
	content, err := os.ReadFile(file)
	check(t, err)
	next := Case{Formats: Formats}
	for i, line := range strings.Split(string(content), "\n") {
		word, rest, _ := strings.Cut(line, " ")
		parts := caseLine.FindStringSubmatch(line)
		switch {
		case line == "" || word == "#":
		case word == "formats":
			next.Formats = strings.Fields(rest)
		case word == "mask":
			mask, err := regexp.Compile("(?m)" + rest)
			check(t, err)
			next.masks = append(slices.Clip(next.masks), mask)
		case parts != nil:
			next.Name, next.Script = strings.TrimSuffix(filepath.Base(file), ".cases")+"/"+parts[1], parts[2]
			if slices.ContainsFunc(cases, func(c Case) bool { return c.Name == next.Name }) {
				t.Fatalf("%s:%d: a second case called %s", file, i+1, parts[1])
			}
			cases = append(cases, next)
		default:
			t.Fatalf("%s:%d: neither a case nor a mask", file, i+1)
		}
	}
	return cases
}

// An Outcome is what one run of a case gave.
type Outcome struct {
	Status         int
	Stdout, Stderr string
	// File is the text at $OUT.
	File string
}

const prelude = `proflens() { command=$1; shift; "$PROFLENS" "$command" --format="$FORMAT" "$@"; }` + "\n"

// Run runs the case with a program in the folder of inputs. Cases may run at the same time.
func (c Case) Run(t testing.TB, program, inputs, format string) Outcome {
	t.Helper()
	out := filepath.Join("out", strings.ReplaceAll(c.Name, "/", "-"))
	home := filepath.Join(inputs, out+".home")
	check(t, os.MkdirAll(home, 0o755))
	defer os.RemoveAll(home)
	defer os.RemoveAll(filepath.Join(inputs, out))

	cmd := exec.CommandContext(t.Context(), "sh", "-c", prelude+c.Script)
	cmd.Dir = inputs
	path := filepath.Dir(testenv.Tool(t, "clang")) + ":/usr/bin:/bin"
	cmd.Env = []string{"PATH=" + path, "LC_ALL=C", "TZ=UTC", "HOME=" + home, "PROFLENS=" + program, "FORMAT=" + format, "OUT=" + out}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	file, _ := os.ReadFile(filepath.Join(inputs, out)) // most cases write none
	if !utf8.Valid(file) || bytes.IndexByte(file, 0) >= 0 {
		file = []byte("(binary)\n")
	}
	return Outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String(), string(file)}
}

// Transcript runs the case in each format. It leaves out a part that is as it was in the format before.
func (c Case) Transcript(t testing.TB, program, inputs string) string {
	t.Helper()
	var text strings.Builder
	fmt.Fprintf(&text, "$ %s\n", c.Script)
	before := map[string]string{}
	for _, format := range c.Formats {
		got := c.Run(t, program, inputs, format)
		fmt.Fprintf(&text, "==== %s: exit %d\n", format, got.Status)
		for _, part := range [][2]string{{"stdout", got.Stdout}, {"stderr", got.Stderr}, {"$OUT", got.File}} {
			name, content := part[0], c.mask(strings.ReplaceAll(part[1], inputs, maskedInputs))
			if content != before[name] {
				fmt.Fprintf(&text, "---- %s\n%s", name, content)
			}
			before[name] = content
		}
	}
	return text.String()
}

var padding = regexp.MustCompile(`( ) +|(---)-+`)

func (c Case) mask(text string) string {
	if len(c.masks) == 0 {
		return text
	}
	for _, mask := range c.masks {
		var kept strings.Builder
		end := 0
		for _, match := range mask.FindAllStringSubmatchIndex(text, -1) {
			from, to, mark := match[0], match[1], ""
			if len(match) > 2 && match[2] >= 0 {
				from, to, mark = match[2], match[3], "…"
			}
			kept.WriteString(text[end:from] + mark)
			end = to
		}
		text = kept.String() + text[end:]
	}
	return padding.ReplaceAllString(text, "$1$2")
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The folder of inputs has a path of one length everywhere, because columns are padded to it.
const (
	inputsPrefix = "/tmp/proflens-golden-"
	maskedInputs = inputsPrefix + "XXXXXXXX"
)

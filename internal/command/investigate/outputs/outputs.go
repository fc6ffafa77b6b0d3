// Package outputs tells whether builds print the same, although a part of what
// each prints may change with every run. Start at [Tally].
package outputs

import (
	"bufio"
	"errors"
	"hash/fnv"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/proflens/proflens/internal/command/investigate/judge"
	"github.com/proflens/proflens/internal/stream/pattern"
)

const (
	// mostLines is how many lines of a run are compared one by one. The rest count as one.
	mostLines = 2000
	// mostQuoted is the length at which a line is cut for a report.
	mostQuoted = 60
)

// clockReading matches a duration or a rate, which differs between builds because their speed does.
var clockReading = pattern.Lazy(`(?i)\d[\d.,]*(e[-+]?\d+)?\s*` +
	`(([nuµm]?s|m?secs?|(nano|micro|milli)?seconds?|cycles|ticks|fps|[kmg]?flops|mips)\b|[\pL ]{0,16}(/|per )(s|secs?|second)\b)|` +
	`\b(time|elapsed|took|duration|speed|throughput|rate)\b[\pL ()/]{0,16}[:= ]\s*\d[\d.,]*`)

// A Tally is what the runs of one build printed. It is stored, so that later runs can add to it.
type Tally struct {
	Runs int `json:"runs"`
	// Digest is of the first run's output, and Varies is set once another's differs.
	Digest uint64 `json:"digest,string"`
	Varies bool   `json:"varies"`
	// Always holds the lines that every run printed. Ever holds the digests of those that any did.
	Always []Line   `json:"always"`
	Ever   []uint32 `json:"ever"`
	// Lines is the least and the most that a run printed.
	Lines [2]int `json:"lines"`
}

// A Line is a line's digest and its start.
type Line struct {
	Digest uint32 `json:"digest"`
	Text   string `json:"text"`
}

// Masks hide what may differ although the job is the same.
type Masks struct {
	// Names are the build's own paths, longest first.
	Names []string
	// Patterns match a score, and what the user wants ignored.
	Patterns []*regexp.Regexp
}

func (m Masks) apply(line string) string {
	for _, name := range m.Names {
		line = strings.ReplaceAll(line, name, "{}")
	}
	for _, pattern := range m.Patterns {
		line = pattern.ReplaceAllLiteralString(line, "…")
	}
	return clockReading().ReplaceAllLiteralString(line, "…")
}

// Add counts the output of one run.
func (t *Tally) Add(output io.Reader, masks Masks) error {
	lines, count, digest, err := read(output, masks)
	if err != nil {
		return err
	}
	var digests []uint32
	for _, line := range lines {
		digests = append(digests, line.Digest)
	}
	slices.Sort(digests)
	if t.Runs == 0 {
		t.Digest, t.Always, t.Lines = digest, lines, [2]int{count, count}
	}
	t.Runs++
	t.Varies, t.Lines = t.Varies || digest != t.Digest, [2]int{min(t.Lines[0], count), max(t.Lines[1], count)}
	t.Always = slices.DeleteFunc(t.Always, func(line Line) bool { return !holds(digests, line) })
	if len(t.Ever) < 10*mostLines {
		t.Ever = slices.Compact(slices.Sorted(slices.Values(append(t.Ever, digests...))))
	}
	return nil
}

func holds(sorted []uint32, line Line) bool {
	_, found := slices.BinarySearch(sorted, line.Digest)
	return found
}

func read(output io.Reader, masks Masks) (lines []Line, count int, digest uint64, err error) {
	whole, reader := fnv.New64a(), bufio.NewReader(output)
	for ; err == nil && count < mostLines; count++ {
		var raw []byte
		raw, err = reader.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			err = nil // a long line counts as several
		}
		if len(raw) == 0 {
			break
		}
		text := masks.apply(string(raw))
		_, _ = io.WriteString(whole, text)
		lines = append(lines, newLine(text, quote(text)))
	}
	if err == nil {
		rest := fnv.New64a()
		var size int64
		if size, err = io.Copy(rest, reader); size > 0 {
			_, _ = whole.Write(rest.Sum(nil))
			lines = append(lines, newLine(string(rest.Sum(nil)), ""))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return lines, count, whole.Sum64(), err
}

func newLine(content, text string) Line {
	hash := fnv.New32a()
	_, _ = io.WriteString(hash, content)
	return Line{hash.Sum32(), text}
}

// quote is empty for what is not text.
func quote(line string) string {
	if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
		return ""
	}
	runes := []rune(strings.TrimSpace(line))
	if len(runes) > mostQuoted {
		return string(runes[:mostQuoted]) + "…"
	}
	return string(runes)
}

// Compare says whether two builds did the same job. Either tally may be nil.
func Compare(base, build *Tally) judge.Job {
	job := judge.Job{Output: judge.NotCompared}
	if base == nil || build == nil {
		return job
	}
	onlyBase, onlyBuild := base.only(build), build.only(base)
	steady := !base.Varies && !build.Varies
	switch {
	case min(base.Runs, build.Runs) == 0:
	case base.Lines[1]+build.Lines[1] == 0:
		job.Output = judge.Silent
	case steady && base.Digest == build.Digest:
		job.Output = judge.SameOutput
	case min(base.Runs, build.Runs) < 2: // too few to know what varies
	case steady, onlyBase != nil && onlyBuild != nil,
		onlyBase != nil && build.Lines[1] < base.Lines[0], onlyBuild != nil && base.Lines[1] < build.Lines[0]:
		job.Output = judge.Differs
		if onlyBase != nil {
			job.BaseLine = onlyBase.Text
		}
		if onlyBuild != nil {
			job.BuildLine = onlyBuild.Text
		}
	default:
		job.Output = judge.Varies
	}
	return job
}

// only returns the first line that t always printed and other never did, or nil.
func (t *Tally) only(other *Tally) *Line {
	if i := slices.IndexFunc(t.Always, func(line Line) bool { return !holds(other.Ever, line) }); i >= 0 {
		return &t.Always[i]
	}
	return nil
}

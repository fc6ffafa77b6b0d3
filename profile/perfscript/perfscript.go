// Package perfscript reads what perf script prints, with any of the usual
// fields, call chains, branch stacks and mapping events. Start with [Read].
package perfscript

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/proflens/proflens/internal/stream/textin"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/meter"
	"github.com/proflens/proflens/profile/internal/tally"
	"github.com/proflens/proflens/profile/internal/timespan"
)

const (
	maxDepth  = 1 << 16
	maxTitles = 50
)

// Detect reports whether a file that starts with head is perf script's output.
func Detect(head []byte) bool {
	r := newReader(profile.ReadOptions{LeafOnly: true}, nil)
	_ = r.scan(bytes.NewReader(head)) // head may end anywhere
	r.closeSample()
	others := r.skipped
	if r.untimed { // any indented number passes for an address, so much text before it counts against it
		others += max(0, r.titles-maxTitles)
	}
	return r.samples > 0 && r.samples+r.frames > others || len(r.tracker.Mappings) > 0
}

// Read reads perf script's output. Functions have the names that perf gave
// them. Bare addresses have a mapping if the text was made with --show-mmap-events.
func Read(r io.Reader, options profile.ReadOptions) (*profile.Profile, error) {
	return timespan.Read(meter.New(r, options.Progress), options, pass)
}

func pass(input io.Reader, options profile.ReadOptions, spans timespan.Spans) (*profile.Profile, *tally.Tally, error) {
	r := newReader(options, spans)
	if err := r.scan(input); err != nil {
		return nil, nil, err
	}
	p, err := r.finish()
	return p, r.tally, err
}

// A parser groups lines into samples.
type parser struct {
	// open is the sample that further lines may add to, and heading the number
	// of its first line if that might yet prove to be mere text.
	open    sample
	heading int
	// samples and frames count what was understood, and skipped what was not.
	samples, frames, skipped, firstSkipped int
	// titles counts the lines before the first sample.
	titles int
}

func (r *reader) scan(input io.Reader) error {
	lines := textin.NewScanner(input)
	for lines.Scan() {
		if err := r.line(lines.Text(), lines.Number()); err != nil {
			return lines.Errorf("%w", err)
		}
	}
	r.closeSample()
	return lines.Err()
}

func (r *reader) line(line string, number int) error {
	text := strings.TrimSpace(line)
	switch {
	case strings.ContainsRune(line, 0):
		return errors.New("binary data interrupts the text; the file is corrupt")
	case text == "":
		// Some editors put a blank line after each line, and a heading alone is no sample yet.
		if r.heading == 0 || len(r.open.frames) > 0 {
			r.closeSample()
		}
		return nil
	case r.isComment(line):
		r.comment(text)
		return nil
	}
	if record, found := findRecord(line); found {
		r.closeSample()
		return r.sideband(record)
	}

	next := sample{branches: r.spareBranches[:0]}
	line = cutRegistersAndBytes(next.cutBranches(line))
	r.spareBranches = next.branches
	if strings.TrimSpace(line) == "" {
		if len(r.open.frames) == 0 && r.heading == 0 || r.open.inline {
			r.closeSample()
		}
		r.open.branches, r.open.untaken = append(r.open.branches, next.branches...), r.open.untaken+next.untaken
		r.closeSample()
		return nil
	}
	if line[0] != '\t' {
		next.parseHeading(line)
	}
	if added, err := r.extend(line, &next); added || err != nil {
		return err
	}
	r.closeSample()
	next.branches = append(r.open.branches, next.branches...)
	r.open, r.heading = next, number
	return nil
}

// extend adds a frame, or a frame's source position, to the open sample if the
// line is one. asHeading is how the line reads otherwise.
func (r *reader) extend(line string, asHeading *sample) (bool, error) {
	s := &r.open
	f, isFrame := parseFrame(line)
	// A paste may have turned the tab before a frame into spaces.
	untabbed := line[0] == ' ' && (r.heading != 0 || len(s.frames) > 0) && !s.inline && !asHeading.hasTime && len(asHeading.branches) == 0
	switch {
	case isFrame && (line[0] == '\t' || untabbed && (s.hasTime || s.hasID || len(s.frames) > 0)):
		if s.inline {
			r.closeSample()
		}
		if len(s.frames) == maxDepth {
			return false, fmt.Errorf("the call chain is deeper than the limit of %d frames", maxDepth)
		}
		s.frames, s.branches = append(s.frames, f), append(s.branches, asHeading.branches...)
		s.untaken += asHeading.untaken
		r.frames++
		return true, nil
	case line[0] == '\t' && len(s.frames) > 0:
		return false, fmt.Errorf("a frame of a call chain must start with an address in hex, and not with %.24q", strings.TrimSpace(line))
	case len(s.frames) > 0 && strings.HasPrefix(line, "  ") && line[2] != ' ' && !asHeading.hasTime && !asHeading.inline:
		last := &s.frames[len(s.frames)-1]
		position, inlined := strings.CutSuffix(strings.TrimSpace(line), " (inlined)")
		last.position, last.inlined = position, last.inlined || inlined
		return true, nil
	}
	return false, nil
}

// closeSample counts the open sample, if it proved to be one.
func (r *reader) closeSample() {
	s := &r.open
	switch {
	case len(s.frames)+len(s.branches)+s.untaken > 0, s.hasTime && (s.hasID || s.event != ""):
		r.samples++
		r.count(s)
	case r.heading != 0 && r.samples == 0:
		r.titles++
	case r.heading != 0:
		if r.skipped++; r.skipped == 1 {
			r.firstSkipped = r.heading
		}
	}
	r.open, r.heading = sample{frames: s.frames[:0], branches: s.branches[:0]}, 0
}

// isComment tells a comment from a sample of a command whose name starts like one.
func (r *reader) isComment(line string) bool {
	if line[0] != '#' && !strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "```") {
		return false
	}
	var s sample
	s.parseHeading(line)
	return len(s.comm) > maxComm || !s.hasTime && (!s.hasID || s.event == "" && r.samples == 0 && strings.HasPrefix(line, "# "))
}

// comment takes what perf script --header says of the machine.
func (r *reader) comment(text string) {
	key, value, _ := strings.Cut(strings.TrimPrefix(text, "# "), " : ")
	switch host := &r.profile.Host; key {
	case "hostname":
		host.Name = value
	case "os release":
		host.KernelRelease = value
	case "arch":
		host.Arch = value
	case "cpudesc":
		host.CPU = value
	case "cmdline":
		r.profile.Command = strings.Fields(value)
	}
}

package witness

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Perf asks perf about one recording. Its paths must be absolute.
type Perf struct {
	Tool
	Recording                  string
	Symfs, BuildIDDir, Vmlinux string
}

// command returns the arguments with which a subcommand reads the recording.
func (p Perf) command(subcommand string, flags ...string) []string {
	var args []string
	if p.BuildIDDir != "" {
		args = append(args, "--buildid-dir", p.BuildIDDir)
	}
	args = append(args, subcommand, "-i", p.Recording)
	if p.Symfs != "" {
		args = append(args, "--symfs", p.Symfs)
	}
	if p.Vmlinux != "" {
		args = append(args, "--vmlinux", p.Vmlinux)
	}
	return append(args, flags...)
}

func (p Perf) run(ctx context.Context, each func([]byte), subcommand string, flags ...string) error {
	// Without --force, perf refuses a file that another user owns.
	return p.Tool.run(ctx, nil, each, append(p.command(subcommand, flags...), "--force", "--no-demangle", "--no-itrace")...)
}

// An Answer is what perf said of all the samples at an address in one file.
type Answer struct {
	Address uint64
	Path    string
	// Name is empty if perf has none. Offset is the distance from its start.
	Name    string
	Offset  uint64
	Samples int64
	// Time is the timestamp of one of the samples, in perf's notation.
	Time string
}

// Names returns perf script's name for every sampled address. timed says
// whether the samples have timestamps.
func (p Perf) Names(ctx context.Context, timed bool) ([]*Answer, error) {
	var answers []*Answer
	byText := map[string]*Answer{}
	err := p.run(ctx, func(line []byte) {
		stamp, text := cutTime(line, timed)
		answer, seen := byText[string(text)]
		if !seen {
			answer = parseAnswer(string(text))
			if answer != nil {
				answer.Time = string(stamp)
				answers = append(answers, answer)
			}
			byText[string(text)] = answer
		}
		if answer != nil {
			answer.Samples++
		}
	}, "script", "--hide-call-graph", "--ns", "-F", fields("ip,sym,symoff,dso", timed))
	return answers, err
}

func fields(list string, timed bool) string {
	if timed {
		return "time," + list
	}
	return list
}

func cutTime(line []byte, timed bool) (stamp, rest []byte) {
	if !timed {
		return nil, line
	}
	stamp, rest, _ = bytes.Cut(line, []byte(":"))
	return bytes.TrimSpace(stamp), rest
}

// parseAnswer reads "ADDRESS NAME+0xOFFSET (PATH)". Both a JIT's names and
// paths may hold spaces and brackets.
func parseAnswer(text string) *Answer {
	address, rest, ok := cutAddress(text)
	rest, closed := strings.CutSuffix(rest, ")")
	if !ok || !closed {
		return nil
	}
	if path, unnamed := strings.CutPrefix(rest, "[unknown] ("); unnamed {
		return &Answer{Address: address, Path: path}
	}
	for end := len(rest); ; {
		end = strings.LastIndex(rest[:end], "+0x")
		if end < 0 {
			return nil
		}
		digits, path, found := strings.Cut(rest[end+len("+0x"):], " (")
		if offset, err := strconv.ParseUint(digits, 16, 64); found && err == nil {
			return &Answer{Address: address, Path: path, Name: rest[:end], Offset: offset}
		}
	}
}

func cutAddress(text string) (address uint64, rest string, ok bool) {
	digits, rest, _ := strings.Cut(strings.TrimSpace(text), " ")
	address, err := strconv.ParseUint(digits, 16, 64)
	return address, rest, err == nil
}

// Report returns perf report's listing by function, with sample counts.
func (p Perf) Report(ctx context.Context) ([]byte, error) {
	var text []byte
	err := p.run(ctx, func(line []byte) { text = append(append(text, line...), '\n') },
		"report", "--stdio", "--stdio-color=never", "--show-nr-samples", "--sort=dso,sym", "--percent-limit=0",
		"--no-children", "--call-graph=none", "--no-branch-stack", "--no-group", "--no-inline")
	return text, err
}

// Sources returns the source line of the answers' samples, and the inlined
// frames where perf gives any. perf asks addr2line again for each sample, so it
// is shown only one of each answer. Without timestamps it must see them all.
func (p Perf) Sources(ctx context.Context, answers []*Answer, timed bool) (map[*Answer][]Frame, error) {
	flags := []string{"--ns", "--full-source-path", "-F", fields("ip,sym,srcline", timed)}
	if timed {
		flags = append(flags, "--inline", "--max-stack=1", "--time", instants(answers))
	} else {
		flags = append(flags, "--hide-call-graph")
	}
	parser := sourceParser{timed: timed, samples: map[string]*sourceSample{}}
	if err := p.run(ctx, parser.line, "script", flags...); err != nil {
		return nil, err
	}
	sources := map[*Answer][]Frame{}
	for _, answer := range answers {
		key := answer.Time
		if !timed {
			key = sampleKey(answer.Address, answer.Name)
		}
		if sample := parser.samples[key]; sample != nil && !sample.ambiguous && len(sample.frames) > 0 {
			sources[answer] = sample.frames
		}
	}
	return sources, nil
}

// instants writes a span of no length for each answer, in the order that --time requires.
func instants(answers []*Answer) string {
	var spans []string
	for _, answer := range answers {
		spans = append(spans, answer.Time+","+answer.Time)
	}
	slices.SortFunc(spans, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return strings.Join(slices.Compact(spans), " ")
}

func sampleKey(address uint64, name string) string { return fmt.Sprintf("%x %s", address, name) }

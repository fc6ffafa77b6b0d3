package main

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
)

// A tally counts the taken branches of one binary, by their addresses.
type tally map[uint64]float64

// A text is a binary's code, and where its functions start.
type text struct {
	path      string
	section   elf.SectionHeader
	code      []byte
	functions []uint64
}

// readText finds functions in the unwind tables, which stripped files keep.
func (s *session) readText(path string) text {
	file := must(elf.Open(path))
	defer file.Close()
	section := file.Section(".text")
	t := text{path: must(filepath.EvalSymlinks(path)), section: section.SectionHeader, code: must(section.Data())}
	for line := range strings.Lines(s.output(tool("readelf", "--debug-dump=frames,no-follow-links", path))) {
		if _, span, ok := strings.Cut(line, " pc="); ok {
			t.functions = append(t.functions, must(strconv.ParseUint(span[:16], 16, 64)))
		}
	}
	slices.Sort(t.functions)
	return t
}

// count leaves out returns, which Callgrind does not list, and the repeats of string instructions, which it does.
func (t text) count(counts tally, from uint64, times float64) {
	if at := from - t.section.Addr; at < uint64(len(t.code)) {
		if in, err := x86.Decode(t.code[at:]); err == nil && in.Branch != x86.NotBranch && in.Branch != x86.Return {
			counts[from] += times
		}
	}
}

func (t text) byFunction(counts tally) tally {
	sums := tally{}
	for address, count := range counts {
		next, _ := slices.BinarySearch(t.functions, address+1)
		sums[uint64(next)] += count
	}
	return sums
}

// exactBranches runs a program under Callgrind.
func (s *session) exactBranches(t text, program []string) tally {
	key := fmt.Sprintf("%q %x", program, t.code)
	listing := must(fixture.Cached("callgrind", key, func(path string) error {
		s.output(tool("valgrind", slices.Concat([]string{"--tool=callgrind", "--collect-jumps=yes", "--dump-instr=yes", "--dump-line=no",
			"--compress-pos=no", "--compress-strings=no", "--skip-plt=no", "--callgrind-out-file=" + path}, program)...))
		return nil
	}))
	counts, inBinary, times := tally{}, false, 0.0
	for line := range strings.Lines(string(must(os.ReadFile(listing)))) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		switch {
		case name == "ob":
			inBinary = value == t.path
		case name == "jump", name == "jcnd", name == "calls": // the next line has the source
			times = must(strconv.ParseFloat(value[:strings.IndexAny(value, "/ ")], 64))
		case strings.HasPrefix(line, "0x") && times > 0:
			if inBinary {
				t.count(counts, must(strconv.ParseUint(strings.Fields(line)[0], 0, 64)), times)
			}
			times = 0
		}
	}
	return counts
}

func (t text) addSampled(counts tally, recording string) {
	must(load.File(recording, profile.ReadOptions{Branches: func(stack *profile.BranchStack) {
		for _, branch := range stack.Branches {
			if m := branch.From.Mapping; m != nil && m.Path == t.path {
				t.count(counts, m.FileOffset(branch.From.Virtual)-t.section.Offset+t.section.Addr, 1)
			}
		}
	}}))
}

func (counts tally) total() (sum float64) {
	for _, count := range counts {
		sum += count
	}
	return sum
}

func (counts tally) overlap(other tally) (overlap float64) {
	total, otherTotal := counts.total(), other.total()
	for key := range counts {
		overlap += min(counts[key]/total, other[key]/otherTotal)
	}
	return overlap
}

package lbr

import (
	"errors"
	"slices"
	"strings"

	"github.com/proflens/proflens/profile"
)

// Counts are the edges and ranges of one or more recordings. They are keyed by
// file and offset, so processes with different load addresses add up.
type Counts struct {
	// Event names the events that were counted.
	Event string
	// Source says what recorded the branches.
	Source profile.BranchSource

	// files holds one mapping of each file; see fileKey.
	files  []*profile.Mapping
	fileOf map[fileKey]uint32
	// edges are taken branches, and ranges the code that ran from one branch's
	// target to the next one's source, both ends included.
	edges, ranges map[pair]tally
	// stacks counts the samples by the set of files that they touch.
	stacks map[string]int64
	skipped
}

// A place is an offset in Counts.files[file]. Where the recording does not say
// how the file was mapped, it is a virtual address.
type place struct {
	file   uint32
	offset uint64
}

type pair struct{ from, to place }

// A fileKey is equal for mappings whose offsets mean the same code.
type fileKey struct {
	path, buildID, doubt string
	id                   profile.FileID
	// segment tells apart the executable segments of one file.
	segment uint64
	virtual bool
	// anonymous code is a file of its own in each mapping.
	anonymous *profile.Mapping
}

func keyOf(m *profile.Mapping) fileKey {
	if m.CopyOf != nil || strings.HasPrefix(m.Path, "//") || strings.HasPrefix(m.Path, "/anon_hugepage") || strings.HasPrefix(m.Path, "/memfd:") {
		return fileKey{anonymous: m}
	}
	return fileKey{path: m.Path, buildID: m.BuildID, doubt: m.Doubt, id: m.File, segment: whole(m).Offset, virtual: m.End == 0}
}

func whole(m *profile.Mapping) *profile.Mapping {
	for m.SplitFrom != nil {
		m = m.SplitFrom
	}
	return m
}

// The reasons why a recording has no Counts.
var (
	ErrNoBranches = errors.New("it has no branch stacks; record with 'proflens record -b'")
	ErrCallStacks = errors.New("its branch stacks are in call-stack mode (--call-graph lbr), which holds the open calls and not the branches taken; record with -b")
)

// Counts returns what was added while p was read. It sums the events with the
// given indexes, or without any, all events that have branch stacks, such as
// one for each kind of core.
func (c *Counter) Counts(p *profile.Profile, events ...int) (*Counts, error) {
	counts := &Counts{Source: p.BranchSource}
	var names []string
	err := ErrNoBranches
	for i, event := range c.events[:min(len(c.events), len(p.Events))] {
		switch {
		case len(event.stacks) == 0, len(events) > 0 && !slices.Contains(events, i):
		case p.Events[i].CallStackBranches:
			err = ErrCallStacks
		default:
			names = append(names, p.Events[i].Name)
			counts.Merge(c.countsOf(event))
		}
	}
	if len(names) == 0 {
		return nil, err
	}
	counts.Event = strings.Join(names, ", ")
	return counts, nil
}

func (c *Counter) countsOf(event *eventCounter) *Counts {
	counts := &Counts{skipped: event.skipped}
	counts.prepare()
	// origins[slot] is the place of the slot's offset 0.
	origins := make([]place, len(c.slots)+1)
	for i, m := range c.slots {
		if m.CopyOf != nil {
			origins[i+1].offset = m.CopyOf.FileOffset(m.Start) - m.Offset
			m = m.CopyOf
		}
		origins[i+1].file = counts.intern(m)
	}
	at := func(slot uint32, offset uint64) place {
		return place{origins[slot].file, origins[slot].offset + offset}
	}
	for _, e := range event.steps.entries {
		to := at(e.toSlot, e.to)
		update(counts.edges, pair{at(e.fromSlot, e.from), to}, e.tally, (*tally).include)
		if e.nextSlot != 0 {
			update(counts.ranges, pair{to, at(e.nextSlot, e.next)}, e.tally, (*tally).include)
		}
	}
	for set, count := range event.stacks {
		counts.stacks[renumberSet(set, func(slot uint32) uint32 { return origins[slot].file })] += *count
	}
	return counts
}

// Merge adds the counts of another recording.
func (c *Counts) Merge(other *Counts) {
	c.prepare()
	if c.Event == "" {
		c.Event = other.Event
	}
	if c.Source == "" {
		c.Source = other.Source
	}
	files := make([]uint32, len(other.files))
	for i, m := range other.files {
		files[i] = c.intern(m)
	}
	merge := func(into, from map[pair]tally) {
		for p, t := range from {
			p.from.file, p.to.file = files[p.from.file], files[p.to.file]
			update(into, p, t, (*tally).add)
		}
	}
	merge(c.edges, other.edges)
	merge(c.ranges, other.ranges)
	for set, count := range other.stacks {
		c.stacks[renumberSet(set, func(file uint32) uint32 { return files[file] })] += count
	}
	c.zeroEntries += other.zeroEntries
	c.repeatedTops += other.repeatedTops
}

// Samples is the number of branch stacks, empty ones included.
func (c *Counts) Samples() (samples int64) {
	for _, count := range c.stacks {
		samples += count
	}
	return samples
}

func (c *Counts) prepare() {
	if c.fileOf == nil {
		c.fileOf, c.stacks = map[fileKey]uint32{}, map[string]int64{}
		c.edges, c.ranges = map[pair]tally{}, map[pair]tally{}
	}
}

func (c *Counts) intern(m *profile.Mapping) uint32 {
	key := keyOf(m)
	file, known := c.fileOf[key]
	if !known {
		file = uint32(len(c.files))
		c.fileOf[key] = file
		c.files = append(c.files, m)
	}
	return file
}

func update[K comparable](tallies map[K]tally, key K, t tally, combine func(*tally, tally)) {
	sum := tallies[key]
	combine(&sum, t)
	tallies[key] = sum
}

func renumberSet(set string, renumber func(uint32) uint32) string {
	members := setMembers(set)
	for i, member := range members {
		members[i] = renumber(member)
	}
	slices.Sort(members)
	return string(appendSet(nil, slices.Compact(members)))
}

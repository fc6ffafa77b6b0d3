package lbr

import (
	"cmp"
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
	files []*profile.Mapping
	// recordings holds the recording of each, without its samples.
	recordings []*profile.Profile
	fileOf     map[fileKey]uint32
	// edges are taken branches, and ranges the code that ran from one branch's
	// target to the next one's source, both ends included.
	edges, ranges map[pair]tally
	// stacks counts the samples by the set of files that they touch.
	stacks map[string]int64
	skipped

	// plain is set when the recordings had no branches. Each range is then one
	// sampled instruction, and each edge leads to one from its return address.
	plain bool
	// filter names the only kinds of branch that were recorded, if not all were.
	filter string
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
	path, buildID, fingerprint, doubt string
	id                                profile.FileID
	// segment tells apart the executable segments of one file.
	segment uint64
	virtual bool
	// recordedBy keeps apart recordings of a file that nothing else identifies.
	recordedBy int64
	// anonymous code is a file of its own in each mapping.
	anonymous *profile.Mapping
}

func keyOf(m *profile.Mapping) fileKey {
	if m.CopyOf != nil || m.Anonymous() || strings.HasPrefix(m.Path, "/memfd:") {
		return fileKey{anonymous: m}
	}
	return fileKey{
		path: m.Path, buildID: m.BuildID, fingerprint: m.Fingerprint, doubt: m.Doubt,
		id: m.File, segment: whole(m).Offset, virtual: m.End == 0,
	}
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
	recording := withoutSamples(p)
	var names []string
	err := ErrNoBranches
	for i, event := range c.events[:min(len(c.events), len(p.Events))] {
		switch {
		case len(event.stacks) == 0, len(events) > 0 && !slices.Contains(events, i):
		case p.Events[i].CallStackBranches:
			err = ErrCallStacks
		default:
			names = append(names, p.Events[i].Name)
			counts.filter = cmp.Or(counts.filter, p.Events[i].BranchFilter)
			counts.add(c.countsOf(event, recording))
		}
	}
	if len(names) == 0 {
		return nil, err
	}
	counts.Event = strings.Join(names, ", ")
	return counts, nil
}

func (c *Counter) countsOf(event *eventCounter, recording *profile.Profile) *Counts {
	counts := &Counts{skipped: event.skipped}
	counts.prepare()
	// origins[slot] is the place of the slot's offset 0.
	origins := make([]place, len(c.slots)+1)
	for i, m := range c.slots {
		origins[i+1] = counts.placeOf(profile.Address{Mapping: m, Virtual: m.Start - m.Offset}, recording)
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

// FromSamples stands in for a Counter where an event has no branch stacks. It
// counts the sampled instructions and their callers, which makes for a cruder profile.
func FromSamples(p *profile.Profile, event int) *Counts {
	counts := &Counts{Event: p.Events[event].Name, plain: true}
	counts.prepare()
	recording := withoutSamples(p)
	at := func(stack []int32, depth int) place {
		if depth >= len(stack) {
			return counts.placeOf(profile.Address{}, recording)
		}
		location := &p.Locations[stack[depth]]
		return counts.placeOf(profile.Address{Mapping: location.Mapping, Virtual: location.Address}, recording)
	}
	for _, sample := range p.Samples {
		if sample.Event != event {
			continue
		}
		leaf, seen := at(sample.Stack, 0), tally{count: sample.Count, stacks: sample.Count}
		update(counts.ranges, pair{leaf, leaf}, seen, (*tally).add)
		if len(sample.Stack) > 1 {
			update(counts.edges, pair{at(sample.Stack, 1), leaf}, seen, (*tally).add)
		}
		counts.stacks[string(appendSet(nil, []uint32{leaf.file}))] += sample.Count
	}
	return counts
}

// Merge adds the counts of another recording. Branches and plain samples
// measure different things, and cannot be added.
func (c *Counts) Merge(other *Counts) error {
	if c.fileOf != nil && c.plain != other.plain {
		return errors.New("some recordings have branch stacks and some do not; convert each kind on its own, then blend the results with 'proflens merge'")
	}
	c.Event, c.Source = cmp.Or(c.Event, other.Event), cmp.Or(c.Source, other.Source)
	c.plain, c.filter = other.plain, cmp.Or(c.filter, other.filter)
	c.add(other)
	return nil
}

func (c *Counts) add(other *Counts) {
	c.prepare()
	files := make([]uint32, len(other.files))
	for i, m := range other.files {
		files[i] = c.intern(m, other.recordings[i])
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

// placeOf follows code that was moved onto huge pages back to its file.
func (c *Counts) placeOf(address profile.Address, recording *profile.Profile) place {
	m := mappingOf(address)
	m = cmp.Or(m.CopyOf, m)
	return place{c.intern(m, recording), m.FileOffset(address.Virtual)}
}

func (c *Counts) intern(m *profile.Mapping, recording *profile.Profile) uint32 {
	key := keyOf(m)
	if m.BuildID == "" && m.Fingerprint == "" {
		key.recordedBy = recording.RecordedBy.Unix()
	}
	file, known := c.fileOf[key]
	if !known {
		file = uint32(len(c.files))
		c.fileOf[key] = file
		c.files, c.recordings = append(c.files, m), append(c.recordings, recording)
	}
	return file
}

func withoutSamples(p *profile.Profile) *profile.Profile {
	header := *p
	header.Samples, header.Locations = nil, nil
	return &header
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

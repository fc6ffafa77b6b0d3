package counting

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/proflens/proflens/profile"
)

// Counts are edges and ranges, by file and offset. The zero value is empty.
type Counts struct {
	// Files holds one mapping of each file; see fileKey.
	Files []*profile.Mapping
	// Recordings holds the recording of each, without its samples.
	Recordings []*profile.Profile
	fileOf     map[fileKey]uint32
	// Edges are taken branches, and Ranges the code that ran from one branch's
	// target to the next one's source, both ends included. Each sighting counts
	// once here; Select and WeighedEdges weigh them by period.
	Edges, Ranges map[Pair]tally
	// stacks counts the samples by the set of files that they touch.
	stacks map[string]int64
	skipped
	// unused accounts for what was left behind when recordings were reduced.
	unused Accounting
	// traces has those of each event of each recording, if they were kept.
	traces []Traces[FileOffset]

	// Plain is set when the recordings had no branches. Each range is then one
	// sampled instruction, and each edge leads to one from its return address.
	Plain bool
	// Unwound is set when no such edge can have skipped a caller.
	Unwound bool
	// Weighed is set when the periods of some recording's stacks differ.
	Weighed bool
	// filter names the only kinds of branch that were recorded, if not all were.
	filter string
}

// A FileOffset is an offset in Counts.Files[File]. Where the recording does not say
// how the file was mapped, it is a virtual address.
type FileOffset struct {
	File   uint32
	Offset uint64
}

// A Pair is the two ends of an edge or a range.
type Pair struct{ From, To FileOffset }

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

// AddEvent adds what a Counter saw of one event of the recording p.
func (c *Counts) AddEvent(counter *Counter, p *profile.Profile, event int) {
	c.filter = cmp.Or(c.filter, p.Events[event].BranchFilter)
	c.add(counter.countsOf(counter.events[event], counter.meanPeriod(p, event), withoutSamples(p)))
}

// Saw reports whether an event has branch stacks.
func (c *Counter) Saw(event int) bool {
	return event < len(c.events) && len(c.events[event].stacks) > 0
}

func (c *Counter) countsOf(event *eventCounter, meanPeriod float64, recording *profile.Profile) *Counts {
	counts := &Counts{skipped: event.skipped, Weighed: meanPeriod != 0}
	counts.prepare()
	// origins[slot] is where the slot's offset 0 lies.
	origins := make([]FileOffset, len(c.slots)+1)
	for i, m := range c.slots {
		origins[i+1] = counts.offsetOf(profile.Address{Mapping: m, Virtual: m.Start - m.Offset}, recording)
	}
	at := func(slot uint32, offset uint64) FileOffset {
		return FileOffset{origins[slot].File, origins[slot].Offset + offset}
	}
	for _, e := range event.steps.entries {
		to := at(e.toSlot, e.to)
		if counts.Weighed {
			e.Excess = int64(math.Round((e.periods/meanPeriod - float64(e.Count)) * parts))
		}
		if e.fromSlot == 0 {
			counts.sourceless += e.Count
		} else {
			update(counts.Edges, Pair{at(e.fromSlot, e.from), to}, e.tally, (*tally).include)
		}
		if e.nextSlot != 0 {
			update(counts.Ranges, Pair{to, at(e.nextSlot, e.next)}, e.tally, (*tally).include)
		}
	}
	if c.KeepTraces {
		traces := mapTraces(event.traces.Traces, func(p FileOffset) FileOffset { return at(p.File, p.Offset) })
		traces.meanPeriod = meanPeriod
		traces.ChainAtOldest = recording.BranchSource == profile.SoftwareBranches
		counts.traces = append(counts.traces, traces)
	}
	for set, count := range event.stacks {
		counts.stacks[renumberSet(set, func(slot uint32) uint32 { return origins[slot].File })] += *count
	}
	return counts
}

// FromSamples counts an event's sampled instructions and their callers.
func FromSamples(p *profile.Profile, event int) *Counts {
	counts := &Counts{Plain: true, Unwound: event < len(p.Events) && event >= 0 && p.Events[event].Unwound}
	counts.prepare()
	recording := withoutSamples(p)
	at := func(stack []int32, depth int) FileOffset {
		if depth >= len(stack) {
			return counts.offsetOf(profile.Address{}, recording)
		}
		location := &p.Locations[stack[depth]]
		return counts.offsetOf(profile.Address{Mapping: location.Mapping, Virtual: location.Address}, recording)
	}
	for _, sample := range p.Samples {
		if sample.Event != event {
			continue
		}
		leaf, seen := at(sample.Stack, 0), tally{Count: sample.Count, Stacks: sample.Count}
		update(counts.Ranges, Pair{leaf, leaf}, seen, (*tally).add)
		if len(sample.Stack) > 1 {
			update(counts.Edges, Pair{at(sample.Stack, 1), leaf}, seen, (*tally).add)
		}
		counts.stacks[string(appendSet(nil, []uint32{leaf.File}))] += sample.Count
	}
	return counts
}

// Merge adds the counts of another recording of the same kind.
func (c *Counts) Merge(other *Counts) error {
	if c.fileOf != nil && c.Plain != other.Plain {
		return errors.New("some recordings have branch stacks and some do not; " +
			"convert each kind on its own, then blend the results with 'proflens merge'")
	}
	c.Unwound = other.Unwound && (c.Unwound || c.fileOf == nil)
	c.Plain, c.filter = other.Plain, cmp.Or(c.filter, other.filter)
	c.add(other)
	return nil
}

func (c *Counts) add(other *Counts) {
	c.prepare()
	files := make([]uint32, len(other.Files))
	for i, m := range other.Files {
		files[i] = c.intern(m, other.Recordings[i])
	}
	merge := func(into, from map[Pair]tally) {
		for p, t := range from {
			p.From.File, p.To.File = files[p.From.File], files[p.To.File]
			update(into, p, t, (*tally).add)
		}
	}
	merge(c.Edges, other.Edges)
	merge(c.Ranges, other.Ranges)
	for set, count := range other.stacks {
		c.stacks[renumberSet(set, func(file uint32) uint32 { return files[file] })] += count
	}
	for _, traces := range other.traces {
		c.traces = append(c.traces, mapTraces(traces, func(p FileOffset) FileOffset { return FileOffset{files[p.File], p.Offset} }))
	}
	AddAccounts(&c.unused, other.unused)
	c.zeroEntries += other.zeroEntries
	c.repeatedTops += other.repeatedTops
	c.untaken += other.untaken
	c.sourceless += other.sourceless
	c.Weighed = c.Weighed || other.Weighed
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
		c.Edges, c.Ranges = map[Pair]tally{}, map[Pair]tally{}
	}
}

// offsetOf follows code that was moved onto huge pages back to its file.
func (c *Counts) offsetOf(address profile.Address, recording *profile.Profile) FileOffset {
	m := mappingOf(address)
	m = cmp.Or(m.CopyOf, m)
	return FileOffset{c.intern(m, recording), m.FileOffset(address.Virtual)}
}

func (c *Counts) intern(m *profile.Mapping, recording *profile.Profile) uint32 {
	key := keyOf(m)
	if m.BuildID == "" && m.Fingerprint == "" {
		key.recordedBy = recording.RecordedBy.Unix()
	}
	file, known := c.fileOf[key]
	if !known {
		file = uint32(len(c.Files))
		c.fileOf[key] = file
		c.Files, c.Recordings = append(c.Files, m), append(c.Recordings, recording)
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

// Location returns an offset as an address of the recording.
func (c *Counts) Location(at FileOffset) profile.Location {
	m := c.Files[at.File]
	l := profile.Location{Mapping: m, Address: at.Offset - m.Offset + m.Start}
	if Unmapped(m) {
		l.Mapping = nil
	}
	return l
}

// Unmapped reports whether m stands for the user addresses that no mapping covers.
func Unmapped(m *profile.Mapping) bool { return m == unmappedUser }

// Package tally sums a stream of samples into a profile. It allocates for each
// distinct location, stack and task, and never for a sample that repeats them.
package tally

import (
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/proflens/proflens/profile"
)

// A Tally gathers locations and samples.
type Tally struct {
	locations     []locationKey
	locationIndex index
	described     []profile.Location
	stacks        [][]int32
	chains        []Stack // the stacks of more than one location
	stackIndex    index
	arena         []int32
	sums          []sum
	// firstSums holds, for each stack, its first sum or -1. Most have no other, and need no index.
	firstSums   []int32
	laterSums   []int32
	sumIndex    index
	tasks       []*profile.Task
	taskNumbers map[profile.Task]Task
	reasons     []string

	memos   *[1 << memoBits][2]memo
	lastSum int32

	blocks bool
	// A block of time is a timestamp without its lowest shift bits.
	shift       int
	first, last uint64
}

// A Task stands for a profile.Task. The zero value stands for none.
type Task int32

// A Stack stands for a list of locations.
type Stack int32

type locationKey struct {
	mapping *profile.Mapping
	address uint64
	// alone is the stack that holds only this location, or -1 before there is one.
	alone    Stack
	isReturn bool
}

// A Key is what the samples of one sum have in common, but for their time.
type Key struct {
	Event int32
	Task  Task
	Stack Stack
	// Broken comes from Tally.Reason.
	Broken uint8
}

type sum struct {
	Key
	// block is cut to 32 bits, which is plenty for telling MaxBlocks apart.
	block        uint32
	count, value int64
}

// New returns an empty tally, which keeps blocks of time apart if asked.
func New(timeBlocks bool) *Tally {
	return &Tally{locationIndex: newIndex(), stackIndex: newIndex(), sumIndex: newIndex(), tasks: []*profile.Task{nil},
		taskNumbers: map[profile.Task]Task{}, reasons: []string{""}, blocks: timeBlocks, first: math.MaxUint64}
}

// Address returns the number of the location at an address.
func (t *Tally) Address(m *profile.Mapping, address uint64, isReturn bool) int32 {
	hash := uint32(mix(uint64(uintptr(unsafe.Pointer(m)))<<16, address) >> 32)
	for probe := hash; t.locationIndex.next(hash, &probe); probe++ {
		i := t.locationIndex.at(probe)
		if p := &t.locations[i]; p.address == address && p.mapping == m && p.isReturn == isReturn {
			return i
		}
	}
	t.locations = append(grown(t.locations), locationKey{m, address, -1, isReturn})
	return t.locationIndex.add(hash)
}

// AddressOf returns the address that a location's number stands for.
func (t *Tally) AddressOf(number int32) profile.Address {
	return profile.Address{Mapping: t.locations[number].mapping, Virtual: t.locations[number].address}
}

// Described returns a new number for a location that its file describes. A
// tally takes its locations either from here or from Address.
func (t *Tally) Described(location profile.Location) int32 {
	t.described = append(t.described, location)
	t.locations = append(t.locations, locationKey{alone: -1})
	return int32(len(t.locations) - 1)
}

// Stack returns the stack that holds the locations, innermost first.
func (t *Tally) Stack(locations []int32) Stack {
	if len(locations) != 1 {
		return t.intern(locations)
	}
	p := &t.locations[locations[0]]
	if p.alone < 0 {
		p.alone = t.keep(locations)
	}
	return p.alone
}

func (t *Tally) intern(locations []int32) Stack {
	var wide uint64
	for _, location := range locations {
		wide = mix(wide, uint64(location)+1)
	}
	hash := uint32(wide >> 32)
	for probe := hash; t.stackIndex.next(hash, &probe); probe++ {
		if stack := t.chains[t.stackIndex.at(probe)]; slices.Equal(t.stacks[stack], locations) {
			return stack
		}
	}
	t.stackIndex.add(hash)
	t.chains = append(grown(t.chains), t.keep(locations))
	return t.chains[len(t.chains)-1]
}

func (t *Tally) keep(locations []int32) Stack {
	if cap(t.arena)-len(t.arena) < len(locations) {
		t.arena = make([]int32, 0, max(len(locations), 1<<14))
	}
	t.arena = append(t.arena, locations...)
	t.stacks = append(grown(t.stacks), slices.Clip(t.arena[len(t.arena)-len(locations):]))
	t.firstSums = append(grown(t.firstSums), -1)
	return Stack(len(t.stacks) - 1)
}

// Task returns the number of a task.
func (t *Tally) Task(task profile.Task) Task {
	number, known := t.taskNumbers[task]
	if !known {
		number = Task(len(t.tasks))
		t.tasks, t.taskNumbers[task] = append(t.tasks, new(task)), number
	}
	return number
}

// TaskOf returns the task that a number stands for.
func (t *Tally) TaskOf(number Task) *profile.Task { return t.tasks[number] }

// Reason returns the number of one of the few reasons for which stacks break. That of "" is 0.
func (t *Tally) Reason(reason string) uint8 {
	if !slices.Contains(t.reasons, reason) {
		t.reasons = append(t.reasons, reason)
	}
	return uint8(slices.Index(t.reasons, reason))
}

// Add counts samples. Their time is in nanoseconds, or 0 if it is unknown.
func (t *Tally) Add(key Key, time uint64, count, value int64) {
	s := sum{Key: key, count: count, value: value}
	if time != 0 {
		t.first, t.last = min(t.first, time), max(t.last, time)
		if t.blocks {
			if t.last>>t.shift-t.first>>t.shift >= profile.MaxBlocks {
				t.widenBlocks(time)
			}
			s.block = uint32(time >> t.shift)
		}
	}
	t.add(s)
}

func (t *Tally) add(s sum) {
	first := &t.firstSums[s.Stack]
	if *first < 0 {
		*first = t.begin(s)
		return
	}
	if t.addTo(*first, &s) {
		return
	}
	hash := uint32(mix(mix(uint64(s.Stack), uint64(s.Task)<<40|uint64(s.Event)<<28), uint64(s.block)) >> 32)
	for probe := hash; t.sumIndex.next(hash, &probe); probe++ {
		if t.addTo(t.laterSums[t.sumIndex.at(probe)], &s) {
			return
		}
	}
	t.sumIndex.add(hash)
	t.laterSums = append(grown(t.laterSums), t.begin(s))
}

func (t *Tally) begin(s sum) int32 {
	t.lastSum, t.sums = int32(len(t.sums)), append(grown(t.sums), s)
	return t.lastSum
}

// addTo reports whether the sum at a position is the right one.
func (t *Tally) addTo(position int32, s *sum) bool {
	old := &t.sums[position]
	if old.Key != s.Key || old.block != s.block {
		return false
	}
	old.count += s.count
	old.value += min(s.value, math.MaxInt64-old.value) // for CheckTotals to find
	t.lastSum = position
	return true
}

// widenBlocks doubles the blocks' width until MaxBlocks of them cover every
// sample, so the length of a recording need not be known beforehand.
func (t *Tally) widenBlocks(outlier uint64) {
	// The end of the span that did not just move is close to every old block.
	near := t.first >> t.shift
	if outlier == t.first {
		near = t.last >> t.shift
	}
	narrow := t.shift
	for t.last>>t.shift-t.first>>t.shift >= profile.MaxBlocks {
		t.shift++
	}
	t.forgetMemos()
	old := t.sums
	t.sums, t.laterSums, t.sumIndex.used = t.sums[:0], t.laterSums[:0], 0
	clear(t.sumIndex.slots)
	for _, s := range old {
		t.firstSums[s.Stack] = -1
	}
	for _, s := range old {
		whole := near + uint64(int32(s.block-uint32(near)))
		s.block = uint32(whole >> (t.shift - narrow))
		t.add(s)
	}
}

// Span returns the times of the first and the last sample, or zeros.
func (t *Tally) Span() (first, last uint64) { return min(t.first, t.last), t.last }

// Fill sets a profile's locations, samples and duration.
func (t *Tally) Fill(p *profile.Profile) {
	t.forgetMemos()
	p.Locations = t.described
	if t.described == nil {
		p.Locations = make([]profile.Location, len(t.locations))
		for i, key := range t.locations {
			l := &p.Locations[i]
			l.Mapping, l.Address, l.Return = key.mapping, key.address, key.isReturn
		}
	}
	first, last := t.Span()
	p.Duration = time.Duration(min(last-first, math.MaxInt64))
	p.Samples = make([]profile.Sample, len(t.sums))
	for i, s := range t.sums {
		p.Samples[i] = profile.Sample{Event: int(s.Event), Task: t.tasks[s.Task], Stack: t.stacks[s.Stack], Broken: t.reasons[s.Broken],
			Count: s.count, Value: s.value}
		if block := s.block - uint32(first>>t.shift); t.blocks && block < profile.MaxBlocks {
			p.Samples[i].Block = int(block)
		}
	}
}

// growth is the factor by which a table of some size grows. It is large at first,
// since every copy touches fresh pages.
func growth(size int) int {
	if size < 1<<16 {
		return 8
	}
	return 2
}

// grown makes room in a full slice.
func grown[T any](s []T) []T {
	if len(s) < cap(s) {
		return s
	}
	return append(make([]T, 0, max(len(s)*growth(len(s)), 512)), s...)
}

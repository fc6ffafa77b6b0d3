// Package counting sums branch stacks into ranges and edges ([Counter]), and selects
// those of one binary ([Counts.Select]). It opens no file.
package counting

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/proflens/proflens/profile"
)

// A Counter sums the branch stacks of one recording. The zero value is ready.
type Counter struct {
	// KeepTraces keeps each sample's branches in order, with its call chain.
	KeepTraces bool

	events []*eventCounter

	// A slot stands for all the mappings of one file, so that processes share
	// their counts. Slot n is slots[n-1]; 0 is no address at all.
	slots       []*profile.Mapping
	slotOf      map[*profile.Mapping]uint32
	slotOfFile  map[fileKey]uint32
	touched     []uint32
	touchedText []byte
}

// An eventCounter holds one event's counts, because the events' names and
// kinds are known only when reading ends.
type eventCounter struct {
	steps stepTable
	// stacks counts the stacks by the set of slots that they touch.
	stacks map[string]*int64
	skipped
	// shortest and longest are the periods of the stacks that hold a branch.
	shortest, longest uint64
	serial            uint32
	traces            traceLog
}

// skipped counts what is dropped before any binary is looked at.
type skipped struct {
	zeroEntries, repeatedTops, untaken, sourceless int64
}

// A step is a taken branch and the source of the one that followed it: one
// edge and one range, counted with a single look-up.
type step struct {
	from, to, next             uint64
	fromSlot, toSlot, nextSlot uint32
}

// Add counts one sample's branches.
func (c *Counter) Add(stack *profile.BranchStack) {
	for len(c.events) <= stack.Event {
		c.events = append(c.events, &eventCounter{stacks: map[string]*int64{}, shortest: math.MaxUint64})
	}
	event := c.events[stack.Event]
	if !stack.Repeat || event.serial == 0 {
		event.serial++
	}
	event.untaken += int64(stack.Untaken)
	branches, period := stack.Branches, float64(stack.Period)
	if len(branches) > 0 {
		event.shortest, event.longest = min(event.shortest, stack.Period), max(event.longest, stack.Period)
	}
	if repeatsTop(branches) {
		event.repeatedTops++
		branches = branches[1:]
	}
	c.touched = c.touched[:0]
	var s step
	var current *profile.Mapping
	var shift uint64
	var slot uint32
	for i := range branches {
		branch := &branches[i]
		if isZero(branch) {
			event.zeroEntries++
			s = step{}
			continue
		}
		s.next, s.nextSlot = s.from, s.fromSlot
		if branch.To.Mapping != current || current == nil {
			current, shift, slot = c.enter(branch.To)
		}
		s.to, s.toSlot = branch.To.Virtual+shift, slot
		if branch.From.Virtual == 0 { // as in the older entry that perf makes of Arm's SPE, whose target only starts a range
			current, shift, slot = nil, 0, 0
		} else if branch.From.Mapping != current || current == nil {
			current, shift, slot = c.enter(branch.From)
		}
		s.from, s.fromSlot = branch.From.Virtual+shift, slot
		event.steps.count(&s, branch, event.serial, period)
	}
	c.countStack(event)
	if c.KeepTraces {
		c.keepTrace(&event.traces, stack, branches)
	}
}

func isZero(branch *profile.Branch) bool { return branch.From.Virtual|branch.To.Virtual == 0 }

// longestLoop is the longest run of code without a taken branch that is
// believed on the word of two entries alone.
const longestLoop = 4096

// repeatsTop reports whether the newest entry is a copy of the one before, as
// some Intel CPUs record it. A tight loop looks the same, and is kept.
func repeatsTop(branches []profile.Branch) bool {
	same := func(i int) bool {
		return i < len(branches) && branches[i].From == branches[0].From && branches[i].To == branches[0].To
	}
	if !same(1) || isZero(&branches[0]) {
		return false
	}
	from, to := branches[0].From.Virtual, branches[0].To.Virtual
	return to > from || from-to > longestLoop && !same(2)
}

// Stand-ins for the addresses that no mapping covers.
var (
	unmappedUser   = &profile.Mapping{}
	unmappedKernel = &profile.Mapping{Path: "[kernel.kallsyms]", Kernel: true}
)

func mappingOf(address profile.Address) *profile.Mapping {
	switch {
	case address.Mapping != nil:
		return address.Mapping
	case int64(address.Virtual) < 0:
		return unmappedKernel
	}
	return unmappedUser
}

// enter notes that the stack touches an address's file. shift turns the
// mapping's addresses into offsets.
func (c *Counter) enter(address profile.Address) (current *profile.Mapping, shift uint64, slot uint32) {
	mapping := mappingOf(address)
	slot = c.slotOf[mapping]
	if slot == 0 {
		slot = c.newSlot(mapping)
	}
	if at, found := slices.BinarySearch(c.touched, slot); !found {
		c.touched = slices.Insert(c.touched, at, slot)
	}
	return address.Mapping, mapping.FileOffset(0), slot
}

func (c *Counter) newSlot(mapping *profile.Mapping) uint32 {
	if c.slotOf == nil {
		c.slotOf, c.slotOfFile = map[*profile.Mapping]uint32{}, map[fileKey]uint32{}
	}
	key := keyOf(mapping)
	slot := c.slotOfFile[key]
	if slot == 0 {
		c.slots = append(c.slots, mapping)
		slot = uint32(len(c.slots))
		c.slotOfFile[key] = slot
	}
	c.slotOf[mapping] = slot
	return slot
}

func (c *Counter) countStack(event *eventCounter) {
	c.touchedText = appendSet(c.touchedText[:0], c.touched)
	count := event.stacks[string(c.touchedText)]
	if count == nil {
		count = new(int64)
		event.stacks[string(c.touchedText)] = count
	}
	*count++
}

// appendSet writes sorted numbers so that they can be a map's key.
func appendSet(text []byte, members []uint32) []byte {
	for _, member := range members {
		text = binary.LittleEndian.AppendUint32(text, member)
	}
	return text
}

func setMembers(text string) []uint32 {
	members := make([]uint32, len(text)/4)
	for i := range members {
		members[i] = binary.LittleEndian.Uint32([]byte(text[4*i : 4*i+4]))
	}
	return members
}

package record

import (
	"cmp"
	"os"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/binary/unwind"
	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/internal/perf/proc"
	"github.com/proflens/proflens/internal/record/sampler"
)

// How old, in nanoseconds, what was read from /proc may be when a sample relies on it.
const (
	mappingLife = uint64(time.Millisecond)
	nameLife    = uint64(50 * time.Millisecond)
)

// A sink turns what the software sampler sees into the kernel's records.
type sink struct {
	run *run
	// mu keeps the timer that flushes apart from the sampler.
	mu      sync.Mutex
	flusher *time.Timer
	stopped bool

	regions map[int][]region
	names   map[int]timedName
	sample  perfevent.Sample
	// missed is when an unwinder last looked in /proc in vain.
	missed uint64
}

// A region is a mapping that the file describes.
type region struct {
	perfevent.Mmap
	checked uint64
}

type timedName struct {
	text    string
	checked uint64
}

func newSink(r *run) *sink {
	return &sink{run: r, regions: map[int][]region{}, names: map[int]timedName{}}
}

func (s *sink) Begin() error {
	attr := perfevent.Attr{
		Type: perfevent.EventSoftware, Config: unix.PERF_COUNT_SW_TASK_CLOCK, ClockID: unix.CLOCK_MONOTONIC,
		Period:     uint64(cmp.Or(s.run.Frequency, DefaultFrequency)),
		SampleType: perfevent.SampleIP | perfevent.SampleTID | perfevent.SampleTime | perfevent.SamplePeriod,
		Flags: perfevent.FlagFreq | perfevent.FlagInherit | perfevent.FlagExcludeKernel | perfevent.FlagExcludeHV |
			perfevent.FlagSampleIDAll | unix.PerfBitUseClockID | trackingBits,
	}
	if s.run.callGraph != "" {
		attr.SampleType |= perfevent.SampleCallchain
	}
	var source BranchSource
	if s.run.filter != 0 {
		source = Software
		attr.SampleType |= perfevent.SampleBranchStack
		attr.BranchSampleType = s.run.filter | perfevent.BranchUser
	}
	if err := s.run.begin([]perffile.Event{{Name: "task-clock:u", Attr: attr}}, source); err != nil {
		return err
	}
	for _, pid := range s.run.PIDs {
		s.regions[pid] = regionsOf(s.run.recording.describeProcess(pid), sampler.Now())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flusher = time.AfterFunc(flushInterval, s.flush)
	return nil
}

func (s *sink) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return
	}
	s.run.recording.endRound()
	if s.run.recording.err != nil && s.run.attaches() {
		s.run.stop()
	}
	s.flusher.Reset(flushInterval)
}

// stop hands the recording back to the run.
func (s *sink) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
}

func (s *sink) Exec(pid int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, at := s.run.recording, sampler.Now()
	name, _ := proc.Name(pid)
	r.addName(r.origin(pid, pid, at), name, true)
	s.names[pid] = timedName{name, at}
	delete(s.regions, pid)
	s.readMappings(pid, pid, at)
}

func (s *sink) Fork(parentPID, parentTID, pid, tid int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addTask(perfevent.TypeFork, parentPID, parentTID, pid, tid)
	s.names[tid] = timedName{text: s.names[parentTID].text}
	if pid != parentPID {
		s.regions[pid] = slices.Clone(s.regions[parentPID])
	}
}

func (s *sink) Exit(pid, tid int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addTask(perfevent.TypeExit, pid, pid, pid, tid)
	delete(s.names, tid)
	if pid == tid {
		delete(s.regions, pid)
	}
}

func (s *sink) addTask(kind perfevent.Type, parentPID, parentTID, pid, tid int) {
	r, at := s.run.recording, sampler.Now()
	r.addMade(r.format.AppendTask(r.scratch[:0], kind, &perfevent.Task{
		Origin: r.origin(pid, tid, at), Time: at,
		PID: int32(pid), TID: int32(tid), ParentPID: int32(parentPID), ParentTID: int32(parentTID),
	}))
}

func (s *sink) Sample(seen *sampler.Sample) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, at := s.run.recording, sampler.Now()
	origin := r.origin(seen.PID, seen.TID, at)
	if known := s.names[seen.TID]; at-known.checked > nameLife {
		if name, ok := proc.Name(seen.TID); ok && name != known.text {
			r.addName(origin, name, false)
			known.text = name
		}
		s.names[seen.TID] = timedName{known.text, at}
	}
	if !s.describes(seen, at) {
		s.readMappings(seen.PID, seen.TID, at)
	}
	sample := &s.sample
	*sample = perfevent.Sample{
		Origin: origin, Misc: perfevent.MiscUser, IP: seen.IP, Period: seen.Period, Branches: sample.Branches[:0],
		Callchain: append(append(sample.Callchain[:0], perfevent.ContextUser, seen.IP), seen.Callers...),
	}
	if len(seen.Chain) > 0 {
		sample.Callchain = append(sample.Callchain[:0], seen.Chain...)
	} else if r.unwinder != nil {
		sample.Callchain = append(sample.Callchain, uint64(unwind.OtherArch))
	}
	for _, branch := range seen.Branches {
		sample.Branches = append(sample.Branches, perfevent.Branch{From: branch.From, To: branch.To})
	}
	r.addMade(r.format.AppendSample(r.scratch[:0], sample))
}

// unwind sets the chain of a sample whose thread still stands.
func (s *sink) unwind(seen *sampler.Sample, state *unwind.State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, at := s.run.recording, sampler.Now()
	walk := func() (end unwind.End) {
		seen.Chain, end = r.unwinder.appendChain(seen.Chain[:0], r.spaces.of(int32(seen.PID)), state)
		return end
	}
	// It may have met a library that was loaded since /proc was read, or in the place of another.
	if (walk() == unwind.Complete || at-s.missed < nameLife) && s.describes(seen, at) {
		return
	}
	if s.readMappings(seen.PID, seen.TID, at); walk() != unwind.Complete {
		s.missed = at
	}
}

// describes reports whether the file is up to date on all that a sample touches.
func (s *sink) describes(sample *sampler.Sample, at uint64) bool {
	regions, last := s.regions[sample.PID], &region{}
	covers := func(address uint64) bool {
		if address-last.Start < last.Length {
			return true
		}
		i := sort.Search(len(regions), func(i int) bool { return regions[i].Start+regions[i].Length > address })
		if i == len(regions) || address < regions[i].Start {
			return false
		}
		last = &regions[i]
		return last.isCurrent(sample.TID, at)
	}
	for _, branch := range sample.Branches {
		if !covers(branch.From) || !covers(branch.To) {
			return false
		}
	}
	// Without frame pointers a chain holds rubbish, which is no reason to read /proc every time.
	if len(regions) > 0 && at-regions[0].Origin.Time > nameLife &&
		slices.ContainsFunc(sample.Callers, func(a uint64) bool { return !covers(a) }) {
		return false
	}
	return covers(sample.IP)
}

// isCurrent notices a library that was unloaded, at the cost of one system call.
func (r *region) isCurrent(tid int, at uint64) bool {
	if at-r.checked < mappingLife {
		return true
	}
	r.checked = at
	path, err := os.Readlink(mappingLink(int32(tid), &r.Mmap))
	if r.File.Inode == 0 {
		return err != nil
	}
	return strings.TrimSuffix(path, deletedSuffix) == strings.TrimSuffix(r.Path, deletedSuffix)
}

// readMappings writes the mappings that are new since the last reading.
func (s *sink) readMappings(pid, tid int, at uint64) {
	type key struct {
		start, length, offset uint64
		file                  perfevent.FileID
		path                  string
	}
	keyOf := func(m *perfevent.Mmap) key {
		return key{m.Start, m.Length, m.Offset, m.File, strings.TrimSuffix(m.Path, deletedSuffix)}
	}
	current := executableMappings(pid, tid)
	if current == nil {
		return // the process has just ended
	}
	written := map[key]bool{}
	for _, region := range s.regions[pid] {
		written[keyOf(&region.Mmap)] = true
	}
	s.regions[pid] = regionsOf(current, at)
	s.run.recording.addMappings(slices.DeleteFunc(current, func(m perfevent.Mmap) bool { return written[keyOf(&m)] }), at)
}

// regionsOf stamps mappings with the time at which they were read.
func regionsOf(mappings []perfevent.Mmap, at uint64) []region {
	regions := make([]region, len(mappings))
	for i, mmap := range mappings {
		mmap.Origin.Time = at
		regions[i] = region{mmap, at}
	}
	return regions
}

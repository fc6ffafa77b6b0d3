package record

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/perf/proc"
)

const (
	defaultBufferSize = 512 << 10
	trackingSize      = 128 << 10
	maxBufferPages    = 1 << 18
	// fewestPages still hold several samples with call chains and branches.
	fewestPages = 2
	// A sample with a stack takes all its room in a ring, though the kernel writes
	// only what there is. So these rings are large, within a sum for the machine.
	stackBufferSize, stackBuffersSize = 16 << 20, 512 << 20
	// A ring that holds fewestStacks of them gives the reader 16 ms at 4 kHz.
	fewestStacks               = 64
	minStackSize, maxStackSize = 8 << 10, 65528
	// attachRounds bounds the chase after a process that keeps making threads.
	attachRounds = 8
)

// A session is the open events of a run. Each CPU has a ring for samples, and
// another for the records that describe processes. That one wakes the reader
// at once, while a newly mapped file can still be opened.
type session struct {
	// events ends with the tracker.
	events []pmu.Event
	cpus   []int
	// rings has each CPU's ring of samples, and then each one's tracking ring.
	rings   []*ring
	sources []source
}

// A source is one event, opened on one thread and CPU.
type source struct {
	fd         int
	id         uint64
	event, cpu int
}

// openSession opens the events on the target. For a command that is the calling
// thread, whose next child inherits them and starts them when it executes.
func (r *run) openSession(events []pmu.Event) (*session, error) {
	tracker := pmu.Event{Name: "the event that follows processes", Attr: trackerFor(&events[0].Attr)}
	s := &session{events: append(events, tracker), cpus: r.machine.OnlineCPUs()}
	size := defaultBufferSize
	if r.callGraph == DWARF {
		size = max(size, min(stackBufferSize, stackBuffersSize>>bits.Len(uint(max(len(s.cpus), 1)-1))))
	}
	err := s.openRings(r.BufferPages, size)
	if err == nil && r.callGraph == DWARF {
		err = s.copyStacks(r.StackSize)
	}
	if err == nil {
		s.useNewerFeatures()
		switch {
		case r.AllCPUs:
			err = s.attach(-1)
		case len(r.PIDs) > 0:
			err = s.attachProcesses(r.PIDs)
		default:
			err = s.attach(0)
		}
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// openRings halves the default size until the locked-memory limit allows it.
func (s *session) openRings(chosenPages, defaultSize int) error {
	if len(s.cpus) == 0 {
		return errors.New("cannot list the CPUs; mount /sys or /proc")
	}
	pageSize := os.Getpagesize()
	for pages := cmp.Or(chosenPages, defaultSize/pageSize); ; pages /= 2 {
		err := s.addRings(pages, min(pages*pageSize/4, max(defaultSize/8, defaultBufferSize)))
		if err == nil {
			err = s.addRings(max(pages/(4*defaultSize/defaultBufferSize), min(pages, trackingSize/pageSize)), 1)
		}
		if !errors.Is(err, errLockedMemory) || chosenPages != 0 || pages <= fewestPages {
			return err
		}
		s.close()
	}
}

// copyStacks asks for as much of each stack as the rings have room for.
func (s *session) copyStacks(chosenSize int) error {
	room := len(s.rings[0].data())
	size := (cmp.Or(chosenSize, min(max(room/fewestStacks, minStackSize), maxStackSize)) + 7) &^ 7
	if room < 4*size {
		return fmt.Errorf("a buffer of %d bytes is too small for stacks of %d; raise --mmap-pages or ulimit -l", room, size)
	}
	for i := range s.events[1:] {
		s.events[i].Attr.Sample_stack_user = uint32(size)
	}
	for _, ring := range s.rings[:len(s.cpus)] {
		ring.lends = true
	}
	return nil
}

func (s *session) addRings(pages, wakeAfter int) error {
	for _, cpu := range s.cpus {
		ring, err := openRing(cpu, pages, wakeAfter)
		if err != nil {
			return err
		}
		s.rings = append(s.rings, ring)
	}
	return nil
}

// useNewerFeatures asks for build IDs (Linux 5.12) and for counts of lost
// records (6.0), where the kernel has them.
func (s *session) useNewerFeatures() {
	tracker := &s.events[len(s.events)-1].Attr
	accepts := func(flags, readFormat uint64) bool {
		attr := *tracker
		attr.Bits, attr.Read_format = attr.Bits|flags|unix.PerfBitDisabled, readFormat
		fd, err := pmu.Open(&attr, 0, -1, -1)
		return err == nil && unix.Close(fd) == nil
	}
	if accepts(bitBuildID, 0) {
		tracker.Bits |= bitBuildID
	}
	if accepts(0, unix.PERF_FORMAT_LOST) {
		for i := range s.events {
			s.events[i].Attr.Read_format = unix.PERF_FORMAT_LOST
		}
	}
}

// attachProcesses goes on until a listing shows no new thread. One that began
// meanwhile may have inherited some events too; a reader drops those doubles.
func (s *session) attachProcesses(pids []int) error {
	seen := map[int]bool{}
	for round, before := 0, -1; round < attachRounds && len(seen) > before; round++ {
		before = len(seen)
		for _, pid := range pids {
			for _, tid := range proc.Threads(pid) {
				if seen[tid] {
					continue
				}
				seen[tid] = true
				if err := s.attach(tid); err != nil && !errors.Is(err, unix.ESRCH) {
					return err
				}
			}
		}
	}
	if len(s.sources) == 0 {
		return fmt.Errorf("process %d has already ended", pids[0])
	}
	return nil
}

func (s *session) attach(tid int) error {
	leaders := pmu.Leaders{}
	for index := range s.events {
		event, rings := &s.events[index], s.rings
		if index == len(s.events)-1 {
			rings = rings[len(s.cpus):]
		}
		for i, cpu := range s.cpus {
			if event.CPUs != nil && !slices.Contains(event.CPUs, cpu) {
				continue
			}
			fd, err := event.OpenIn(leaders, tid, cpu)
			if err != nil {
				return err
			}
			s.sources = append(s.sources, source{fd: fd, event: index, cpu: cpu})
			if err := s.sources[len(s.sources)-1].connect(rings[i]); err != nil {
				return fmt.Errorf("cannot connect %s to its buffer: %w", event.Name, err)
			}
		}
	}
	return nil
}

func (s *source) connect(ring *ring) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(s.fd), unix.PERF_EVENT_IOC_ID, uintptr(unsafe.Pointer(&s.id))); errno != 0 {
		return errno
	}
	return unix.IoctlSetInt(s.fd, unix.PERF_EVENT_IOC_SET_OUTPUT, ring.fd)
}

// stored describes the events for the file. The tracker's records pass as the
// first event's, so that readers show no event that the user did not ask for.
func (s *session) stored() []perffile.Event {
	events := make([]perffile.Event, len(s.events)-1)
	for i := range events {
		events[i] = perffile.Event{Name: s.events[i].Name, Attr: storedAttr(&s.events[i].Attr)}
	}
	events[0].Attr.Flags |= trackingBits
	for _, source := range s.sources {
		event := &events[source.event%len(events)]
		event.IDs = append(event.IDs, source.id)
	}
	return events
}

// disable stops the events. It returns how many records the kernel dropped in
// all, and how many of those described processes, or zeros if it cannot say.
func (s *session) disable() (lost, lostTracking uint64) {
	for _, source := range s.sources {
		_ = unix.IoctlSetInt(source.fd, unix.PERF_EVENT_IOC_DISABLE, 0)
		var reading [16]byte
		if n, _ := unix.Read(source.fd, reading[:]); n == len(reading) {
			count := perfevent.LittleEndian.Uint64(reading[8:])
			lost += count
			if source.event == len(s.events)-1 {
				lostTracking += count
			}
		}
	}
	return lost, lostTracking
}

func (s *session) close() {
	for _, source := range s.sources {
		_ = unix.Close(source.fd)
	}
	for _, ring := range s.rings {
		ring.close()
	}
	s.sources, s.rings = nil, nil
}

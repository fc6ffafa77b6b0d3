package record

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/pmu"
)

// A ring is a buffer that the kernel fills with one CPU's records.
type ring struct {
	fd int
	// memory is a control page, and then the data, whose size is a power of two.
	memory []byte
	// lends is set if the records are too large to copy. Those up to lent are then in use.
	lends bool
	lent  uint64
	// copied holds the records that are not read in place.
	copied []byte
}

var errLockedMemory = errors.New("the locked-memory limit leaves no room for the sample buffers; " +
	"raise ulimit -l or kernel.perf_event_mlock_kb, lower --mmap-pages, or end this user's other recordings")

// openRing makes a ring that wakes its reader after so many bytes. It belongs
// to an idle event of this thread, so that it outlives every recorded thread.
func openRing(cpu, pages, wakeAfter int) (*ring, error) {
	attr := unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_DUMMY, Wakeup: uint32(wakeAfter), Clockid: unix.CLOCK_MONOTONIC,
		Bits: unix.PerfBitDisabled | unix.PerfBitExcludeKernel | unix.PerfBitWatermark | unix.PerfBitUseClockID,
	}
	fd, err := pmu.Open(&attr, 0, cpu, -1)
	if err != nil {
		return nil, err
	}
	memory, err := unix.Mmap(fd, 0, (1+pages)*os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		_ = unix.Close(fd)
		if errors.Is(err, unix.EPERM) {
			return nil, errLockedMemory
		}
		return nil, fmt.Errorf("cannot map a sample buffer of %d pages: %w; lower --mmap-pages", pages, err)
	}
	return &ring{fd: fd, memory: memory}, nil
}

func (r *ring) close() {
	_ = unix.Munmap(r.memory)
	_ = unix.Close(r.fd)
}

func (r *ring) control() *unix.PerfEventMmapPage {
	return (*unix.PerfEventMmapPage)(unsafe.Pointer(&r.memory[0]))
}

func (r *ring) data() []byte { return r.memory[os.Getpagesize():] }

// take returns the waiting records, in runs of whole ones. They are valid until giveBack.
func (r *ring) take() [3][]byte {
	control, data := r.control(), r.data()
	head, size := atomic.LoadUint64(&control.Data_head), uint64(len(data))
	start, length := control.Data_tail%size, min(head-control.Data_tail, size)
	beforeWrap := min(length, size-start)
	first, second := data[start:start+beforeWrap], data[:length-beforeWrap]
	r.lent = head
	if !r.lends {
		r.copied = append(append(r.copied[:0], first...), second...)
		r.giveBack()
		return [3][]byte{r.copied}
	}
	split := first
	for record, rest := cutRecord(split); record != nil; record, rest = cutRecord(rest) {
		split = rest
	}
	if len(split) < perfevent.HeaderSize { // records are aligned, so no header wraps
		return [3][]byte{first, second}
	}
	wrapped := min(max(int(perfevent.LittleEndian.Header(split).Size)-len(split), 0), len(second))
	r.copied = append(append(r.copied[:0], split...), second[:wrapped]...)
	return [3][]byte{first[:len(first)-len(split)], r.copied, second[wrapped:]}
}

// giveBack lets the kernel write over what was taken.
func (r *ring) giveBack() { atomic.StoreUint64(&r.control().Data_tail, r.lent) }

// cutRecord splits the first record from b. It returns nil at the end.
func cutRecord(b []byte) (record, rest []byte) {
	if len(b) < perfevent.HeaderSize {
		return nil, nil
	}
	size := int(perfevent.LittleEndian.Header(b).Size)
	if size < perfevent.HeaderSize || size > len(b) {
		return nil, nil
	}
	return b[:size], b[size:]
}

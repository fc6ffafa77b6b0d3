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

// drain appends the waiting records to b, and gives their room back.
func (r *ring) drain(b []byte) []byte {
	control, data := r.control(), r.memory[os.Getpagesize():]
	head, size := atomic.LoadUint64(&control.Data_head), uint64(len(data))
	start, length := control.Data_tail%size, min(head-control.Data_tail, size)
	beforeWrap := min(length, size-start)
	b = append(append(b, data[start:start+beforeWrap]...), data[:length-beforeWrap]...)
	atomic.StoreUint64(&control.Data_tail, head)
	return b
}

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

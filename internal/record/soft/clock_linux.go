package soft

import (
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/pmu"
)

// A clock is a perf event that takes a sample whenever a thread has used some CPU time, if it is in user code.
type clock struct {
	fd   int
	ring []byte
}

// newClock samples the time, and with any registers also the top of the stack.
func newClock(tid int, period time.Duration, registers uint64) (*clock, error) {
	attr := &unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_TASK_CLOCK,
		Sample: uint64(period), Sample_type: unix.PERF_SAMPLE_TIME, Clockid: unix.CLOCK_MONOTONIC,
		Bits: unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv | unix.PerfBitUseClockID,
	}
	if registers != 0 {
		attr.Sample_type |= unix.PERF_SAMPLE_REGS_USER | unix.PERF_SAMPLE_STACK_USER
		attr.Sample_regs_user, attr.Sample_stack_user = registers, glimpsedStack
	}
	fd, err := pmu.Open(attr, tid, -1, -1)
	if err != nil {
		return nil, err
	}
	// Mapped read-only, the ring overwrites itself and needs no draining.
	ring, err := unix.Mmap(fd, 0, 2*int(pageSize), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		unix.Close(fd)
		return nil, err
	}
	return &clock{fd, ring}, nil
}

func (c *clock) setPeriod(period time.Duration) bool {
	_, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(c.fd), unix.PERF_EVENT_IOC_PERIOD, uintptr(unsafe.Pointer(&period)))
	return errno == 0
}

func (c *clock) head() uint64 {
	return atomic.LoadUint64(&(*unix.PerfEventMmapPage)(unsafe.Pointer(&c.ring[0])).Data_head)
}

// newest returns the last bytes that were written, or zeros.
func (c *clock) newest(size int) []byte {
	data, bytes := c.ring[pageSize:], make([]byte, size)
	n := copy(bytes, data[(c.head()-uint64(size))%pageSize:])
	copy(bytes[n:], data)
	return bytes
}

func (c *clock) close() {
	if c != nil {
		_ = unix.Munmap(c.ring)
		unix.Close(c.fd)
	}
}

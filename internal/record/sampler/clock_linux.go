package sampler

import "golang.org/x/sys/unix"

// Now reads, in nanoseconds, the clock with which perf events stamp their records.
func Now() uint64 {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &t) // every kernel has this clock
	return uint64(t.Nano())
}

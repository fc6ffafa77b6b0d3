package bench

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/pmu"
)

// peak is the largest resident set among the process and its children, in
// bytes. The kernel's ru_maxrss starts from the peak of whoever started the
// process, so it is only an upper bound unless it exceeds our own.
func (p *process) peak(ours int64) (size int64, exact bool) {
	const slack = 2 << 20 // the kernel sums its per-CPU counts lazily
	size = p.usage.Maxrss << 10
	exact = ours > 0 && size > ours+slack
	if !exact && p.ownPeak > 0 {
		return p.ownPeak, true
	}
	return size, exact
}

// neededTracing reports whether tracing found a peak that ours hides, or may
// come to hide as the runs pile up.
func (p *process) neededTracing(ours int64) bool { return p.ownPeak > 0 && p.ownPeak < ours+32<<20 }

// peakWithoutChildren is 0 for a process that had children, whose peaks it misses.
func peakWithoutChildren(pid int) int64 {
	const childFaults = 8 // cminflt, counted from the field after the name
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= childFaults || string(fields[childFaults]) != "0" {
		return 0
	}
	return highWaterMark(pid)
}

func highWaterMark(pid int) int64 {
	field := pmu.Host.Field(fmt.Sprintf("proc/%d/status", pid), "VmHWM")
	kilobytes, _ := strconv.ParseInt(strings.TrimSuffix(field, " kB"), 10, 64)
	return kilobytes << 10
}

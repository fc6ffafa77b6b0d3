package proc

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A SignalSet has a bit for each signal.
type SignalSet uint64

// Has reports whether a signal is in the set.
func (s SignalSet) Has(signal unix.Signal) bool { return s>>(signal-1)&1 != 0 }

// A Status is what /proc says of a thread. It is zero if the thread is gone.
type Status struct {
	State                      byte
	PID, Parent, Tracer, UID   int
	Pending, Blocked, Caught   SignalSet
	PendingForProcess, Ignored SignalSet
	// QueueRoom is how many more real-time signals its user may have pending.
	QueueRoom   uint64
	MayTraceAll bool
	// PeakKilobytes is the process's largest resident set.
	PeakKilobytes int64
}

// Ended reports whether the thread has exited.
func (s Status) Ended() bool { return s.State == 0 || s.State == 'Z' || s.State == 'X' }

// ReadStatus reads a thread's status.
func ReadStatus(tid int) (s Status) {
	for line := range strings.Lines(read(tid, "status")) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":\t")
		value, _, _ = strings.Cut(value, "\t")
		switch key {
		case "State":
			s.State = value[0]
		case "Tgid":
			s.PID, _ = strconv.Atoi(value)
		case "PPid":
			s.Parent, _ = strconv.Atoi(value)
		case "TracerPid":
			s.Tracer, _ = strconv.Atoi(value)
		case "Uid":
			s.UID, _ = strconv.Atoi(value)
		case "VmHWM":
			s.PeakKilobytes, _ = strconv.ParseInt(strings.Trim(value, " kB"), 10, 64)
		case "SigPnd":
			s.Pending = parseSet(value)
		case "ShdPnd":
			s.PendingForProcess = parseSet(value)
		case "SigBlk":
			s.Blocked = parseSet(value)
		case "SigIgn":
			s.Ignored = parseSet(value)
		case "SigQ":
			var queued, limit uint64
			_, _ = fmt.Sscanf(value, "%d/%d", &queued, &limit)
			s.QueueRoom = limit - min(queued, limit)
		case "SigCgt":
			s.Caught = parseSet(value)
		case "CapEff":
			s.MayTraceAll = parseSet(value)>>unix.CAP_SYS_PTRACE&1 != 0
		}
	}
	return s
}

func parseSet(text string) SignalSet {
	set, _ := strconv.ParseUint(text, 16, 64)
	return SignalSet(set)
}

// CPUTime is exact for a stopped thread, and up to a scheduler tick behind for
// a running one. It is 0 if the thread is gone.
func CPUTime(tid int) time.Duration {
	text, _, _ := strings.Cut(read(tid, "schedstat"), " ")
	if nanoseconds, _ := strconv.ParseInt(text, 10, 64); nanoseconds > 0 {
		return time.Duration(nanoseconds)
	}
	// A kernel without scheduler statistics counts in hundredths of a second.
	const userField, systemField = 11, 12
	fields := StatFields(tid)
	if len(fields) <= systemField {
		return 0
	}
	user, _ := strconv.Atoi(fields[userField])
	system, _ := strconv.Atoi(fields[systemField])
	return time.Duration(user+system) * 10 * time.Millisecond
}

// ResidentBytes counts the pages that a process has in memory now, or is 0.
func ResidentBytes(pid int) int64 {
	var kilobytes int64
	_, rest, _ := strings.Cut(read(pid, "smaps_rollup"), "\nRss:")
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes << 10
}

// StatFields returns the fields of a thread's stat that follow its name.
func StatFields(tid int) []string {
	stat := read(tid, "stat")
	return strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
}

// Name returns a thread's name, if it still exists.
func Name(tid int) (name string, ok bool) { return strings.CutSuffix(read(tid, "comm"), "\n") }

// read makes three system calls where os.ReadFile makes ten. It suits only
// the files that the kernel formats whole, for which a short read is the end.
func read(tid int, name string) string {
	id := strconv.Itoa(tid)
	fd, err := unix.Open("/proc/"+id+"/task/"+id+"/"+name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var buffer [8192]byte
	for text := ""; ; text += string(buffer[:]) {
		if n, _ := unix.Read(fd, buffer[:]); n < len(buffer) {
			return text + string(buffer[:max(n, 0)])
		}
	}
}

package soft

import (
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

type signalSet uint64

func (s signalSet) has(signal unix.Signal) bool { return s>>(signal-1)&1 != 0 }

// A status is what /proc says of a thread. It is zero if the thread is gone.
type status struct {
	state                    byte
	pid, parent, tracer, uid int
	pending, blocked, caught signalSet
	pendingForProcess        signalSet
	mayTraceAll              bool
}

func (s status) ended() bool { return s.state == 0 || s.state == 'Z' || s.state == 'X' }

func readStatus(tid int) (s status) {
	for line := range strings.Lines(readProc(tid, "status")) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":\t")
		value, _, _ = strings.Cut(value, "\t")
		switch key {
		case "State":
			s.state = value[0]
		case "Tgid":
			s.pid, _ = strconv.Atoi(value)
		case "PPid":
			s.parent, _ = strconv.Atoi(value)
		case "TracerPid":
			s.tracer, _ = strconv.Atoi(value)
		case "Uid":
			s.uid, _ = strconv.Atoi(value)
		case "SigPnd":
			s.pending = parseSet(value)
		case "ShdPnd":
			s.pendingForProcess = parseSet(value)
		case "SigBlk":
			s.blocked = parseSet(value)
		case "SigCgt":
			s.caught = parseSet(value)
		case "CapEff":
			s.mayTraceAll = parseSet(value)>>unix.CAP_SYS_PTRACE&1 != 0
		}
	}
	return s
}

func parseSet(text string) signalSet {
	set, _ := strconv.ParseUint(text, 16, 64)
	return signalSet(set)
}

// cpuTime is exact for a stopped thread, and up to a scheduler tick behind for
// a running one. It is 0 if the thread is gone.
func cpuTime(tid int) time.Duration {
	text, _, _ := strings.Cut(readProc(tid, "schedstat"), " ")
	if nanoseconds, _ := strconv.ParseInt(text, 10, 64); nanoseconds > 0 {
		return time.Duration(nanoseconds)
	}
	// A kernel without scheduler statistics counts in hundredths of a second.
	const userField, systemField = 11, 12
	stat := readProc(tid, "stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) <= systemField {
		return 0
	}
	user, _ := strconv.Atoi(fields[userField])
	system, _ := strconv.Atoi(fields[systemField])
	return time.Duration(user+system) * 10 * time.Millisecond
}

// readProc makes three system calls where os.ReadFile makes ten.
func readProc(tid int, name string) string {
	id := strconv.Itoa(tid)
	fd, err := unix.Open("/proc/"+id+"/task/"+id+"/"+name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var buffer [8192]byte
	n, _ := unix.Read(fd, buffer[:])
	return string(buffer[:max(n, 0)])
}

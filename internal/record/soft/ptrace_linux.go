package soft

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Requests to a stopped thread fail only if it has been killed, and then its
// end is the next event. So most callers ignore their errors.
func ptrace(request, tid int, address, data uintptr) error {
	_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), address, data, 0, 0)
	return errnoError(errno)
}

func ptracePointer[T any](request, tid int, address uintptr, data *T) error {
	_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), address, uintptr(unsafe.Pointer(data)), 0, 0)
	return errnoError(errno)
}

func errnoError(errno unix.Errno) error {
	if errno != 0 {
		return errno
	}
	return nil
}

func seize(tid int) error {
	// The stop at exit keeps a process's mappings readable until its last sample is written.
	const options = unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK |
		unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACEEXIT | unix.PTRACE_O_TRACESYSGOOD
	return ptrace(unix.PTRACE_SEIZE, tid, 0, options)
}

func waitFor(tid, flags int) (status unix.WaitStatus, err error) {
	for {
		_, err = unix.Wait4(tid, &status, flags|unix.WALL, nil)
		if !errors.Is(err, unix.EINTR) {
			return status, err
		}
	}
}

func eventMessage(tid int) int {
	var message uint64
	_ = ptracePointer(unix.PTRACE_GETEVENTMSG, tid, 0, &message)
	return int(message)
}

type siginfo struct {
	_, _, code, _, sender int32
	_                     [27]int32
}

func signalInfo(tid int) (info siginfo) {
	_ = ptracePointer(unix.PTRACE_GETSIGINFO, tid, 0, &info)
	return info
}

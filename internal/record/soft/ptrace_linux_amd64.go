package soft

import (
	"errors"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/record/soft/emulate"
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
		if _, err = unix.Wait4(tid, &status, flags|unix.WALL, nil); !errors.Is(err, unix.EINTR) {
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

// registers have the 64-bit layout even for a 32-bit thread.
type registers unix.PtraceRegs

func (r *registers) read(tid int) bool { return ptracePointer(unix.PTRACE_GETREGS, tid, 0, r) == nil }

func (r *registers) write(tid int) { _ = ptracePointer(unix.PTRACE_SETREGS, tid, 0, r) }

func (r *registers) inSystemCall() bool { return int64(r.Orig_rax) >= 0 }

func (r *registers) is64Bit() bool {
	const compatibilitySegment = 0x23
	return r.Cs != compatibilitySegment
}

func (r *registers) forEmulation() emulate.Registers {
	return emulate.Registers{
		General: [16]uint64{r.Rax, r.Rcx, r.Rdx, r.Rbx, r.Rsp, r.Rbp, r.Rsi, r.Rdi, r.R8, r.R9, r.R10, r.R11, r.R12, r.R13, r.R14, r.R15},
		IP:      r.Rip, Flags: r.Eflags, FS: r.Fs_base, GS: r.Gs_base,
	}
}

// now reads the clock with which perf events stamp their samples.
func now() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &t)
	return time.Duration(t.Nano())
}

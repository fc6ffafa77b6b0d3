package pmu

import (
	"errors"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Open opens an event exactly as given. A refusal comes back as a [*Refusal].
func Open(attr *unix.PerfEventAttr, pid, cpu, group int) (fd int, err error) {
	if fd, err = open(attr, pid, cpu, group); err != nil {
		return -1, Host.explain(err, attr, pid)
	}
	return fd, nil
}

func open(attr *unix.PerfEventAttr, pid, cpu, group int) (int, error) {
	attr.Size = uint32(unsafe.Sizeof(*attr))
	return unix.PerfEventOpen(attr, pid, cpu, group, unix.PERF_FLAG_FD_CLOEXEC)
}

// Open opens the event on a thread (0 for this one, -1 for all) and a CPU (-1
// for any). Where the kernel refuses something that the event's name did not
// insist on, it asks for less, and changes the event to what it got: an
// unprivileged user's "cycles" becomes "cycles:u".
func (e *Event) Open(pid, cpu int) (fd int, err error) {
	for tried := *e; ; {
		fd, err = open(&tried.Attr, pid, cpu, -1)
		if err == nil {
			*e = tried
			return fd, nil
		}
		if !tried.askForLess(err) {
			refusal := Host.explain(err, &tried.Attr, pid)
			refusal.Event = e.Name
			return -1, refusal
		}
	}
}

// askForLess gives up one thing that may have caused the error.
func (e *Event) askForLess(err error) bool {
	attr := &e.Attr
	if errors.Is(err, unix.EACCES) || errors.Is(err, unix.EPERM) {
		switch {
		case !e.levelsChosen:
			e.UserOnly()
		case attr.Bits&(unix.PerfBitExcludeKernel|unix.PerfBitExcludeCallchainKernel) == unix.PerfBitExcludeKernel:
			attr.Bits |= unix.PerfBitExcludeCallchainKernel // newer kernels want both
		default:
			return false
		}
		return true
	}
	invalid := errors.Is(err, unix.EINVAL)
	switch {
	case !invalid && !errors.Is(err, unix.EOPNOTSUPP) && !errors.Is(err, unix.ENOENT):
		return false
	case e.anyPrecision && attr.Bits&preciseMask != 0:
		attr.Bits -= 1 << preciseShift
	case attr.Bits&unix.PerfBitExcludeGuest != 0: // some PMUs cannot tell guests apart
		attr.Bits &^= unix.PerfBitExcludeGuest
	default:
		return false
	}
	return true
}

// UserOnly adds the u modifier.
func (e *Event) UserOnly() {
	e.levelsChosen = true
	e.Attr.Bits |= unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv
	if !strings.ContainsAny(e.Name, ":/") {
		e.Name += ":"
	}
	e.Name += "u"
}

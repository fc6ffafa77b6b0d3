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
func (e *Event) Open(pid, cpu int) (fd int, err error) { return e.OpenIn(nil, pid, cpu) }

// Leaders holds the descriptor of the first event of each group, among the events of one thread.
type Leaders map[groupKey]int

// A group cannot span CPUs, or kinds of core.
type groupKey struct{ group, cpu int }

// OpenIn is Open for an event that may be in a group, whose events the PMU counts all together or not at all.
func (e *Event) OpenIn(leaders Leaders, pid, cpu int) (fd int, err error) {
	key := groupKey{e.Group, cpu}
	if cpu < 0 && e.CPUs != nil {
		key.cpu = e.CPUs[0]
	}
	leader, led := leaders[key]
	fd, tried, err := e.negotiate(cpu, func(attr *unix.PerfEventAttr) (int, error) {
		if !led {
			return open(attr, pid, cpu, -1)
		}
		// A member starts with its leader. If it were disabled, x86 would not check that the group fits.
		member := *attr
		member.Bits &^= unix.PerfBitDisabled | unix.PerfBitEnableOnExec
		return open(&member, pid, cpu, leader)
	})
	if err != nil {
		refusal := Host.explain(err, &tried.Attr, pid)
		if refusal.Event = e.Name; led && errors.Is(err, unix.EINVAL) {
			refusal.kind = nil
			refusal.Cause, refusal.Cure = "the PMU cannot count it together with the rest of its group", "split the group"
		}
		return -1, refusal
	}
	if !led && leaders != nil && e.Group != 0 {
		leaders[key] = fd
	}
	*e = tried
	return fd, nil
}

// negotiate returns the last form of the event that it tried.
func (e Event) negotiate(cpu int, open func(*unix.PerfEventAttr) (int, error)) (fd int, tried Event, err error) {
	if e.lacking {
		return -1, e, unix.ENOENT
	}
	for tried = e; ; {
		if fd, err = open(&tried.Attr); err == nil {
			return fd, tried, nil
		} else if !tried.askForLess(err) {
			break
		}
	}
	if plain, ok := e.withoutExtendedType(cpu); ok && isUnsupported(err) {
		return plain.negotiate(cpu, open)
	}
	return -1, tried, err
}

func isUnsupported(err error) bool {
	return errors.Is(err, unix.EINVAL) || errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.ENOENT)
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
	switch {
	case !isUnsupported(err):
		return false
	case attr.Bits&unix.PerfBitExcludeGuest != 0: // AMD's IBS, which makes its events precise, cannot tell guests apart
		attr.Bits, e.guestsAdded = attr.Bits&^unix.PerfBitExcludeGuest, true
	case e.anyPrecision && attr.Bits&preciseMask != 0:
		attr.Bits -= 1 << preciseShift
		if e.guestsAdded { // that did not help, and Apple's PMU cannot count them
			attr.Bits, e.guestsAdded = attr.Bits|unix.PerfBitExcludeGuest, false
		}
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

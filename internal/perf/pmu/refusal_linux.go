package pmu

import (
	"errors"
	"fmt"
	"strconv"

	"golang.org/x/sys/unix"
)

// The kinds of [Refusal] that a caller can work around.
var (
	// ErrUnsupported means that this machine has no such event, or cannot sample it so.
	ErrUnsupported = errors.New("the event is not supported")
	// ErrForbidden means that this process may open no event at all.
	ErrForbidden = errors.New("perf_event_open is forbidden")
)

// A Refusal says why the kernel would not open an event.
type Refusal struct {
	Event       string
	Cause, Cure string
	kind, errno error
}

func (r *Refusal) Error() string {
	what := "a performance event"
	if r.Event != "" {
		what = r.Event
	}
	return fmt.Sprintf("cannot open %s: %s; %s", what, r.Cause, r.Cure)
}

// Is matches the refusal's kind and the kernel's error number.
func (r *Refusal) Is(target error) bool { return target == r.kind || target == r.errno }

// NoBranchRecords is the refusal of branch stacks on a machine without a PMU.
func NoBranchRecords() *Refusal {
	return &Refusal{
		Event: "a branch stack", kind: ErrUnsupported,
		Cause: "this machine has no hardware PMU and no branch records", Cure: "use --branch-source software on a command or -p PID",
	}
}

const seccompCure = "allow that call (for Docker, --cap-add PERFMON or --security-opt seccomp=unconfined)"

func (m Machine) explain(errno error, attr *unix.PerfEventAttr, pid int) *Refusal {
	r := &Refusal{errno: errno}
	is := func(number unix.Errno) bool { return errors.Is(errno, number) }
	switch {
	case is(unix.EACCES), is(unix.EPERM), is(unix.ENOSYS):
		m.explainDenial(r, attr, pid)
	case is(unix.ESRCH):
		r.Cause, r.Cure = fmt.Sprintf("there is no process %d", pid), "check its ID"
	case is(unix.EMFILE), is(unix.ENFILE):
		r.Cause, r.Cure = "there are too many open files (each thread needs some on each CPU)", "raise ulimit -n"
	case is(unix.EBUSY):
		r.Cause, r.Cure = "another program has the PMU to itself", "stop the other profiler"
	case is(unix.ENOENT), is(unix.ENODEV), is(unix.EOPNOTSUPP), is(unix.EINVAL):
		r.kind = ErrUnsupported
		r.Cause, r.Cure = m.explainUnsupported(attr)
	default:
		r.Cause, r.Cure = "perf_event_open failed: "+errno.Error(), "the kernel's log may say why"
	}
	return r
}

func (m Machine) explainUnsupported(attr *unix.PerfEventAttr) (cause, cure string) {
	limit, limited := m.Sysctl("kernel.perf_event_max_sample_rate")
	hardware := isHardware(attr.Type)
	switch {
	case hardware && len(m.Cores()) == 0:
		return "this machine has no hardware PMU, as is usual in a virtual one", "use a software event such as cpu-clock"
	case attr.Bits&unix.PerfBitFreq != 0 && limited && attr.Sample > uint64(limit):
		return fmt.Sprintf("kernel.perf_event_max_sample_rate is %d", limit), "ask for a lower frequency"
	case attr.Sample_type&unix.PERF_SAMPLE_BRANCH_STACK != 0:
		return "this CPU keeps no such branch records for it", "try another event or filter, or --branch-source software"
	case hardware && attr.Bits&preciseMask != 0:
		return "this CPU lacks the event, or cannot sample it so precisely", "try it with fewer p modifiers"
	default:
		return "this CPU or kernel does not support it", "try another event, such as cpu-clock"
	}
}

func (m Machine) explainDenial(r *Refusal, attr *unix.PerfEventAttr, pid int) {
	level, hasEvents := m.Sysctl("kernel.perf_event_paranoid")
	restricted, most := !m.privileged(unix.CAP_PERFMON), highestLevel(attr, pid)
	paranoid := func(what, capability string) {
		r.Cause = fmt.Sprintf("kernel.perf_event_paranoid is %d, which keeps %s from unprivileged users", level, what)
		r.Cure = fmt.Sprintf("run 'sudo sysctl kernel.perf_event_paranoid=%d', or grant %s", most, capability)
	}
	// Asking for the least that there is tells a ban from a limit.
	least := unix.PerfEventAttr{Type: unix.PERF_TYPE_SOFTWARE, Bits: unix.PerfBitDisabled | unix.PerfBitExcludeKernel}
	fd, banned := open(&least, 0, -1, -1)
	if banned == nil {
		_ = unix.Close(fd)
	} else {
		r.kind = ErrForbidden
	}
	filtered := m.Field("proc/self/status", "Seccomp") == "2"
	switch {
	case banned != nil && level > 2 && !m.privileged(unix.CAP_SYS_ADMIN) && (!filtered || errors.Is(banned, unix.EACCES)):
		paranoid("all events", "CAP_SYS_ADMIN") // Debian's level knows no CAP_PERFMON
	case banned != nil && filtered:
		r.Cause, r.Cure = "a seccomp filter, such as a container's, forbids perf_event_open", seccompCure
	case banned != nil && !hasEvents:
		r.Cause, r.Cure = "this kernel or sandbox has no perf events", "use a kernel with CONFIG_PERF_EVENTS"
	case restricted && most == 0 && level > most:
		paranoid("whole-machine events", "CAP_PERFMON")
	case restricted && most == 1 && level > most:
		paranoid("kernel events", "CAP_PERFMON")
		r.Cure = "count user code alone with :u, " + r.Cure
	case banned == nil && pid > 0:
		r.Cause = fmt.Sprintf("process %d belongs to another user, or has changed its privileges", pid)
		r.Cure = "run as its owner, or as root"
	default:
		r.Cause, r.Cure = "a security policy (SELinux, AppArmor or lockdown) denies it", "the audit log names the rule"
	}
}

// highestLevel is the highest perf_event_paranoid at which anybody may open an event.
func highestLevel(attr *unix.PerfEventAttr, pid int) int {
	switch {
	case pid == -1:
		return 0
	case attr.Bits&unix.PerfBitExcludeKernel == 0, attr.Branch_sample_type&BranchLevels&^unix.PERF_SAMPLE_BRANCH_USER != 0:
		return 1
	}
	return 2
}

// privileged reports whether this process has a capability, or CAP_SYS_ADMIN. The
// capabilities of a user namespace's root do not count.
func (m Machine) privileged(capability int) bool {
	capabilities, _ := strconv.ParseUint(m.Field("proc/self/status", "CapEff"), 16, 64)
	var inside, outside, count uint64
	_, noMap := fmt.Sscan(m.Read("proc/self/uid_map"), &inside, &outside, &count)
	return capabilities&(1<<capability|1<<unix.CAP_SYS_ADMIN) != 0 && (noMap != nil || count == 1<<32-1)
}

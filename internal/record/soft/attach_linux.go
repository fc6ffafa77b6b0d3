package soft

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/perf/proc"
)

// start runs the command, traced from its first instruction.
func (tr *tracer) start() error {
	ignoreReservedSignal()
	if err := launch(tr.command); err != nil {
		return err
	}
	pid := tr.command.Process.Pid
	err := tr.checkArchitecture(pid, tr.command.Args[0])
	if err == nil {
		err = tr.sink.Begin()
	}
	if err != nil {
		discard(tr.command)
		return err
	}
	tr.roots = []int{pid}
	tr.add(pid, pid)
	tr.executed(pid)
	return unix.Kill(pid, unix.SIGCONT)
}

// launch leaves the command seized and stopped. Go can only start it under
// PTRACE_TRACEME, which allows neither interrupts nor job control.
func launch(cmd *exec.Cmd) error {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Ptrace = true
	if err := cmd.Start(); err != nil {
		if cause := refusalCause(0); cause != "" && isRefusal(err) {
			return fmt.Errorf("cannot trace %s: %s", cmd.Args[0], cause)
		}
		return err
	}
	pid := cmd.Process.Pid
	_, err := waitFor(pid, 0)
	if err == nil {
		err = ptrace(unix.PTRACE_DETACH, pid, 0, uintptr(unix.SIGSTOP))
	}
	if err == nil {
		_, err = waitFor(pid, unix.WUNTRACED)
	}
	if err == nil {
		err = seize(pid)
	}
	if err != nil {
		defer discard(cmd)
		return refusal(cmd.Args[0], pid, err)
	}
	return nil
}

// discard kills a command that has not yet run.
func discard(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	for {
		if status, err := waitFor(cmd.Process.Pid, 0); err != nil || !status.Stopped() {
			return
		}
		_ = ptrace(unix.PTRACE_CONT, cmd.Process.Pid, 0, 0)
	}
}

// attach seizes running processes, which does not stop them.
func (tr *tracer) attach(pids []int) error {
	for _, pid := range pids {
		name := fmt.Sprintf("process %d", pid)
		if err := tr.checkArchitecture(pid, name); err != nil {
			return err
		}
		if err := tr.seizeThreads(pid, name); err != nil {
			return err
		}
		if !tr.hasThreads(pid) {
			return fmt.Errorf("cannot trace %s: it has ended", name)
		}
	}
	tr.roots = append(tr.roots, pids...)
	return tr.sink.Begin()
}

// seizeThreads goes on until no thread is new, since one not yet seized may make more.
func (tr *tracer) seizeThreads(pid int, name string) error {
	for found := true; found; {
		found = false
		for _, tid := range proc.Threads(pid) {
			if tr.threads[tid] != nil {
				continue
			}
			if err := seize(tid); err != nil {
				status := proc.ReadStatus(tid)
				if status.Ended() {
					continue
				}
				if status.Tracer != unix.Gettid() {
					return refusal(name, tid, err)
				}
			}
			tr.add(pid, tid).beginAt(proc.CPUTime(tid))
			found = true
		}
	}
	return nil
}

func (tr *tracer) checkArchitecture(pid int, name string) error {
	file, err := elf.Open(fmt.Sprintf("/proc/%d/exe", pid))
	if err != nil {
		return nil // each sample checks the thread's mode anyway
	}
	defer file.Close()
	if tr.Branches && file.Machine != tr.arch.elfMachine() {
		return fmt.Errorf("cannot sample the branches of %s: its architecture is %v, "+
			"and the software sampler knows only this machine's own, x86-64 or arm64; record without -b", name, file.Machine)
	}
	return nil
}

func isRefusal(err error) bool {
	return errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EACCES) && ptraceIsFiltered()
}

// ptraceIsFiltered makes a request to which the kernel itself would answer ESRCH.
func ptraceIsFiltered() bool { return !errors.Is(ptrace(unix.PTRACE_CONT, 0, 0, 0), unix.ESRCH) }

func refusal(name string, tid int, err error) error {
	if cause := refusalCause(tid); cause != "" && isRefusal(err) {
		return fmt.Errorf("cannot trace %s: %s", name, cause)
	}
	return fmt.Errorf("cannot trace %s: ptrace: %w", name, err)
}

// refusalCause explains why a thread, or with 0 a new child, cannot be traced.
func refusalCause(tid int) string {
	self := proc.ReadStatus(os.Getpid())
	target := self
	if tid != 0 {
		target = proc.ReadStatus(tid)
	}
	scope, _ := pmu.Host.Sysctl("kernel.yama.ptrace_scope")
	return explainRefusal(self, target, tid == 0 || target.Parent == self.PID, scope, ptraceIsFiltered())
}

func explainRefusal(self, target proc.Status, isChild bool, yamaScope int, filtered bool) string {
	switch {
	case filtered:
		return "a seccomp filter forbids ptrace; allow it in the container's profile (docker run --cap-add SYS_PTRACE)"
	case target.Tracer != 0:
		return fmt.Sprintf("it is already traced by process %d; detach that debugger or tracer first", target.Tracer)
	case yamaScope >= 3:
		return "Yama forbids all tracing until the next boot (kernel.yama.ptrace_scope is 3)"
	case self.MayTraceAll:
		return ""
	case target.UID != self.UID:
		return fmt.Sprintf("it belongs to user %d; run as that user or as root", target.UID)
	case yamaScope == 2, yamaScope == 1 && !isChild:
		return fmt.Sprintf("Yama forbids it (kernel.yama.ptrace_scope is %d); "+
			"run as root, or: sudo sysctl kernel.yama.ptrace_scope=0", yamaScope)
	case !isChild:
		return "it is not dumpable or has more privileges, or a security module protects it; run as root"
	}
	return ""
}

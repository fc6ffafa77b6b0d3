package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/perf/proc"
)

// A process is one execution of a program, in a process group of its own.
type process struct {
	args    []string
	streams [3]*os.File
	timeout time.Duration
	// traced stops the process as it exits, to read its peak memory.
	traced bool
	// started, if set, is called once the process runs. It takes over the timeout, and calls expire when that is up.
	started func(expire func())
	// census, if set, is taken while it runs.
	census *census

	pid   int
	wall  time.Duration
	usage unix.Rusage
	// failure says how it ended, if not well.
	failure string
	// stops counts the times that tracing held it, and held is for how long.
	stops int64
	held  time.Duration
	// ownPeak is in bytes, and 0 if tracing did not find it.
	ownPeak int64
}

// run executes the process on the caller's thread, which must be locked. It
// returns an error if the process could not start or the context ended.
func (p *process) run(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	path, err := exec.LookPath(p.args[0])
	if err != nil {
		return fmt.Errorf("cannot run %s: %w (a shell's builtins and syntax need --shell)", p.args[0], errors.Unwrap(err))
	}
	p.traced = p.traced && !gainsPrivilege(path)
	attr := &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{p.streams[0].Fd(), p.streams[1].Fd(), p.streams[2].Fd()},
		Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL, Ptrace: p.traced},
	}
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	if p.timeout > 0 && p.started == nil {
		defer time.AfterFunc(p.timeout, cancel).Stop()
	}
	start := time.Now()
	p.pid, err = syscall.ForkExec(path, p.args, attr)
	if err != nil && p.traced { // ptrace may be what is forbidden
		p.traced = false
		return p.run(ctx)
	} else if err != nil {
		return fmt.Errorf("cannot run %s: %w", p.args[0], err)
	}
	killed := make(chan struct{})
	spare := context.AfterFunc(limited, func() { proc.KillTree(p.pid); close(killed) })
	if p.started != nil {
		p.started(cancel)
	}
	if p.census != nil {
		defer p.census.take(p.pid)()
	}
	status, err := p.wait()
	p.wall = time.Since(start) - p.held
	switch {
	case !spare():
		<-killed
		p.failure = fmt.Sprintf("timed out after %v", p.timeout)
		return ctx.Err()
	case status.Signaled():
		p.failure = "killed by " + unix.SignalName(status.Signal())
	case status.ExitStatus() != 0:
		p.failure = fmt.Sprintf("exit status %d", status.ExitStatus())
	}
	return err
}

// cpu is the time that it and the children that it waited for spent running.
func (p *process) cpu() time.Duration {
	return time.Duration(p.usage.Utime.Nano() + p.usage.Stime.Nano())
}

// gainsPrivilege reports whether tracing would change what a program may do.
func gainsPrivilege(path string) bool {
	info, err := os.Stat(path)
	_, noCapabilities := unix.Getxattr(path, "security.capability", nil)
	return err != nil || info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0 || noCapabilities == nil
}

func (p *process) wait() (unix.WaitStatus, error) {
	for {
		var status unix.WaitStatus
		_, err := unix.Wait4(p.pid, &status, 0, &p.usage)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil || !status.Stopped():
			return status, err
		default:
			p.resume(status)
		}
	}
}

// resume lets a traced process go on. The first signal that it gets ends the
// tracing, since every further one would cost it a stop. The requests fail
// only if the process was killed, which the next wait reports.
func (p *process) resume(status unix.WaitStatus) {
	stopped := time.Now()
	p.stops++
	switch {
	case status.TrapCause() == unix.PTRACE_EVENT_EXIT:
		p.ownPeak = peakWithoutChildren(p.pid)
	case status.TrapCause() == unix.PTRACE_EVENT_EXEC:
	case p.stops == 1 && status.StopSignal() == unix.SIGTRAP:
		_ = unix.PtraceSetOptions(p.pid, unix.PTRACE_O_TRACEEXIT|unix.PTRACE_O_TRACEEXEC)
	default:
		_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_DETACH, uintptr(p.pid), 0, uintptr(status.StopSignal()), 0, 0)
		return
	}
	p.held += time.Since(stopped)
	_ = unix.PtraceCont(p.pid, 0)
}

// killGroup reports whether the group still had members.
func killGroup(pid int) bool { return pid > 0 && unix.Kill(-pid, unix.SIGKILL) == nil }

// pin binds the calling thread, and so all that it starts, to a list of CPUs.
func pin(list string) error {
	var wanted, got unix.CPUSet
	for item := range strings.SplitSeq(list, ",") {
		first, last, ok := pmu.ParseRange(item)
		if !ok || last >= 1024 {
			return fmt.Errorf("--cpu %q: write a list such as 0,2-3, of CPUs below 1024", list)
		}
		for cpu := first; cpu <= last; cpu++ {
			wanted.Set(cpu)
		}
	}
	if unix.SchedSetaffinity(0, &wanted) != nil || unix.SchedGetaffinity(0, &got) != nil || got != wanted {
		return fmt.Errorf("--cpu %s names a CPU that is absent or that this process may not use", list)
	}
	return nil
}

package watch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/proc"
)

// mostStops is how long a thread's system calls are followed. Each stop costs microseconds, and
// programs load their parts early. Code that is mapped later is still found when the thread exits.
const mostStops = 20000

const traceOptions = unix.PTRACE_O_TRACESYSGOOD | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE |
	unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACEEXIT | unix.PTRACE_O_EXITKILL

type watcher struct {
	Result
	files   files
	traps   *traps
	threads map[int]*thread
}

type thread struct {
	stops int
	call  call
}

// Run runs a command with its streams on /dev/null. entries has, by real path,
// the file offsets of the functions to watch. What the command leaves running is killed.
func Run(ctx context.Context, command []string, entries map[string][]uint64) (*Result, error) {
	traps, err := newTraps(entries)
	if err != nil {
		return nil, err
	}
	w := &watcher{files: files{written: map[string]bool{}}, traps: traps, threads: map[int]*thread{}}
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // only this thread may trace; it ends with the goroutine
		done <- w.run(ctx, command)
	}()
	if err := errors.Join(<-done, ctx.Err()); err != nil {
		return nil, err
	}
	w.Read, w.Reached = w.files.read(), traps.reached
	if traps.missed {
		w.Reached = nil
	}
	return &w.Result, nil
}

func (w *watcher) run(ctx context.Context, command []string) error {
	path, err := exec.LookPath(command[0])
	if err != nil {
		return err
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	w.files.note(os.Getpid(), unix.AT_FDCWD, path, unix.O_RDONLY)
	root, err := syscall.ForkExec(path, command, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{null.Fd(), null.Fd(), null.Fd()},
		Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL, Ptrace: true},
	})
	if err != nil {
		return fmt.Errorf("cannot trace %s: %w", command[0], err)
	}
	spare := context.AfterFunc(ctx, func() { _ = unix.Kill(root, unix.SIGKILL) })
	defer spare()
	for ended := false; ; {
		var status unix.WaitStatus
		tid, err := unix.Wait4(-1, &status, unix.WALL|unix.WNOTHREAD, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case errors.Is(err, unix.ECHILD):
			return nil
		case err != nil:
			return err
		case status.Stopped():
			if ended {
				_ = unix.Kill(tid, unix.SIGKILL)
			}
			w.resume(tid, status, tid == root)
		default:
			delete(w.threads, tid)
			if tid == root {
				spare()
				ended, w.Failed = true, status.ExitStatus() != 0
				w.killAll()
			}
		}
	}
}

func (w *watcher) killAll() {
	for tid := range w.threads {
		_ = unix.Kill(tid, unix.SIGKILL)
	}
}

// resume handles a stop. The requests fail only if the thread was killed, which a later wait reports.
func (w *watcher) resume(tid int, status unix.WaitStatus, isRoot bool) {
	t, known := w.threads[tid]
	if !known {
		t = &thread{}
		w.threads[tid] = t
	}
	signal := 0
	switch event := status.TrapCause(); {
	case !known && isRoot, event == unix.PTRACE_EVENT_EXEC:
		if former, err := unix.PtraceGetEventMsg(tid); known && err == nil && int(former) != tid {
			delete(w.threads, int(former)) // a thread that calls exec takes its leader's ID
		}
		_ = unix.PtraceSetOptions(tid, traceOptions)
		w.noteProgram(tid)
		t.stops = 0
	case !known && status.StopSignal() == unix.SIGSTOP: // how a new thread reports
	case status.StopSignal() == unix.SIGTRAP|0x80:
		t.stops++
		w.onSystemCall(tid, t)
	case event == unix.PTRACE_EVENT_EXIT:
		w.noteCode(tid, w.traps.check)
	case event > 0, status.StopSignal() == unix.SIGTRAP && w.traps.spring(tid):
	default:
		signal = int(status.StopSignal())
	}
	if t.stops < mostStops {
		_ = unix.PtraceSyscall(tid, signal)
	} else {
		_ = unix.PtraceCont(tid, signal)
	}
}

func (w *watcher) noteProgram(tid int) {
	if path, err := os.Readlink("/proc/" + strconv.Itoa(tid) + "/exe"); err == nil && !slices.Contains(w.Programs, path) {
		w.Programs = append(w.Programs, path)
	}
	w.noteCode(tid, w.traps.plant)
}

func (w *watcher) noteCode(tid int, visit func(tid int, m mapping)) {
	for m := range proc.Mappings(strconv.Itoa(tid), unix.PROT_EXEC) {
		if m.File.Inode == 0 || !strings.HasPrefix(m.Path, "/") || strings.HasSuffix(m.Path, " (deleted)") {
			continue
		}
		if !slices.Contains(w.Code, m.Path) {
			w.Code = append(w.Code, m.Path)
		}
		visit(tid, m)
	}
}

package soft

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/proc"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/internal/warn"
)

func (b *bench) branchEntries() int {
	var summary struct {
		Entries int `json:"branch_entries"`
	}
	text, err := os.ReadFile(filepath.Join(b.dir, "summary.json"))
	b.check(err)
	b.check(json.Unmarshal(text, &summary))
	return summary.Entries
}

func (b *bench) behavesAsUnrecorded(program ...string) {
	b.Helper()
	alone, recorded := b.command(program...), b.record(append([]string{"--"}, program...)...)
	want, _ := alone.Output()
	wantStatus := alone.ProcessState.ExitCode()
	if status := alone.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		wantStatus = 128 + int(status.Signal())
	}
	got, err := recorded.Output()
	if len(want) == 0 || string(got) != string(want) || recorded.ProcessState.ExitCode() != wantStatus {
		b.Fatalf("recorded: %q, %v\nalone: %q, status %d", got, err, want, wantStatus)
	}
	if b.branchEntries() == 0 {
		b.Error("nothing was sampled")
	}
}

func TestProgramsBehaveAsUnrecorded(t *testing.T) {
	for _, mode := range []string{
		"threads", "exec_in_thread", "leader_leaves", "forks", "handlers", "crashes",
		"blocking", "ignored_signals", "blocked_signals", "job_control", "jit", "whole_reads",
		"signal_fd", "raw_mask", "user_faults", "storm", "storm_and_exec",
	} {
		t.Run(mode, func(t *testing.T) {
			inBothModes(t, func(b *bench) { b.behavesAsUnrecorded(b.subject, mode) })
		})
	}
}

// A lost SIGURG would leave Go's collector waiting for ever on the spinning goroutine.
func TestGoKeepsItsPreemption(t *testing.T) {
	program := build(t, "go", "gowork/main.go", "build")
	inBothModes(t, func(b *bench) { b.behavesAsUnrecorded(program, "10", "spin") })
}

// Each stop for a signal is a context switch.
func TestManySignalsDoNotEachStopTheThread(t *testing.T) {
	b := newBench(t)
	output, err := b.record("--", b.subject, "count_stops").Output()
	b.check(err)
	if stops, _ := strconv.Atoi(strings.TrimSpace(string(output))); stops == 0 || stops > 5000 {
		t.Errorf("20,000 signals brought %q stops", output)
	}
}

func TestWhatAReleasedThreadStartsIsFound(t *testing.T) {
	b := newBench(t)
	samples, result := b.collect(Options{Frequency: 1000, Overhead: 0.5}, b.subject, "storm")
	threads, processes := map[int]bool{}, map[int]bool{}
	for _, sample := range samples {
		threads[sample.TID], processes[sample.PID] = true, true
	}
	if len(threads) != 3 || len(processes) != 2 || result.Status.ExitStatus() != 9 || !warn.ManySignals.In(result.Diagnostics) {
		t.Errorf("sampled the threads %v of %v; %+v", threads, processes, result)
	}
}

func TestTheProgramOutlivesAKilledRecorder(t *testing.T) {
	inBothModes(t, func(b *bench) {
		for range 3 {
			s := b.serve(b.record("--", b.subject, "serve"))
			b.check(s.cmd.Process.Kill())
			s.finishesUndisturbed()
		}
	})
}

func TestSuspendingTheWholeJob(t *testing.T) {
	b := newBench(t)
	cmd := b.record("-F", "1", "--", b.subject, "editor")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s := b.serve(cmd)
	// This is Ctrl-Z and fg, in the order that makes the program hear of it late.
	for _, pid := range []int{cmd.Process.Pid, s.pid} {
		b.check(unix.Kill(pid, unix.SIGTSTP))
		for now := proc.ReadStatus(pid); now.State != 'T' && now.State != 't' && !now.Ended(); now = proc.ReadStatus(pid) {
			time.Sleep(time.Millisecond)
		}
	}
	held := !proc.ReadStatus(s.pid).PendingForProcess.Has(unix.SIGTSTP) // or else it was being sampled, and SIGCONT cancels the signal
	b.check(unix.Kill(s.pid, unix.SIGCONT))
	b.check(cmd.Process.Signal(unix.SIGCONT))
	s.finishesUndisturbed()
	if err := cmd.Wait(); held && cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("the handler did not run once: %v", err)
	}
}

func TestAttachingLeavesNoTrace(t *testing.T) {
	inBothModes(t, func(b *bench) {
		s := b.serve(b.command(b.subject, "serve"))
		entries := 0
		for round := 0; round < 3 || entries == 0 && round < 50; round++ {
			b.check(b.record("-p", strconv.Itoa(s.pid), "--", "sleep", "0.1").Run())
			entries += b.branchEntries()
			if status := proc.ReadStatus(s.pid); status.Tracer != 0 || status.Pending != 0 {
				b.Errorf("after the recording: %+v", status)
			}
		}
		if entries == 0 {
			b.Error("nothing was sampled")
		}
		s.finishesUndisturbed()
	})
}

func (b *bench) refuses(cause string, args ...string) {
	b.Helper()
	cmd := b.record(args...)
	if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(output), cause) {
		b.Errorf("%v: want %q, got %v: %s", args, cause, cmd.ProcessState, output)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	b := newBench(t)
	s := b.serve(b.record("-o", "first.data", "--", b.subject, "serve"))
	b.refuses("already traced", "-p", strconv.Itoa(s.pid))
	newBench(t, unix.SYS_PTRACE).refuses("seccomp", "true")
	newBench(t, unix.SYS_PTRACE).refuses("seccomp", "-p", strconv.Itoa(s.pid))
	s.finishesUndisturbed()

	testenv.WriteFile(t, b.dir, "exit.s", ".globl _start\n_start: mov $1, %eax; int $0x80\n")
	testenv.Run(t, b.dir, "gcc", "-m32", "-nostdlib", "-static", "-o", "i386", "exit.s")
	if b.command("./i386").Run() == nil { // some kernels run no 32-bit code
		b.refuses("x86-64", "./i386")
	}
}

func TestSetuidProgramsAreRecognized(t *testing.T) {
	path := testenv.WriteFile(t, t.TempDir(), "program", "")
	for _, mode := range []os.FileMode{0o755, 0o755 | os.ModeSetuid} {
		newBench(t).check(os.Chmod(path, mode))
		if owner, other := changesUser(path, os.Getuid()), changesUser(path, os.Getuid()+1); owner || other != (mode != 0o755) {
			t.Errorf("%v: %t for its owner, %t for another", mode, owner, other)
		}
	}
}

func TestExplainRefusal(t *testing.T) {
	user, other := proc.Status{UID: 1000}, proc.Status{UID: 1001}
	for _, c := range []struct {
		self, target proc.Status
		isChild      bool
		scope        int
		want         string
	}{
		{user, user, false, 1, "ptrace_scope is 1"},
		{user, user, true, 2, "ptrace_scope is 2"},
		{proc.Status{MayTraceAll: true}, user, true, 3, "ptrace_scope is 3"},
		{user, other, false, 1, "user 1001"},
		{user, user, false, 0, "not dumpable"},
	} {
		if got := explainRefusal(c.self, c.target, c.isChild, c.scope, false); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	if got := explainRefusal(user, user, true, 1, false); got != "" {
		t.Errorf("Yama lets a parent trace its child, but got %q", got)
	}
}

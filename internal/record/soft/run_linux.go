package soft

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/proc"
	"github.com/proflens/proflens/internal/record/sampler"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// A tracer is one recording. All its methods run on one thread, as ptrace demands.
type tracer struct {
	Options
	sink    sampler.Sink
	command *exec.Cmd
	// roots are the processes whose end ends the recording.
	roots   []int
	threads map[int]*thread
	// parents holds who made each thread that has not yet shown itself.
	parents map[int]*thread

	alarm    *alarm
	nextPoll time.Duration
	pace     pace
	noTimers bool // perf events are not to be had
	leaving  bool

	scale scale
	// interruptCost is 0 if no glimpses are taken.
	interruptCost time.Duration

	arch   architecture
	remote remote
	result Result
}

// Run samples the target and all that it starts, until the command or the
// processes end. If ctx ends first, it kills the command or leaves the processes.
func Run(ctx context.Context, target sampler.Target, options Options, sink sampler.Sink) (Result, error) {
	tr := &tracer{
		Options: options, sink: sink, command: target.Command, pace: newPace(options),
		threads: map[int]*thread{}, parents: map[int]*thread{},
	}
	arch, err := newArchitecture(&tr.remote)
	if err != nil {
		return Result{}, err
	}
	tr.arch, tr.result.Stats.BurstEnds = arch, []BurstEnd{}
	const honoured = unix.PERF_SAMPLE_BRANCH_ANY | unix.PERF_SAMPLE_BRANCH_USER |
		unix.PERF_SAMPLE_BRANCH_NO_FLAGS | unix.PERF_SAMPLE_BRANCH_NO_CYCLES
	if options.Filter&^honoured != 0 {
		return Result{}, errors.New("software branch sampling records every kind of branch, in user code only; use -b or -j any,u")
	}
	err = onDisposableThread(func() error { return tr.run(ctx, target) })
	tr.summarize()
	return tr.result, err
}

func (tr *tracer) summarize() {
	tr.result.Stats.Budget = tr.pace.budget
	if s := &tr.result.Stats; s.Stops >= 10 && s.WaitingSeconds > s.Budget*s.CPUSeconds {
		tr.result.Diagnostics.Add(warn.SamplerWaited.New(words.Percent(s.StoppedSeconds/s.CPUSeconds), words.Percent(s.Budget)))
	}
	early, total := 0, 0
	for _, end := range tr.result.Stats.BurstEnds {
		total += end.Bursts
		if end.Reason != complete {
			early += end.Bursts
		}
	}
	if total >= 10 && early > total/2 {
		tr.result.Diagnostics.Add(warn.ShortBursts.New(early, total))
	}
}

// Check says why this process cannot trace a child, if it cannot.
func Check() error {
	if _, err := newArchitecture(nil); err != nil {
		return err
	}
	return onDisposableThread(func() error {
		cmd := exec.Command("/proc/self/exe")
		if err := launch(cmd); err != nil {
			return err
		}
		discard(cmd)
		return cmd.Process.Release()
	})
}

// onDisposableThread runs f on a thread that then exits. That makes the kernel
// release its tracees just as they are, whereas PTRACE_DETACH would have to
// stop each one and so interrupt its system call.
func onDisposableThread(f func() error) (err error) {
	finished := make(chan int)
	go func() {
		runtime.LockOSThread()
		tid := unix.Gettid()
		if tid != os.Getpid() {
			err = f()
			finished <- tid
			return
		}
		// Go never ends the first thread. Holding it forces the choice of another.
		err = onDisposableThread(f)
		runtime.UnlockOSThread()
		close(finished)
	}()
	for tid := <-finished; tid != 0 && unix.Tgkill(os.Getpid(), tid, 0) == nil; {
		time.Sleep(100 * time.Microsecond)
	}
	return err
}

func (tr *tracer) run(ctx context.Context, target sampler.Target) (err error) {
	if tr.alarm, err = newAlarm(); err != nil {
		return fmt.Errorf("cannot make a timer for sampling: %w", err)
	}
	defer tr.alarm.close()
	defer tr.leave()
	if tr.Branches {
		tr.scale = newScale()
	}
	if tr.Branches && glimpsedRegisters != 0 {
		tr.interruptCost = measureInterrupt(glimpsedRegisters)
	}
	if tr.command == nil {
		err = tr.attach(target.PIDs)
	} else {
		err = tr.start()
	}
	if err == nil && tr.command != nil {
		defer proc.Forward(ctx, target.Signals, tr.command.Process)()
	}
	hurry()
	for err == nil && len(tr.roots) > 0 && (tr.command != nil || ctx.Err() == nil) {
		if now() >= tr.nextPoll {
			tr.poll()
		}
		if len(tr.roots) > 0 { // the last may have ended while it was released
			_, err = tr.await(0)
		}
	}
	return err
}

// hurry asks for short time slices, which newer kernels reward with prompt
// wake-ups. The thread gets no more CPU time, and needs no privilege.
func hurry() {
	if attr, err := unix.SchedGetAttr(0, 0); err == nil && attr.Policy == unix.SCHED_NORMAL {
		attr.Runtime = uint64(700 * time.Microsecond)
		_ = unix.SchedSetAttr(0, attr, 0)
	}
}

// await handles the next event of any tracee, unless the alarm comes first.
func (tr *tracer) await(flags int) (handled bool, err error) {
	var status unix.WaitStatus
	// These flags select this thread's tracees, and no ordinary child.
	tid, err := unix.Wait4(-1, &status, flags|unix.WCLONE|unix.WNOTHREAD, nil)
	switch {
	case tid > 0:
		tr.handle(tid, status)
	case errors.Is(err, unix.ECHILD) && tr.anyReleased():
		if flags&unix.WNOHANG == 0 {
			_ = unix.Pause()
		}
	case err != nil && !errors.Is(err, unix.EINTR):
		return false, fmt.Errorf("lost track of the program: %w", err)
	}
	return tid > 0, nil
}

// leave stops the timers, and takes back the signals that they have sent.
func (tr *tracer) leave() {
	tr.noTimers, tr.leaving = true, true
	// A breakpoint that was left behind would kill the program.
	for _, t := range tr.threads {
		for t.capture != nil && tr.threads[t.tid] == t {
			if _, err := tr.await(0); err != nil {
				break
			}
		}
	}
	inFlight := false
	for _, t := range tr.threads {
		inFlight = inFlight || t.timer != nil || t.interrupted
		t.disarm()
	}
	for deadline := now() + 20*time.Millisecond; inFlight && now() < deadline; {
		time.Sleep(time.Millisecond)
		for handled := true; handled && now() < deadline; {
			handled, _ = tr.await(unix.WNOHANG)
		}
		inFlight = false
		for _, t := range tr.threads {
			inFlight = inFlight || t.interrupted || t.signal != 0 && proc.ReadStatus(t.tid).Pending.Has(t.signal)
		}
	}
	for _, t := range tr.threads {
		tr.retire(t)
	}
	tr.remote.close()
}

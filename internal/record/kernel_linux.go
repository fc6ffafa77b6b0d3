package record

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/perf/proc"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// sampleInKernel records through perf_event_open. After a [*pmu.Refusal]
// nothing has been started or written.
func (r *run) sampleInKernel(ctx context.Context) error {
	// The events are this thread's, and only the command may inherit them.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	s, err := r.openEvents()
	if err != nil {
		return err
	}
	defer s.close()

	if !r.attaches() {
		if err := r.startCommand(ctx); err != nil {
			return err
		}
		defer func() {
			r.stop()
			<-r.running.Done()
		}()
		ctx = r.running
	}
	var source BranchSource
	if r.filter != 0 {
		source = Hardware
	}
	if err := r.begin(s.stored(), source); err != nil {
		return err
	}
	r.describeRunning(s)
	return r.follow(ctx, s)
}

// openEvents falls back from cycles to cpu-clock where it must.
func (r *run) openEvents() (*session, error) {
	hasPMU := len(r.machine.Cores()) > 0
	if r.filter != 0 && !hasPMU {
		return nil, pmu.NoBranchRecords()
	}
	s, err := r.tryEvents(r.Events)
	clock := withoutCycles(r.Events)
	if !errors.Is(err, pmu.ErrUnsupported) || r.filter != 0 || clock == nil || hasPMU && len(r.Events) > 0 {
		return s, err
	}
	if hasPMU {
		r.result.Diagnostics.Add(warn.CyclesRefused.New())
	} else {
		r.result.Diagnostics.Add(warn.NoPMU.New())
	}
	return r.tryEvents(clock)
}

// tryEvents leaves no warning about a plan that failed.
func (r *run) tryEvents(lists []string) (s *session, err error) {
	warnings := r.result.Diagnostics
	events, err := r.plan(lists)
	if err == nil {
		events, err = r.keepSupported(events, r.probe)
	}
	if err == nil {
		s, err = r.openSession(events)
	}
	if err == nil {
		return s, nil
	}
	r.result.Diagnostics = warnings
	if r.callGraph == DWARF && r.CallGraph == "" {
		r.callGraph = FramePointers
		if s, _ := r.tryEvents(lists); s != nil {
			r.result.Diagnostics.Add(warn.ChainsByFramePointers.New(err))
			return s, nil
		}
		r.callGraph = DWARF
	}
	return nil, err
}

// describeRunning writes what the kernel reports only when it changes.
func (r *run) describeRunning(s *session) {
	if slices.ContainsFunc(s.events, func(e pmu.Event) bool {
		return e.Attr.Bits&unix.PerfBitExcludeKernel == 0 || e.Attr.Branch_sample_type&unix.PERF_SAMPLE_BRANCH_KERNEL != 0
	}) {
		r.recording.describeKernel(r.machine)
	}
	if !r.attaches() { // a sample can come between the start of exec and the kernel's new name
		const longestName = 15
		pid := r.command.Process.Pid
		r.recording.addName(r.recording.origin(pid, pid, 0), fmt.Sprintf("%.*s", longestName, filepath.Base(r.command.Path)), false)
	}
	pids := r.PIDs
	if r.AllCPUs {
		pids = proc.Numbered("/proc")
	}
	for _, pid := range pids {
		r.recording.describeProcess(pid)
	}
}

// follow reads the rings until ctx is done or the attached processes have ended.
func (r *run) follow(ctx context.Context, s *session) error {
	alarm, ringAlarm, err := os.Pipe()
	if err != nil {
		return err
	}
	defer alarm.Close()
	defer ringAlarm.Close()
	defer context.AfterFunc(ctx, func() { _ = ringAlarm.Close() })()
	watched := []unix.PollFd{{Fd: int32(alarm.Fd()), Events: unix.POLLIN}}
	for _, ring := range s.rings {
		watched = append(watched, unix.PollFd{Fd: int32(ring.fd), Events: unix.POLLIN})
	}

	reader := &reader{rings: s.rings, recording: r.recording}
	if len(r.PIDs) > 0 {
		reader.dropDoubles(s.sources)
	}
	var pace pacer
	for ctx.Err() == nil && r.recording.err == nil && (len(r.PIDs) == 0 || slices.ContainsFunc(r.PIDs, isAlive)) {
		if _, err := unix.Poll(watched, int(flushInterval/time.Millisecond)); err != nil && !errors.Is(err, unix.EINTR) {
			return fmt.Errorf("waiting for samples: %w", err)
		}
		reader.readRound()
		pace.rest()
	}
	lost, lostTracking := s.disable()
	reader.readRound()
	r.recording.settleLost(lost)
	if lostTracking > 0 {
		r.result.Diagnostics.Add(warn.RecorderDroppedMappings.New(words.Count(lostTracking, "record")))
	}
	if !r.attaches() {
		<-ctx.Done() // a full disk is no reason to kill the command
	}
	return nil
}

// A pacer lets the reader answer each new mapping at once, until they come so
// fast that waking it would slow the program, as in a build or a shell script.
type pacer struct {
	since  time.Time
	rounds int
}

func (p *pacer) rest() {
	const promptRounds, pause = 16, 4 * time.Millisecond
	if time.Since(p.since) > flushInterval {
		*p = pacer{since: time.Now()}
	}
	if p.rounds++; p.rounds > promptRounds {
		time.Sleep(pause)
	}
}

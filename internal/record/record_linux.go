package record

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/warn"
)

// A run is one recording in progress.
type run struct {
	Options
	machine pmu.Machine
	filter  uint64
	// callGraph is the one in use, or "".
	callGraph CallGraph
	// command is nil if there is none. It gets what is sent on signals.
	command *exec.Cmd
	signals chan os.Signal
	// stop ends the sampling of a target that was already running.
	stop context.CancelFunc
	// running ends once the command has, and status is set. It is nil unless startCommand started it.
	running context.Context

	output    *output
	recording *recording
	started   time.Time
	status    syscall.WaitStatus
	result    Result
}

// Run records until the target ends. The command's own failure is no error: it
// is in the result. Cancelling ctx kills the command, finishes the file and
// returns the context's error.
func Run(ctx context.Context, options Options) (Result, error) {
	r, err := newRun(options)
	if err != nil {
		return Result{}, err
	}
	defer r.output.close()

	sampling, stop := context.WithCancel(ctx)
	defer stop()
	r.stop = stop
	endRelay := r.relaySignals()
	err = r.sample(sampling)
	r.endTimer(ctx)
	r.result.Interrupted = endRelay()
	if r.recording != nil {
		err = errors.Join(err, r.finish())
	}
	if err == nil {
		err = ctx.Err()
	}
	return r.result, err
}

func newRun(options Options) (*run, error) {
	r := &run{Options: options, machine: pmu.Host, callGraph: options.chooseCallGraph(), signals: make(chan os.Signal, 4)}
	err := r.check()
	if err == nil {
		r.filter, err = r.branchFilter()
	}
	if err == nil {
		r.PIDs, err = processesOf(r.PIDs)
	}
	if err == nil && len(r.Command) > 0 {
		r.command, err = newCommand(&r.Options)
	}
	if err == nil {
		r.output, err = createOutput(r.Output)
	}
	return r, err
}

// sample chooses between the kernel's sampler and the software one.
func (r *run) sample(ctx context.Context) error {
	if r.BranchSource == Software {
		return r.sampleInSoftware(ctx)
	}
	err := r.sampleInKernel(ctx)
	refusal, refused := errors.AsType[*pmu.Refusal](err)
	if !refused || r.AllCPUs || r.BranchSource == Hardware {
		return err
	}
	forbidden := errors.Is(err, pmu.ErrForbidden)
	switch {
	case r.filter != 0 && (forbidden || errors.Is(err, pmu.ErrUnsupported)):
		r.result.Diagnostics.Add(warn.SoftwareBranches.New(refusal.Cause))
	case forbidden && samplesTime(r.Events):
		r.result.Diagnostics.Add(warn.SoftwareSamples.New(refusal.Cause))
	default:
		return err
	}
	softErr := r.sampleInSoftware(ctx)
	if softErr != nil && r.recording == nil {
		return fmt.Errorf("%w (the software sampler was tried because %s)", softErr, refusal.Cause)
	}
	return softErr
}

// begin starts the file, once the target is being sampled.
func (r *run) begin(events []perffile.Event, source BranchSource) error {
	r.started = time.Now()
	if r.attaches() && r.command != nil {
		if err := r.startTimer(); err != nil {
			return err
		}
	}
	if source != "" {
		r.result.BranchSource = &source
	}
	description := perffile.Description{Events: events, Host: describeHost(r.machine), Command: r.CommandLine, BranchSource: string(source),
		Unwound: r.callGraph == DWARF}
	writer, err := perffile.NewWriter(r.output.file, description)
	if err == nil {
		err = r.output.publish()
	}
	if err != nil {
		return cannotWrite(r.Output, err)
	}
	r.recording = newRecording(writer, events, r.cacheDir())
	if description.Unwound {
		r.recording.unwinder = newUnwinder(hostArch())
	}
	return nil
}

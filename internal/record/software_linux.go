package record

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/proflens/proflens/internal/record/sampler"
	"github.com/proflens/proflens/internal/record/soft"
	"github.com/proflens/proflens/internal/warn"
)

// sampleInSoftware records through ptrace.
func (r *run) sampleInSoftware(ctx context.Context) error {
	target := sampler.Target{PIDs: r.PIDs}
	if !r.attaches() {
		target.Command, target.Signals = r.command, r.signals
	}
	options := soft.Options{
		Branches: r.filter != 0, Filter: r.filter, CallChains: r.callGraph != "", Frequency: r.Frequency, Overhead: r.Overhead,
	}
	switch {
	case !samplesTime(r.Events):
		r.result.Diagnostics.Add(warn.EventsIgnored.New(strings.Join(r.Events, ",")))
	case r.Period != 0 && r.filter != 0:
		r.result.Diagnostics.Add(warn.PeriodIgnored.New())
	case r.Period != 0:
		options.Frequency = int(max(1, uint64(time.Second)/r.Period))
	}
	sink := newSink(r)
	if r.callGraph == DWARF {
		options.Unwind = sink.unwind
	}
	result, err := soft.Run(ctx, target, options, sink)
	sink.stop()
	if _, failed := errors.AsType[*fs.PathError](err); failed && target.Command != nil && target.Command.Process == nil {
		return cannotRun(target.Command, err)
	}
	if target.Command != nil {
		r.status = result.Status
		if target.Command.Process != nil {
			_ = target.Command.Wait() // it is already reaped, but its streams may not be copied yet
		}
	}
	if rate := float64(result.Stats.Stops) / result.Stats.CPUSeconds; rate < float64(options.Frequency)/2 && result.Stats.Stops > 1 {
		r.result.Diagnostics.Add(warn.RateOverBudget.New(rate, options.Frequency))
	}
	r.result.Software = &result.Stats
	r.result.Diagnostics.Add(result.Diagnostics...)
	return err
}

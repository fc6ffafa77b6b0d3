package record

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/warn"
)

// probe opens an event that never starts. Its refusal names what the event needs, where that of a ring would not.
func (r *run) probe(event pmu.Event) error {
	pid, cpu := 0, 0
	if r.AllCPUs {
		pid = -1
	}
	online := r.machine.OnlineCPUs()
	if at := slices.IndexFunc(online, func(cpu int) bool { return event.CPUs == nil || slices.Contains(event.CPUs, cpu) }); at >= 0 {
		cpu = online[at]
	} else {
		return nil // it will be opened nowhere
	}
	event.Attr.Bits |= unix.PerfBitDisabled
	fd, err := event.Open(pid, cpu)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}

// keepSupported drops an event from the kinds of core that lack it, unless all do.
func (r *run) keepSupported(events []pmu.Event, probe func(pmu.Event) error) ([]pmu.Event, error) {
	var kept []pmu.Event
	errs := make([]error, len(events))
	for i, event := range events {
		if errs[i] = probe(event); errs[i] == nil {
			kept = append(kept, event)
		}
	}
	for i, err := range errs {
		if err == nil {
			continue
		}
		family := events[i].Family
		refusal, refused := errors.AsType[*pmu.Refusal](err)
		if !refused || !errors.Is(err, pmu.ErrUnsupported) || family == "" ||
			!slices.ContainsFunc(kept, func(e pmu.Event) bool { return e.Family == family }) {
			return nil, err
		}
		r.result.Diagnostics.Add(warn.CoreLacksEvent.New(warn.Subject(events[i].Name), refusal.Cause))
	}
	return kept, nil
}

package record

import (
	"cmp"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/perf/stackends"
	"github.com/proflens/proflens/internal/record/soft"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// A Result sums up a recording.
type Result struct {
	Output string `json:"output"`
	Bytes  int64  `json:"bytes"`
	// Event is the first that has samples, and Samples counts those of all.
	Event   string       `json:"event"`
	Events  []EventCount `json:"events"`
	Samples uint64       `json:"samples"`
	// Lost counts the records that the kernel dropped.
	Lost uint64 `json:"lost"`
	// Throttled counts the times that the kernel paused an event for sampling too fast.
	Throttled     uint64        `json:"throttled"`
	BranchSource  *BranchSource `json:"branch_source"`
	BranchEntries uint64        `json:"branch_entries"`
	// CompleteStacks is the share of the call chains that reach the start of their
	// thread. It is nil unless they were unwound.
	CompleteStacks *float64          `json:"complete_stacks"`
	BrokenStacks   []stackends.Break `json:"broken_stacks,omitempty"`
	Seconds        float64           `json:"seconds"`
	// ExitStatus is the command's, as a shell gives it: 128 plus a fatal signal.
	ExitStatus int `json:"exit_status"`
	// Interrupted is set if a signal ended the recording.
	Interrupted bool `json:"interrupted"`
	// Software says what the software sampler cost. It is nil if the kernel sampled.
	Software *soft.Stats `json:"software"`
	// Runs holds the single recordings that Repeat adds up.
	Runs        []Result        `json:"runs,omitempty"`
	Diagnostics diagnostic.List `json:"-"`

	ends stackends.Tally
}

// An EventCount is the number of one event's samples.
type EventCount struct {
	Name    string `json:"name"`
	Samples uint64 `json:"samples"`
}

// finish completes the file and the result.
func (r *run) finish() error {
	result, recording := &r.result, r.recording
	result.Output, result.Seconds = r.Output, time.Since(r.started).Seconds()
	result.ExitStatus = r.status.ExitStatus()
	if r.status.Signaled() {
		result.ExitStatus = 128 + int(r.status.Signal())
	}
	warnings, err := recording.close()
	result.Diagnostics.Add(warnings...)
	if info, err := r.output.file.Stat(); err == nil {
		result.Bytes = info.Size()
	}
	if err = cmp.Or(err, r.output.file.Close()); err != nil {
		return fmt.Errorf("%w; its first %s can be read, and the rest is lost", cannotWrite(r.Output, err),
			words.Count(result.Bytes, "byte"))
	}
	for _, event := range recording.events {
		result.Events = append(result.Events, event.EventCount)
		if result.Event == "" || result.Samples == 0 && event.Samples > 0 {
			result.Event = event.Name
		}
		result.Samples += event.Samples
	}
	result.Lost, result.Throttled, result.BranchEntries = recording.lost, recording.throttled, recording.branchEntries
	if recording.unwinder != nil {
		result.addEnds(recording.unwinder.ends)
		result.Diagnostics.Add(result.ends.Diagnostics()...)
	}
	r.warnOfGaps()
	return nil
}

func (r *Result) addEnds(ends stackends.Tally) {
	if r.ends == nil {
		r.ends = stackends.Tally{}
	}
	for reason, count := range ends {
		r.ends[reason] += count
	}
	r.CompleteStacks, r.BrokenStacks = r.ends.Shares()
}

func (r *run) warnOfGaps() {
	result := &r.result
	if result.Lost > 0 {
		share := float64(result.Lost) / float64(result.Lost+result.Samples)
		result.Diagnostics.Add(warn.RecorderDropped.New(words.Count(result.Lost, "record"), words.Percent(share)))
	}
	if result.Throttled > 0 {
		r.result.Diagnostics.Add(warn.RecorderThrottled.New(words.Count(result.Throttled, "time")))
	}
	if result.Samples == 0 {
		r.result.Diagnostics.Add(warn.NothingSampled.New())
	} else if result.BranchEntries == 0 && result.BranchSource != nil && *result.BranchSource == Hardware {
		r.result.Diagnostics.Add(warn.NoHardwareRecords.New())
	}
}

// cacheDir returns "" if no binaries are to be kept.
func (r *run) cacheDir() string {
	if r.NoCache {
		return ""
	}
	dir := cmp.Or(r.BuildIDDir, buildcache.Default())
	if dir == "" {
		r.result.Diagnostics.Add(warn.NoCacheDir.New())
	}
	return dir
}

func describeHost(machine pmu.Machine) perffile.Host {
	var names unix.Utsname
	_ = unix.Uname(&names) // on failure they are empty, which means unknown
	return perffile.Host{
		Name: unix.ByteSliceToString(names.Nodename[:]), Release: unix.ByteSliceToString(names.Release[:]),
		Arch: unix.ByteSliceToString(names.Machine[:]), CPU: machine.Field("proc/cpuinfo", "model name"),
		CPUs: len(machine.OnlineCPUs()),
	}
}

// Package soft samples threads through ptrace, where the kernel or the CPU
// cannot: it records branches without an LBR, and time without perf events.
//
// It stops a running thread for a moment, has its architecture predict the next
// branches, and lets it go on. Start at [Run]; docs/branches.md has the method.
package soft

import (
	"cmp"
	"slices"
	"syscall"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/unwind"
	"github.com/proflens/proflens/internal/record/sampler"
)

// Options say what to record.
type Options struct {
	Branches   bool
	CallChains bool
	// Unwind, if set, is called in place of following frame pointers, while the thread stands.
	Unwind func(*sampler.Sample, *unwind.State)
	// Frequency is the most samples to take in a CPU-second, or 0 for as many as Overhead allows.
	Frequency int
	// Overhead is the fraction that sampling may add to a thread's time. 0 chooses 2%, or 4% without branches.
	Overhead float64
	// Filter has the PERF_SAMPLE_BRANCH bits that the user asked for.
	Filter uint64
}

// A Result tells how a recording went.
type Result struct {
	// Status is the command's.
	Status      syscall.WaitStatus
	Stats       Stats
	Diagnostics diagnostic.List
}

// Stats say what sampling cost. Times are summed over threads.
type Stats struct {
	// Stops counts the times that a thread was stopped to be sampled.
	Stops          int     `json:"stops"`
	StoppedSeconds float64 `json:"stopped_seconds"`
	// WaitingSeconds is the part of StoppedSeconds in which the sampler itself had no CPU. It is outside the budget.
	WaitingSeconds float64 `json:"waiting_seconds"`
	CPUSeconds     float64 `json:"cpu_seconds"`
	// Budget is the overhead that was aimed at, as a fraction.
	Budget float64 `json:"budget"`
	// MeasuredBursts counts those that were weighed by a measured speed, and not by an assumed one.
	MeasuredBursts int `json:"measured_bursts"`
	// BurstEnds lists the reasons that occurred, the most frequent first.
	BurstEnds []BurstEnd `json:"burst_ends"`
}

// A BurstEnd counts the bursts that ended for one reason.
type BurstEnd struct {
	Reason string `json:"reason"`
	Bursts int    `json:"bursts"`
}

// Add adds a run's costs to those of its series.
func (s *Stats) Add(run *Stats) {
	s.Stops += run.Stops
	s.StoppedSeconds += run.StoppedSeconds
	s.WaitingSeconds += run.WaitingSeconds
	s.CPUSeconds += run.CPUSeconds
	s.MeasuredBursts += run.MeasuredBursts
	s.Budget = run.Budget
	for _, end := range run.BurstEnds {
		s.countBursts(end.Reason, end.Bursts)
	}
}

func (s *Stats) countBursts(reason string, bursts int) {
	if i := slices.IndexFunc(s.BurstEnds, func(e BurstEnd) bool { return e.Reason == reason }); i >= 0 {
		s.BurstEnds[i].Bursts += bursts
	} else {
		s.BurstEnds = append(s.BurstEnds, BurstEnd{reason, bursts})
	}
	slices.SortFunc(s.BurstEnds, func(a, b BurstEnd) int { return cmp.Or(b.Bursts-a.Bursts, cmp.Compare(a.Reason, b.Reason)) })
}

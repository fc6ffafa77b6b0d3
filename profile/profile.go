// Package profile is the model that the rest of proflens speaks: events,
// mappings, locations and samples. It knows no file format.
//
// Start with [Profile]. Package load reads one from any supported file, and
// package symbolize names its locations.
package profile

import (
	"slices"
	"time"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/instrumented"
)

// A Profile holds samples, summed by event, task and stack, so that its size
// follows the number of distinct stacks and not the length of the recording.
type Profile struct {
	// Format names the kind of file that was read, such as "perf.data".
	Format string
	// Host is the machine that was recorded. Unknown fields are empty.
	Host Host
	// Command is the command line that made the recording, if it is known.
	Command []string
	// RecordedBy is a time by which the recording had ended, or zero. A binary
	// that was written later is not the one that ran.
	RecordedBy time.Time
	// Duration is the time from the first sample to the last, or 0 if unknown.
	Duration time.Duration

	Events    []Event
	Mappings  []*Mapping
	Locations []Location
	Samples   []Sample

	// SharedSamples counts the samples that came in one record with another
	// event's, as in a group read. The sum of all counts exceeds the number of
	// records by this much.
	SharedSamples int64

	// Lost counts the samples that the kernel dropped, and Throttled the times
	// that it paused sampling. Both are nil where the format cannot say.
	Lost, Throttled *int64

	// BranchSource says what produced the branch stacks. It is empty without
	// any, and where the file does not tell.
	BranchSource BranchSource
	// BranchEntries counts the branch records as stored, empty ones included.
	BranchEntries int64

	// CutNames are the names of functions, files and commands that fill their
	// column of a listing, and so may be only the beginnings of the true ones.
	CutNames []string

	// Feedback is the compiler profile that Samples was flattened from, if any.
	Feedback *Feedback
	// Counters is the instrumented profile that Samples was flattened from, if any. It is opaque.
	Counters *instrumented.Sealed

	// Warnings are what a user should know before trusting the samples.
	// Diagnostics are the same, with their codes. [Profile.Warn] adds to both.
	Warnings    []string
	Diagnostics diagnostic.List
}

// Warn adds the diagnostics that the profile does not have yet.
func (p *Profile) Warn(diagnostics ...diagnostic.Diagnostic) {
	for _, d := range diagnostics {
		if !slices.Contains(p.Warnings, d.Message) {
			p.Warnings, p.Diagnostics = append(p.Warnings, d.Message), append(p.Diagnostics, d)
		}
	}
}

// A Host describes a recorded machine.
type Host struct {
	Name          string
	Arch          string // as uname prints it
	KernelRelease string
	CPU           string
}

// An Event is one quantity that was sampled.
type Event struct {
	Name string
	// Unit is the unit of Sample.Value, such as "nanoseconds" or "count".
	Unit string
	// Weighted is set when the input holds weights but no sample counts, as a
	// compiler profile does. Every Sample.Count of the event is then 0.
	Weighted bool
	// Preferred marks the event that the file itself asks to be shown first.
	Preferred bool
	// CallStackBranches is set when the event's branch stacks hold the calls
	// that are in progress, and not the most recent branches.
	CallStackBranches bool
	// BranchFilter names the kinds of branch that the event's stacks are limited
	// to, as perf's -j does. It is empty if they hold any branch.
	BranchFilter string
	// JudgedStacks is set when Sample.Broken tells, for each of the event's
	// samples, whether its stack is complete.
	JudgedStacks bool
	// Unwound is set when its stacks come from unwind tables, which unlike frame pointers skip no caller.
	Unwound bool
	// Omitted is what the input left out of this event, or nil if it is whole.
	Omitted *Omitted
}

// Omitted describes the rows that are missing from a truncated listing.
type Omitted struct {
	// Value is the weight of all the missing rows together.
	Value int64
	// Ceiling is the most that any one missing row can weigh.
	Ceiling int64
}

// A Sample is the sum of the records that share an event, a task, a block of
// time and a stack.
type Sample struct {
	// Event indexes Profile.Events.
	Event int
	// Task is nil where the format names no process.
	Task *Task
	// Block numbers equal spans of time from 0 to MaxBlocks-1. It is 0 unless
	// ReadOptions.TimeBlocks is set and the records have timestamps.
	Block int
	// Stack indexes Profile.Locations: the sampled instruction, then its callers.
	Stack []int32
	// Broken says why Stack does not reach the start of its thread. It is empty
	// if it does, and unless Event.JudgedStacks is set.
	Broken string
	// Count is the number of records, and Value the sum of their periods.
	Count, Value int64
}

// MaxBlocks bounds Sample.Block.
const MaxBlocks = 64

// A Task is a thread as it was named when it was sampled.
type Task struct {
	PID  int // 0 if only the name is known
	Comm string
}

// Package lbr turns branch stacks into what ran, and that into compiler profiles.
//
// Start with [Counter], which sums a recording's stacks into [Counts] as they
// are read. [Counts.NamedEdges] lists edges and loops, and [Counts.FindDecisions]
// the outcomes of branches and calls. [Counts.Execution] lays the counts over one
// binary's instructions; the resulting [Execution] yields the profiles of LLVM, GCC,
// BOLT and Go. [MeasureStaleness] says how well such a profile fits a later build.
package lbr

import (
	"errors"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/feedback/counting"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// A Counter sums the branch stacks of one recording. Its memory follows the
// number of distinct branches. The zero value is ready: pass Add as
// profile.ReadOptions.Branches.
type Counter struct{ counter counting.Counter }

// KeepContexts makes the counter keep each sample's branches and call chain, for
// [Execution.LLVMByContext]. That takes 4 bytes for each branch and caller.
func (c *Counter) KeepContexts() { c.counter.KeepTraces = true }

// Add counts one sample's branches.
func (c *Counter) Add(stack *profile.BranchStack) { c.counter.Add(stack) }

// Counts are the edges and ranges of one or more recordings. They are keyed by
// file and offset, so processes with different load addresses add up.
type Counts struct {
	// Event names the events that were counted.
	Event string
	// Source says what recorded the branches.
	Source profile.BranchSource

	counts counting.Counts
}

// The reasons why a recording has no Counts.
var (
	ErrNoBranches = errors.New("it has no branch stacks; record with 'proflens record -b'")
	ErrCallStacks = errors.New("its branch stacks are in call-stack mode (--call-graph lbr), " +
		"which holds the open calls and not the branches taken; record with -b")
)

// Counts returns what was added while p was read. It sums the events with the
// given indexes, or without any, all events that have branch stacks, such as
// one for each kind of core. Where their periods vary, stacks are weighed by those, and p gets a note.
func (c *Counter) Counts(p *profile.Profile, events ...int) (*Counts, error) {
	var sum counting.Counts
	var names []string
	err := ErrNoBranches
	for i, event := range p.Events {
		switch {
		case !c.counter.Saw(i), len(events) > 0 && !slices.Contains(events, i):
		case event.CallStackBranches:
			err = ErrCallStacks
		default:
			names = append(names, event.Name)
			sum.AddEvent(&c.counter, p, i)
		}
	}
	if len(names) == 0 {
		return nil, err
	}
	if sum.Weighed {
		p.Warn(warn.WeighedByPeriod.New())
	}
	return &Counts{strings.Join(names, ", "), p.BranchSource, sum}, nil
}

// FromSamples stands in for a Counter where an event has no branch stacks. It
// counts the sampled instructions and their callers, which makes for a cruder profile.
func FromSamples(p *profile.Profile, event int) *Counts {
	return &Counts{Event: p.Events[event].Name, counts: *counting.FromSamples(p, event)}
}

// Merge adds the counts of another recording. Branches and plain samples
// measure different things, and cannot be added.
func (c *Counts) Merge(other *Counts) error {
	if err := c.counts.Merge(&other.counts); err != nil {
		return err
	}
	c.Event, c.Source = counting.Least(c.Event, other.Event), counting.Least(c.Source, other.Source)
	return nil
}

// Samples is the number of branch stacks, empty ones included.
func (c *Counts) Samples() int64 { return c.counts.Samples() }

// Plain reports whether the counts are of plain samples, and not of branches.
func (c *Counts) Plain() bool { return c.counts.Plain }

// Busiest returns the recorded path of the binary that holds the most ranges, or "".
func (c *Counts) Busiest() string { return c.counts.Busiest() }

// Whereabouts names the binaries that hold the most samples, for a user who has named none.
func (c *Counts) Whereabouts() string { return c.counts.Whereabouts() }

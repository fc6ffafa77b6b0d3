package compare

import (
	"errors"
	"slices"

	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
)

// Counting returns a profile.ReadOptions.Branches that counts the stacks of the
// tasks that the filter keeps.
func (f Filter) Counting(counter *lbr.Counter) func(*profile.BranchStack) {
	return func(stack *profile.BranchStack) {
		if f.KeepsTask(stack.Task) {
			counter.Add(stack)
		}
	}
}

// Counts returns what was counted while p was read: the filter's event, or every
// event with branch stacks if it names none.
func (f Filter) Counts(counter *lbr.Counter, p *profile.Profile) (*lbr.Counts, error) {
	var events []int
	if f.Event != "" {
		event, err := f.EventIndex(p)
		if err != nil {
			return nil, err
		}
		events = append(events, event)
	}
	counts, err := counter.Counts(p, events...)
	if errors.Is(err, lbr.ErrNoBranches) && p.BranchEntries > 0 && f.Event == "" {
		return nil, errors.New("the filters keep none of its branch stacks; 'proflens top --by comm' lists what there is")
	}
	return counts, err
}

// Keep removes the samples that the filter does not choose. Without an event
// named, it keeps every event.
func (f Filter) Keep(p *profile.Profile) error {
	event, err := f.EventIndex(p)
	if err != nil {
		return err
	}
	all, wanted := selection{Profile: p}, map[*profile.Symbol]bool{}
	kept := p.Samples[:0]
	for _, sample := range p.Samples {
		leaf := all.leaf(&sample)
		if (f.Event == "" || sample.Event == event) && f.KeepsTask(sample.Task) && f.keepsMapping(leaf.Mapping) && f.keepsSymbol(leaf.Symbol, wanted) {
			kept = append(kept, sample)
		}
	}
	p.Samples = kept
	return nil
}

func (f Filter) keptDecisions(d *lbr.Decisions) *lbr.Decisions {
	if len(f.DSOs)+len(f.Symbols) == 0 {
		return d
	}
	wanted := map[*profile.Symbol]bool{}
	unwanted := func(at lbr.Position) bool { return !f.keepsMapping(at.Mapping) || !f.keepsSymbol(at.Symbol, wanted) }
	return &lbr.Decisions{
		Conditionals: slices.DeleteFunc(slices.Clone(d.Conditionals), func(c lbr.Conditional) bool { return unwanted(c.Position) }),
		Calls:        slices.DeleteFunc(slices.Clone(d.Calls), func(c lbr.Call) bool { return unwanted(c.Position) }),
	}
}

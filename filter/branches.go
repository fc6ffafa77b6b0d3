package filter

import (
	"errors"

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
		chosen, err := f.Choose(p)
		if err != nil {
			return nil, err
		}
		events = chosen.Indexes
	}
	counts, err := counter.Counts(p, events...)
	if errors.Is(err, lbr.ErrNoBranches) && p.BranchEntries > 0 && f.Event == "" {
		return nil, errors.New("the filters keep none of its branch stacks; 'proflens top --by comm' lists what there is")
	}
	return counts, err
}

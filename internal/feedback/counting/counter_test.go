package counting

import (
	"testing"

	"github.com/proflens/proflens/profile"
)

func TestARepeatedStackAddsWeightButNoEvidence(t *testing.T) {
	at := profile.Address{Mapping: &profile.Mapping{Path: "/bin/app", End: 0x10000}, Virtual: 2}
	var counter Counter
	for _, repeat := range []bool{false, true, true, false, true} {
		counter.Add(&profile.BranchStack{IP: at, Repeat: repeat, Branches: []profile.Branch{{From: at, To: at}}})
	}
	if got := counter.events[0].steps.entries[0].tally; got.Count != 5 || got.Stacks != 2 {
		t.Errorf("%+v, want 5 branches in 2 stacks", got)
	}
}

package compare

import (
	"testing"

	"github.com/proflens/proflens/lbr"
)

func TestBranchFlipsNeedEvidence(t *testing.T) {
	way := func(lines int, count uint64) lbr.Way {
		return lbr.Way{Destination: lbr.Destination{Kind: lbr.ToLine, Lines: lines}, Count: count}
	}
	branch := func(build string, taken, notTaken lbr.Way, samples int64, coverage float64) *lbr.Decisions {
		return &lbr.Decisions{
			Conditionals: []lbr.Conditional{{Build: build, Taken: taken, NotTaken: notTaken, Samples: samples, Coverage: coverage}},
		}
	}
	base := branch("a", way(1, 900), way(3, 100), 50, 1)
	for name, c := range map[string]struct {
		test            *lbr.Decisions
		flipped, untold int
	}{
		"flipped":                   {branch("a", way(1, 100), way(3, 900), 50, 1), 1, 0},
		"inverted by the compiler":  {branch("b", way(3, 100), way(1, 900), 50, 1), 0, 0},
		"inverted and flipped":      {branch("b", way(3, 900), way(1, 100), 50, 1), 1, 0},
		"all in a few stacks":       {branch("a", way(1, 0), way(3, 90000), 4, 1), 0, 0},
		"nearly even":               {branch("a", way(1, 450), way(3, 550), 50, 1), 0, 0},
		"leads to other lines":      {branch("b", way(4, 900), way(1, 100), 50, 1), 0, 1},
		"folded away in most calls": {branch("b", way(3, 900), way(1, 100), 50, 0.3), 0, 1},
	} {
		if got := Branches(base, c.test, Options{}); len(got.Flipped) != c.flipped || got.Untold != c.untold {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestShiftedLinesAreNoChangeOfTarget(t *testing.T) {
	calls := func(callees ...string) *lbr.Decisions {
		d := &lbr.Decisions{}
		for offset, callee := range callees {
			d.Calls = append(d.Calls, lbr.Call{Site: lbr.Site{Function: "f", Offset: offset}, Callee: callee, Count: 1000})
		}
		return d
	}
	if got := Branches(calls("open", "read", "close"), calls("lock", "open", "read", "close"), Options{}).Retargeted; len(got) > 0 {
		t.Errorf("after an inserted line: %+v", got)
	}
	if got := Branches(calls("open", "read", "close"), calls("open", "fetch", "close"), Options{}).Retargeted; len(got) != 1 ||
		got[0].Name != "f+1" || !got[0].MayBeDirect {
		t.Errorf("after a change of target: %+v", got)
	}
}

func TestSeveralCalleesShowThatACallIsIndirect(t *testing.T) {
	calls := func(usual, rare string) *lbr.Decisions {
		site := lbr.Site{Function: "f"}
		return &lbr.Decisions{Calls: []lbr.Call{{Site: site, Callee: usual, Count: 9000}, {Site: site, Callee: rare, Count: 100}}}
	}
	if got := Branches(calls("a", "b"), calls("b", "a"), Options{}).Retargeted; len(got) != 1 || got[0].MayBeDirect {
		t.Errorf("%+v", got)
	}
}

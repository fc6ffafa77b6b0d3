package lbr_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
)

// A phase is some stacks of one loop.
type phase struct {
	event, stacks int
	period        uint64
	loop          profile.Branch
}

func TestStacksAreWeighedByPeriod(t *testing.T) {
	app, libc := mapped("/bin/app", 0x10000), mapped("/lib/libc.so", 0x70000)
	dense, slow := jump(app, 0x20, 0x10), jump(app, 0x40, 0x30)
	for name, c := range map[string]struct {
		phases      []phase
		dense, slow int
	}{
		// Both loops ran equally often, and the slow one took eight times as long.
		"a frequency":       {[]phase{{0, 100, 800, dense}, {0, 800, 100, slow}}, 450, 450},
		"a fixed period":    {[]phase{{0, 100, 100003, dense}, {0, 800, 100003, slow}}, 100, 800},
		"no period":         {[]phase{{0, 100, 0, dense}, {0, 800, 0, slow}}, 100, 800},
		"another binary":    {[]phase{{0, 100, 800, dense}, {0, 800, 100, slow}, {0, 5000, 1, jump(libc, 9, 1)}}, 450, 450},
		"two kinds of core": {[]phase{{0, 100, 800, dense}, {1, 800, 100, slow}}, 450, 450},
		"unlike events":     {[]phase{{0, 100, 800, dense}, {2, 800, 100, slow}}, 100, 800},
		"the first samples": {[]phase{{0, 10, 1, dense}, {0, 800, 100003, slow}}, 1, 810},
	} {
		t.Run(name, func(t *testing.T) {
			var counter lbr.Counter
			var stacks int64
			for _, p := range c.phases {
				for range p.stacks {
					counter.Add(&profile.BranchStack{Event: p.event, Period: p.period, Branches: []profile.Branch{p.loop, p.loop}})
					stacks++
				}
			}
			p := &profile.Profile{Events: []profile.Event{{Name: "cpu_core/branches/"}, {Name: "cpu_atom/branches/"}, {Name: "cycles"}}}
			counts, err := counter.Counts(p)
			if err != nil {
				t.Fatal(err)
			}
			ranges, err := counts.Ranges("app")
			if err != nil {
				t.Fatal(err)
			}
			var text strings.Builder
			_, _ = ranges.WriteTo(&text)
			if want := fmt.Sprintf("2\n10-20:%d\n30-40:%d\n", c.dense, c.slow); !strings.HasPrefix(text.String(), want) {
				t.Errorf("got\n%swant\n%s", &text, want)
			}
			if ranges.Samples.Total != stacks || ranges.Ranges.Total != stacks || ranges.Branches.Total != 2*stacks {
				t.Errorf("the ledger does not hold the %d stacks as recorded: %+v", stacks, ranges.Ledger)
			}
			if warn.WeighedByPeriod.In(p.Diagnostics) != (c.dense != 100) {
				t.Errorf("notes: %v", p.Diagnostics)
			}
		})
	}
}

func TestEntriesThatAreNoTakenBranchGiveNoEdge(t *testing.T) {
	app := mapped("/bin/app", 0x10000)
	previousTarget := profile.Branch{To: at(app, 0x10)}
	var counter lbr.Counter
	counter.Add(&profile.BranchStack{Branches: []profile.Branch{jump(app, 0x20, 0x30), previousTarget}})
	counter.Add(&profile.BranchStack{Branches: []profile.Branch{previousTarget}, Untaken: 1})
	counts, _ := counter.Counts(&profile.Profile{Events: []profile.Event{{Name: "branch"}}})
	ranges, err := counts.Ranges("app")
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	_, _ = ranges.WriteTo(&text)
	got := fmt.Sprint(&text, ranges.Branches)
	if want := "1\n10-20:1\n1\n20->30:1\n {4 1 [] [{without a source 2} {not taken, or on a wrong path 1}]}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

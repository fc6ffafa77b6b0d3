package lbr_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
)

func mapped(path string, start uint64) *profile.Mapping {
	return &profile.Mapping{Path: path, Start: start, End: start + 0x10000, Offset: 0x1000}
}

func at(m *profile.Mapping, offset uint64) profile.Address {
	return profile.Address{Mapping: m, Virtual: m.Start + offset}
}

func jump(m *profile.Mapping, from, to uint64) profile.Branch {
	return profile.Branch{From: at(m, from), To: at(m, to)}
}

func count(event profile.Event, stacks ...[]profile.Branch) (*lbr.Counts, error) {
	var counter lbr.Counter
	for _, stack := range stacks {
		counter.Add(&profile.BranchStack{Branches: stack})
	}
	return counter.Counts(&profile.Profile{Events: []profile.Event{event}})
}

type failer interface{ Fatal(...any) }

func rangesOf(t failer, name string, stacks ...[]profile.Branch) (string, lbr.Ledger) {
	counts, err := count(profile.Event{}, stacks...)
	if err != nil {
		t.Fatal(err)
	}
	ranges, err := counts.Ranges(name)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	_, _ = ranges.WriteTo(&text)
	return text.String(), ranges.Ledger
}

func Example() {
	program := &profile.Mapping{Path: "/bin/program", Start: 0x401000, End: 0x402000, Offset: 0x1000}
	loop := profile.Branch{
		From: profile.Address{Mapping: program, Virtual: 0x401040},
		To:   profile.Address{Mapping: program, Virtual: 0x401010},
	}
	// A reader calls Add for each sample, given ReadOptions{Branches: counter.Add}.
	var counter lbr.Counter
	counter.Add(&profile.BranchStack{Branches: []profile.Branch{loop, loop, loop}})

	counts, _ := counter.Counts(&profile.Profile{Events: []profile.Event{{Name: "cycles"}}})
	ranges, _ := counts.Ranges("program")
	_, _ = ranges.WriteTo(os.Stdout)
	// Output:
	// 1
	// 10-40:2
	// 1
	// 40->10:3
}

func TestEveryDropIsCountedByReason(t *testing.T) {
	app, libc := mapped("/bin/app", 0x10000), mapped("/lib/libc.so", 0x70000)
	kernel := profile.Address{Virtual: 0xffffffff81000000}
	text, accounts := rangesOf(t, "app",
		nil,
		[]profile.Branch{{}, {}},
		[]profile.Branch{{From: kernel, To: kernel}},
		[]profile.Branch{jump(libc, 9, 1), jump(libc, 9, 1)},
		[]profile.Branch{jump(app, 0x20, 0x30), jump(app, 0x20, 0x30), jump(app, 0x40, 0x10)},
		[]profile.Branch{jump(app, 0x20, 0x30), jump(app, 0x40, 0x50)},
		[]profile.Branch{jump(app, 0x20, 0x30), {}, jump(app, 0x40, 0x10)},
		[]profile.Branch{jump(libc, 9, 1), jump(app, 0x40, 0x10)},
	)
	if want := "1\n10-20:1\n3\n20->30:3\n40->10:3\n40->50:1\n"; text != want {
		t.Errorf("got\n%swant\n%s", text, want)
	}
	type parts = []lbr.Part
	part := func(name string, count int64) lbr.Part { return lbr.Part{Name: name, Count: count} }
	want := lbr.Ledger{
		Samples: lbr.Account{
			Total: 8, Used: 4, Elsewhere: parts{part("libc.so", 1)},
			Dropped: parts{part("empty branch stack", 2), part("in the kernel", 1)},
		},
		Branches: lbr.Account{
			Total: 15, Used: 7, Elsewhere: parts{part("libc.so", 3)},
			Dropped: parts{part("all-zero entry", 3), part("in the kernel", 1), part("repeated top entry", 1)},
		},
		Ranges: lbr.Account{
			Total: 4, Used: 1, Elsewhere: parts{part("libc.so", 1)},
			Dropped: parts{part("impossible: ends before it starts", 1), part("impossible: ends in another file", 1)},
		},
	}
	if diff := cmp.Diff(want, accounts); diff != "" {
		t.Error(diff)
	}
}

func TestCountsDoNotDependOnWhereCodeWasMapped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		home, elsewhere := mapped("/bin/app", 0x10000), mapped("/bin/app", 0x7f0000)
		huge := &profile.Mapping{
			Path: "/anon_hugepage", Start: 0x200000, End: 0x210000, Offset: 0x200000, CopyOf: mapped("/bin/app", 0x200000),
		}
		same, spread := [][]profile.Branch{{jump(home, 2, 1), jump(home, 2, 1)}}, [][]profile.Branch{{jump(huge, 2, 1), jump(huge, 2, 1)}}
		want := map[string]int{"1-2": 1}
		for _, offsets := range rapid.SliceOf(rapid.SliceOfN(rapid.Uint64Range(1, 3000), 0, 200)).Draw(t, "stacks") {
			m := rapid.SampledFrom([]*profile.Mapping{home, elsewhere, huge}).Draw(t, "mapping")
			var here, there []profile.Branch
			for i, offset := range offsets {
				// Every branch goes back, so none is taken for a repeated top entry.
				here, there = append(here, jump(home, offset, offset/2)), append(there, jump(m, offset, offset/2))
				if i > 0 && offset/2 <= offsets[i-1] {
					want[fmt.Sprintf("%x-%x", offset/2, offsets[i-1])]++
				}
			}
			same, spread = append(same, here), append(spread, there)
		}
		text, _ := rangesOf(t, "app", same...)
		if got, _ := rangesOf(t, "app", spread...); got != text {
			t.Fatalf("got\n%swant\n%s", got, text)
		}
		for ends, count := range want {
			if !strings.Contains(text, fmt.Sprintf("\n%s:%d\n", ends, count)) {
				t.Fatalf("no %s:%d in\n%s", ends, count, text)
			}
		}
	})
}

func TestStacksThatGiveNoRangesAreRefused(t *testing.T) {
	app := mapped("/bin/app", 0x10000)
	stack := []profile.Branch{jump(app, 2, 1), jump(app, 2, 1)}
	if _, err := count(profile.Event{CallStackBranches: true}, stack); !errors.Is(err, lbr.ErrCallStacks) {
		t.Errorf("call stacks: %v", err)
	}
	if _, err := count(profile.Event{}); !errors.Is(err, lbr.ErrNoBranches) {
		t.Errorf("no stacks: %v", err)
	}
	other := mapped("/opt/app", 0x10000)
	for want, c := range map[string]struct {
		event  profile.Event
		stacks [][]profile.Branch
	}{
		"-j any_call":        {profile.Event{BranchFilter: "any_call"}, [][]profile.Branch{stack}},
		"empty branch stack": {stacks: [][]profile.Branch{nil}},
		"names two files":    {stacks: [][]profile.Branch{stack, {jump(other, 2, 1)}}},
	} {
		counts, _ := count(c.event, c.stacks...)
		if _, err := counts.Ranges("app"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

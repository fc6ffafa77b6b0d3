package compare

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/profile"
)

func topLines(t *testing.T, p *profile.Profile, opts Options) []string {
	t.Helper()
	result, err := Top(p, opts)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, row := range result.Rows {
		line := fmt.Sprintf("%s %d", row.Name, *row.Samples)
		if row.CumulativeShare != nil {
			line += fmt.Sprintf(" %.2f", *row.CumulativeShare)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestTopGroupings(t *testing.T) {
	p := build("g<f", 40, "f", 5, "f.cold", 3, "helper@a.c", 20, "helper@b.c", 18, "_ZN1A3runEi!lib.so", 10, "?!lib.so", 4)
	for _, c := range []struct {
		opts Options
		want string
	}{
		{Options{}, "f 45, helper 20, helper 18, A::run(int) 10, [unknown] 4, f.cold 3"},
		{Options{By: ByInline, NoDemangle: true}, "g 40, helper 20, helper 18, _ZN1A3runEi 10, f 8, [unknown] 4"},
		{Options{By: ByLine, Limit: 2}, "g.c:7 40, helper.c:7 38"},
		{Options{By: ByDSO}, "prog 86, lib.so 14"},
		{Options{By: ByComm}, "prog 100"},
		{Options{Filter: Filter{DSOs: []string{"/bin/lib.so"}}}, "A::run(int) 10, [unknown] 4"},
		{Options{Filter: Filter{Symbols: []string{"A::run", "f"}}}, "f 45, A::run(int) 10, f.cold 3"},
		{Options{Filter: Filter{PIDs: []int{2}}}, ""},
		{Options{Filter: Filter{Comms: []string{"prog"}}, Limit: 1}, "f 45"},
	} {
		if got := strings.Join(topLines(t, p, c.opts), ", "); got != c.want {
			t.Errorf("%+v:\n got %s\nwant %s", c.opts, got, c.want)
		}
	}
}

func TestCumulativeCountsRecursionOnce(t *testing.T) {
	p := build("fib;fib;fib;run<main", 75, "run<main", 25)
	if got, want := topLines(t, p, Options{}), []string{"fib 75 0.75", "main 25 1.00"}; !slices.Equal(got, want) {
		t.Errorf("by function: %q", got)
	}
	if got, want := topLines(t, p, Options{By: ByInline}), []string{"fib 75 0.75", "run 25 1.00", "main 0 1.00"}; !slices.Equal(got, want) {
		t.Errorf("by inline: %q", got)
	}
}

func TestRowIsAsUncertainAsItsWeakestSample(t *testing.T) {
	p := build("f", 9, "g<f", 1)
	p.Locations[1].Confidence, p.Locations[1].Reason = profile.Inferred, "huge pages"
	result, err := Top(p, Options{})
	if err != nil || result.Rows[0].Confidence != profile.Inferred || result.Rows[0].Reason != "huge pages" {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestEventChoice(t *testing.T) {
	p := build("f", 1, "f", 1)
	p.Events = []profile.Event{{Name: "dummy"}, {Name: "cycles:u"}, {Name: "cpu_core/instructions/"}}
	p.Samples[0].Event, p.Samples[1].Event = 1, 2
	for name, want := range map[string]int{"": 1, "dummy": 0, "cycles": 1, "instructions": 2} {
		if got, err := (Filter{Event: name}).EventIndex(p); got != want || err != nil {
			t.Errorf("%q: event %d, %v", name, got, err)
		}
	}
	if _, err := (Filter{Event: "cycle"}).EventIndex(p); err == nil || !strings.Contains(err.Error(), "cycles:u") {
		t.Errorf("an absent event: %v", err)
	}
}

package counting

import (
	"testing"

	"github.com/proflens/proflens/profile"
)

func TestTracesComeAsOftenAsTheyWeigh(t *testing.T) {
	app := &profile.Mapping{Path: "/bin/app", End: 0x10000}
	// Samples that alternate would defeat a rounding that carries its error.
	for _, c := range []struct{ periods, want [2]uint64 }{
		{[2]uint64{1, 3}, [2]uint64{500, 1500}}, {[2]uint64{800, 100}, [2]uint64{1778, 222}},
		{[2]uint64{7, 7}, [2]uint64{1000, 1000}}, {[2]uint64{}, [2]uint64{1000, 1000}},
	} {
		counter := Counter{KeepTraces: true}
		for i := range uint64(2000) {
			at := profile.Address{Mapping: app, Virtual: 2 + i%2}
			counter.Add(&profile.BranchStack{IP: at, Period: c.periods[i%2], Branches: []profile.Branch{{From: at, To: at}}})
		}
		var counts Counts
		counts.AddEvent(&counter, &profile.Profile{Events: make([]profile.Event, 1)}, 0)
		traces := counts.Select([]Attribution{{Address: func(offset uint64) (uint64, bool) { return offset, true }}}).Traces[0]
		var got [2]uint64
		for _, branches := range traces.All() {
			got[traces.Edges[branches[0]][0]%2]++
		}
		for i, want := range c.want {
			if got[i] != want && (c.periods[0] == c.periods[1] || max(got[i], want)-min(got[i], want) > 4) {
				t.Errorf("periods %v: got %v, want %v", c.periods, got, c.want)
			}
		}
	}
}

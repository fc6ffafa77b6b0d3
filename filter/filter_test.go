package filter_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/filter"
	"github.com/proflens/proflens/profile"
)

// recording has samples whose values number them from 1.
func recording() *profile.Profile {
	app, libc := &profile.Mapping{Path: "/bin/app"}, &profile.Mapping{Path: "/lib/libc.so.6"}
	parent, child := &profile.Task{PID: 10, Comm: "app"}, &profile.Task{PID: 11, Comm: "worker"}
	return &profile.Profile{
		Events: []profile.Event{{Name: "cycles:u"}, {Name: "instructions"}},
		Locations: []profile.Location{
			{Mapping: app, Symbol: &profile.Symbol{Name: "_Z5parsei.llvm.7"}},
			{Mapping: libc, Symbol: &profile.Symbol{Name: "memcpy", Aliases: []string{"memmove"}}},
			{Mapping: libc},
		},
		Samples: []profile.Sample{
			{Value: 1, Task: parent, Stack: []int32{0}},
			{Value: 2, Task: child, Stack: []int32{1, 0}},
			{Value: 3, Task: parent, Stack: []int32{2}},
			{Value: 4},
			{Value: 5, Task: child, Stack: []int32{0}, Event: 1},
		},
	}
}

func TestKeep(t *testing.T) {
	for name, c := range map[string]struct {
		filter filter.Filter
		want   []int64
	}{
		"no filter keeps every event":  {filter.Filter{}, []int64{1, 2, 3, 4, 5}},
		"event without its modifier":   {filter.Filter{Event: "cycles"}, []int64{1, 2, 3, 4}},
		"file by base name":            {filter.Filter{DSOs: []string{"libc.so.6"}}, []int64{2, 3}},
		"file by path, leaves only":    {filter.Filter{DSOs: []string{"/bin/app"}}, []int64{1, 5}},
		"part of a file's name":        {filter.Filter{DSOs: []string{"libc"}}, nil},
		"command":                      {filter.Filter{Comms: []string{"worker"}}, []int64{2, 5}},
		"either process":               {filter.Filter{PIDs: []int{10, 11}}, []int64{1, 2, 3, 5}},
		"function without its suffix":  {filter.Filter{Symbols: []string{"_Z5parsei"}}, []int64{1, 5}},
		"demangled function":           {filter.Filter{Symbols: []string{"parse(int)"}}, []int64{1, 5}},
		"function without parameters":  {filter.Filter{Symbols: []string{"parse"}}, []int64{1, 5}},
		"another overload":             {filter.Filter{Symbols: []string{"parse(long)"}}, nil},
		"glob":                         {filter.Filter{Symbols: []string{"mem*", "p?rse(*)"}}, []int64{1, 2, 5}},
		"alias":                        {filter.Filter{Symbols: []string{"memmove"}}, []int64{2}},
		"unnamed code":                 {filter.Filter{Symbols: []string{"[unknown]"}}, []int64{3, 4}},
		"every condition has to match": {filter.Filter{DSOs: []string{"libc.so.6"}, PIDs: []int{10}}, []int64{3}},
	} {
		p := recording()
		err := c.filter.Keep(p)
		var got []int64
		for _, sample := range p.Samples {
			got = append(got, sample.Value)
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: kept %v, %v; want %v", name, got, err, c.want)
		}
	}
}

func TestEventIndex(t *testing.T) {
	p := &profile.Profile{
		Events: []profile.Event{
			{Name: "dummy"}, {Name: "cpu_core/cycles/"}, {Name: "faults:u"}, {Name: "faults"}, {Name: "cpu/nanoseconds"},
		},
		Samples: []profile.Sample{{Event: 1}, {Event: 2}, {Event: 4}},
	}
	for event, want := range map[string]int{"": 1, "dummy": 0, "cycles": 1, "faults:u": 2, "faults": 3, "cpu": 4} {
		if got, err := (filter.Filter{Event: event}).EventIndex(p); got != want || err != nil {
			t.Errorf("%q: got %d, %v; want %d", event, got, err, want)
		}
	}
	p.Events[4].Preferred = true
	if got, err := (filter.Filter{}).EventIndex(p); got != 4 || err != nil {
		t.Errorf("got %d, %v; want the preferred event", got, err)
	}
}

func TestAnAbsentEventRemovesNothing(t *testing.T) {
	p := recording()
	err := filter.Filter{Event: "cycle"}.Keep(p)
	if err == nil || !strings.Contains(err.Error(), "cycles:u and instructions") || len(p.Samples) != 5 {
		t.Errorf("got %v, with %d samples left", err, len(p.Samples))
	}
}

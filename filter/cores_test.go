package filter_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/filter"
	"github.com/proflens/proflens/profile"
)

func hybrid(names ...string) *profile.Profile {
	p := &profile.Profile{}
	for i, name := range names {
		p.Events = append(p.Events, profile.Event{Name: name})
		p.Samples = append(p.Samples, profile.Sample{Event: i, Count: 1, Value: int64(1 + 2*i)})
	}
	return p
}

func TestKindsOfCoreCountAsOneUnlessOneIsNamed(t *testing.T) {
	intel := []string{"cpu_atom/cycles/u", "cpu_core/cycles/u", "cpu_atom/instructions/", "cpu_core/instructions/"}
	for _, c := range []struct {
		events            []string
		wanted, name, say string
		indexes           []int
	}{
		{intel, "", "cycles:u", "25% on cpu_atom, 75% on cpu_core", []int{0, 1}},
		{intel, "cycles:u", "cycles:u", "summed", []int{0, 1}},
		{intel, "instructions", "instructions", "summed", []int{2, 3}},
		{intel, "cpu_core/cycles/u", "cpu_core/cycles/u", "", []int{1}},
		{[]string{"armv8_cortex_a55/cycles:P/", "armv8_cortex_a76/cycles:P/"}, "", "cycles:P", "summed", []int{0, 1}},
		{[]string{"cpu_atom/cycles/", "cpu_core/instructions/"}, "", "cpu_atom/cycles/", "leaves out", []int{0}},
		{[]string{"armv8_pmuv3/cycles/", "armv8_pmuv3/cycles/"}, "", "armv8_pmuv3/cycles/", "", []int{0}},
		{[]string{"cycles", "cycles"}, "", "cycles", "", []int{0}},
	} {
		got, err := filter.Filter{Event: c.wanted}.Choose(hybrid(c.events...))
		if err != nil {
			t.Fatal(err)
		}
		said := strings.Join(got.Diagnostics.Messages(), "\n")
		if got.Event.Name != c.name || !slices.Equal(got.Indexes, c.indexes) ||
			!strings.Contains(said, c.say) || c.say == "" && said != "" {
			t.Errorf("%q of %q: got %+v", c.wanted, c.events, got)
		}
	}
}

func TestJoinNamesTheEventAlikeWhicheverCoresRan(t *testing.T) {
	for _, samples := range []int{1, 2} {
		p := hybrid("cpu_atom/cycles/", "cpu_core/cycles/")
		p.Samples = p.Samples[2-samples:]
		chosen, err := filter.Filter{}.Choose(p)
		if err != nil {
			t.Fatal(err)
		}
		event := chosen.Join(p)
		if p.Events[event].Name != "cycles" || slices.ContainsFunc(p.Samples, func(s profile.Sample) bool { return s.Event != event }) {
			t.Errorf("got %+v and %+v", p.Events, p.Samples)
		}
	}
}

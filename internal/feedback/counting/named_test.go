package counting_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/feedback/counting"
	"github.com/proflens/proflens/profile"
)

func TestEveryHeavyBinaryIsNamedThoughItSharesItsSamples(t *testing.T) {
	at := func(m *profile.Mapping) profile.Address { return profile.Address{Mapping: m, Virtual: 16} }
	program := &profile.Mapping{Path: "/bin/app", End: 4096}
	var counter counting.Counter
	for i := range 8 {
		library := &profile.Mapping{Path: fmt.Sprintf("/lib/%d.so", i), End: 4096}
		counter.Add(&profile.BranchStack{Branches: []profile.Branch{{From: at(program), To: at(library)}}})
	}
	var counts counting.Counts
	counts.AddEvent(&counter, &profile.Profile{Events: make([]profile.Event, 1)}, 0)
	if hint := counts.Whereabouts(); !strings.Contains(hint, "8 in /bin/app") || strings.Count(hint, "1 in /lib/") != 8 ||
		!strings.Contains(hint, "counts wherever") {
		t.Error(hint)
	}
}

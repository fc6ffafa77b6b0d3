package cause

import (
	"maps"
	"slices"
	"testing"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/profile"
)

func TestOnlyALibrarysOneLinersCountInTheirCallers(t *testing.T) {
	at := func(function, file string, line int) profile.Frame {
		return profile.Frame{Function: function, File: file, Line: line, StartLine: 10}
	}
	emit := at("emit", "main.rs", 11)
	side := func(stacks ...[]profile.Frame) compare.Side {
		p := &profile.Profile{}
		for _, frames := range stacks {
			p.Locations = append(p.Locations, profile.Location{Frames: frames})
		}
		return compare.Side{Runs: []*profile.Profile{p}}
	}
	sides := [2]compare.Side{
		side(
			[]profile.Frame{at("multiply", "core.rs", 11), emit},
			[]profile.Frame{at("own", "main.rs", 11), emit},
			[]profile.Frame{at("long", "core.rs", 40), emit},
			[]profile.Frame{at("two lines", "core.rs", 11), emit},
			[]profile.Frame{at("called once", "core.rs", 11), emit},
		),
		side([]profile.Frame{at("two lines", "core.rs", 12), emit}, []profile.Frame{at("called once", "core.rs", 11)}),
	}
	if got := slices.Collect(maps.Keys(findHelpers(sides))); !slices.Equal(got, []string{"multiply"}) {
		t.Errorf("the helpers are %v", got)
	}
	trimmed, original := withoutHelpers(sides)[0].Runs[0].Locations[0].Frames, sides[0].Runs[0].Locations[0].Frames
	if !slices.Equal(trimmed, []profile.Frame{emit}) || len(original) != 2 {
		t.Errorf("trimmed to %v, leaving %v", trimmed, original)
	}
}

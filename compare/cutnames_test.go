package compare

import (
	"slices"
	"testing"

	"github.com/proflens/proflens/profile"
)

func TestOnlyNamesThatFillTheirColumnStandForLongerOnes(t *testing.T) {
	set := func(names ...string) *entrySet {
		s := newEntrySet(ByFunction)
		for _, name := range names {
			s.number(entry{name: name}, nil)
		}
		return s
	}
	side := func(cut ...string) *selectedSide {
		return &selectedSide{runs: []*selection{{Profile: &profile.Profile{CutNames: cut}}}}
	}
	m := &matcher{
		sets:    []*entrySet{set("pars", "emit", "f"), set("parse", "parsed", "emit", "fill")},
		respell: func(_ int, name string) string { return name }, beginnings: map[string]string{},
	}
	m.findCutNames([]*selectedSide{side("pars", "emit"), side()})
	if !slices.Equal(m.cutNames(), []string{"pars"}) || m.beginnings["parse"] != "pars" || m.beginnings["parsed"] != "pars" {
		t.Errorf("got %v", m.beginnings)
	}
}

package cause

import (
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/instrumented/countfile"
)

// A counterScale holds the heat of the functions in an instrumented profile.
// It lists as unknown those that their counters do not settle.
type counterScale struct {
	byName map[string]Heat
	// byID holds GCC's functions that have no name.
	byID map[uint32]Heat
}

func newCounterScale(p *instrumented.Profile) *counterScale {
	s := &counterScale{map[string]Heat{}, map[uint32]Heat{}}
	hot, cold, known := countfile.Cutoffs(p)
	for _, f := range p.FirstLayer() {
		var heat Heat
		if known {
			heat = counterHeat(f, hot, cold)
		}
		name, _ := f.Symbol()
		if name == "" {
			s.byID[f.ID] = heat
			continue
		}
		name = inProfile(name)
		if namesake, seen := s.byName[name]; seen && namesake != heat {
			heat = ""
		}
		s.byName[name] = heat
	}
	return s
}

// counterHeat grades the hottest block, whose count lies between the largest counter and their sum.
func counterHeat(f *instrumented.Function, hot, cold uint64) Heat {
	switch least, most := f.Largest(), f.Weight(); {
	case f.Marked() && f.Counts[0] == instrumented.MarkedHot, least >= hot:
		return Hot
	case f.Marked(), least > cold && most < hot:
		return Warm
	case most <= cold:
		return Cold
	}
	return ""
}

func (s *counterScale) named(name string) Heat {
	if heat, listed := s.byName[inProfile(name)]; listed {
		return heat
	}
	if heat, listed := s.byID[instrumented.PublicID(name)]; listed || len(s.byID) > 0 {
		return heat // any record without a name may be a local function's
	}
	return Absent
}

// heat allows for the small functions that a compiler inlines before it places or reads
// counters. Their counts are in their callers', and their own records stay at 0 or go.
func (s *counterScale) heat(f *function, name string) Heat {
	own := s.named(name)
	if own == Absent && f.plain {
		return ""
	}
	if own != Cold && own != Absent || !f.alwaysInlined() {
		return own
	}
	for host := range f.hosts {
		switch s.named(host) {
		case Cold:
			own = Cold
		case Absent:
		default:
			return ""
		}
	}
	return own
}

// knowsHostOf reports whether the profile lists a function that f was inlined into.
func (s *counterScale) knowsHostOf(f *function) bool {
	for host := range f.hosts {
		if _, listed := s.byName[inProfile(host)]; listed {
			return true
		}
	}
	return false
}

// alwaysInlined reports whether nearly all of the function's samples, on both sides, lie in other functions.
func (f *function) alwaysInlined() bool {
	const nearlyAll = 0.9
	var inlined float64
	for _, share := range f.hosts {
		inlined += share
	}
	return inlined > 0 && inlined >= nearlyAll*(f.shares[0]+f.shares[1])
}

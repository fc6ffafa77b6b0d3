package cause

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// Heat is what a compiler makes of a function's counts in a profile. It is
// empty, and null in JSON, where that is unknown.
type Heat string

// The degrees of heat.
const (
	Hot    Heat = "hot"
	Warm   Heat = "warm"
	Cold   Heat = "cold"
	Absent Heat = "absent"
)

// MarshalJSON writes an unknown heat as null.
func (h Heat) MarshalJSON() ([]byte, error) {
	if h == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(h))
}

// A scale holds the heat of the functions in a profile, by linkage name.
type scale struct {
	heats map[string]Heat
	// hashed is set where the names are hashes, and bySymbol where inlined code counts in its host.
	hashed, bySymbol bool
	// counters takes the place of heats for an instrumented profile.
	counters *counterScale
}

func newScale(build Build, fs *functions) (s scale, diagnostics diagnostic.List) {
	switch p := build.Profile; {
	case p == nil:
		return s, nil
	case !p.Has(profile.CompilerInput):
		return s, diagnostic.List{warn.CausesNotCompilerInput.New(warn.Subject(build.Side.Name), p.Format)}
	case p.Counters != nil:
		s = scale{counters: newCounterScale(instrumented.Unseal(p.Counters))}
	case p.Has(profile.BOLTNames):
		// BOLT optimizes every function that has a profile.
		s = scale{heats: heats(countsBySymbol(p), 1, 0), bySymbol: true}
	case p.Has(profile.GCCCutoffs):
		counts := largestCounts(p.Feedback)
		s = scale{heats: heats(counts, gccHotCount(p.Feedback), 0)}
	case p.Feedback != nil:
		s = llvmScale(p.Feedback)
	case p.Events[0].Weighted:
		s = llvmScale(countsBySymbolAsFeedback(p))
	default:
		s = scale{heats: goHeats(p)}
	}
	for n := range fs.rows {
		f := &fs.rows[n]
		if heat := s.heat(f, 0); heat != "" && heat != Absent || s.counters != nil && s.counters.knowsHostOf(f) {
			return s, nil
		}
	}
	if s.counters != nil && len(s.counters.byID) > 0 {
		return s, warn.About(build.Side.Name, build.Profile.Diagnostics...) // they say why names are unknown
	}
	return s, diagnostic.List{warn.CausesProfileUnrelated.New(warn.Subject(build.Side.Name))}
}

func (s scale) heat(f *function, side int) Heat {
	names := []string{f.symbol(side)}
	if s.heats == nil && s.counters == nil || names[0] == "" || f.kernel {
		return ""
	}
	if s.counters != nil {
		return s.counters.heat(f, names[0])
	}
	if s.bySymbol {
		names = append(names, heaviestFirst(f.hosts)...)
	}
	for _, name := range names {
		if s.hashed {
			name = feedback.HashName(name)
		}
		if heat := cmp.Or(s.heats[name], s.heats[inProfile(name)]); heat != "" {
			return heat
		}
	}
	if f.plain && !symname.Mangled(names[0]) && !s.bySymbol {
		return "" // the profile may have it under a name that the binary does not give
	}
	return Absent
}

// heats grades counts: hot from one count up, and else cold up to another.
func heats(counts map[string]uint64, hot, cold uint64) map[string]Heat {
	graded := make(map[string]Heat, len(counts))
	for name, count := range counts {
		switch {
		case count >= max(hot, 1):
			graded[name] = Hot
		case count <= cold:
			graded[name] = Cold
		default:
			graded[name] = Warm
		}
	}
	return graded
}

// largestCounts holds each function's largest count in any copy: one hot block makes it hot.
func largestCounts(f *profile.Feedback) map[string]uint64 {
	counts := map[string]uint64{}
	feedback.WalkAll(f, func(function *profile.Function) {
		largest := function.Head
		for _, line := range function.Body {
			largest = max(largest, line.Count)
		}
		// The block that holds an inlined call ran as often as the callee was entered.
		for _, call := range function.Inlined {
			largest = max(largest, feedback.Entries(call.Callee))
		}
		name := inProfile(function.Name)
		counts[name] = max(counts[name], largest)
	})
	return counts
}

func llvmScale(f *profile.Feedback) scale {
	hot, cold := feedback.Summarize(f).Thresholds()
	return scale{heats: heats(largestCounts(f), hot, cold), hashed: f.HashedNames}
}

// gccHotFraction is the default of --param hot-bb-count-fraction.
const gccHotFraction = 10000

// gccHotCount is a fraction of the largest count, and above 1. The releases that read
// profiles without source files leave the largest count at 0.
func gccHotCount(f *profile.Feedback) uint64 {
	if !slices.ContainsFunc(f.Functions, func(function *profile.Function) bool { return function.File != "" }) {
		return 2
	}
	return max(feedback.Summarize(f).MaxCount/gccHotFraction, 2)
}

// eachWeight visits the samples of a profile that has no tree of functions.
func eachWeight(p *profile.Profile, visit func(name string, weight uint64)) {
	for _, sample := range p.Samples {
		if len(sample.Stack) > 0 && p.Locations[sample.Stack[0]].Symbol != nil {
			visit(inProfile(p.Locations[sample.Stack[0]].Symbol.Name), uint64(sample.Value))
		}
	}
}

func countsBySymbol(p *profile.Profile) map[string]uint64 {
	counts := map[string]uint64{}
	eachWeight(p, func(name string, weight uint64) { counts[name] += weight })
	return counts
}

func countsBySymbolAsFeedback(p *profile.Profile) *profile.Feedback {
	f := &profile.Feedback{}
	eachWeight(p, func(name string, weight uint64) {
		f.Functions = append(f.Functions, &profile.Function{Name: name, Body: []profile.LineCount{{Count: weight}}})
	})
	return f
}

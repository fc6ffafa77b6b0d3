package symbolize

import (
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/symtab"
	"github.com/proflens/proflens/profile"
)

// Detail says how much Resolve finds out.
type Detail uint8

const (
	// Functions gives each location its Symbol, and leaves Frames empty.
	Functions Detail = iota
	// Lines gives it Frames too: at least one, if it has a Symbol.
	Lines
)

// A site is a location within its module.
type site struct {
	// address is of the instruction that the location stands for.
	address  uint64
	location int32
}

func sortSites(sites []site) []site {
	return symtab.ByAddress(sites, func(s *site) uint64 { return s.address })
}

// A resolution is the work on one profile.
type resolution struct {
	profile   *profile.Profile
	recording *module.Recording
	detail    Detail
	// events is the one that reports show by default, on each kind of core.
	events []int
	// weights holds each location's share of the samples that ended there.
	weights []float64
	// modules lists the keys of sites in the order in which they were met.
	modules []*module.Module
	sites   map[*module.Module][]site
	// tried lists the locations that had no name, or no frames.
	tried []int32
}

// Resolve names the locations that have no name yet. It sets their Confidence,
// and the Reason for any that is not exact. It adds to the profile's warnings
// which binaries are missing or untrusted, and how much of the profile they hold.
//
// It also judges, by their names, whether the chains of frame pointers are complete.
//
// With [Lines], it resolves again the locations that an earlier call left without
// frames. They lose their names if the binary can no longer be found.
func (s *Symbolizer) Resolve(p *profile.Profile, detail Detail) {
	r := &resolution{
		profile: p, recording: s.finder().For(p), detail: detail, sites: map[*module.Module][]site{},
	}
	r.events, r.weights = leafShares(p)
	r.locate()
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, m := range r.modules {
		workers.Go(func() error {
			if err := elffile.Guard(func() error { return r.name(m) }); err != nil {
				for _, site := range r.sites[m] {
					withdraw(&p.Locations[site.location], m.Path+": "+err.Error())
				}
			}
			return nil
		})
	}
	_ = workers.Wait() // a failure is in its locations
	r.judgeChains()
	p.Warn(slices.Concat(r.diagnostics(), r.brokenStacks(), s.finder().Diagnostics())...)
}

// locate finds each location's module and link-time address.
func (r *resolution) locate() {
	matches := map[*profile.Mapping]*module.Match{}
	r.tried = make([]int32, 0, len(r.profile.Locations))
	for i := range r.profile.Locations {
		l := &r.profile.Locations[i]
		if !r.wants(l) {
			continue
		}
		match := matches[l.Mapping]
		if match == nil {
			match = findIn(r.recording, l.Mapping)
			matches[l.Mapping] = match
		}
		r.tried = append(r.tried, int32(i))
		if match.Err != nil {
			withdraw(l, match.Err.Error())
			continue
		}
		back := uint64(0)
		if l.Return {
			back = 1
		}
		address, ok := match.Address(l.Address - back)
		if !ok {
			withdraw(l, "the addresses lie outside the code of "+match.Module.Path)
			continue
		}
		l.LinkAddress, l.Reason = address+back, match.Inferred
		sites := r.sites[match.Module]
		if sites == nil {
			r.modules = append(r.modules, match.Module)
		}
		if len(sites) == cap(sites) {
			sites = slices.Grow(sites, len(sites)) // append would grow it by a quarter, over and over
		}
		r.sites[match.Module] = append(sites, site{address, int32(i)})
	}
}

// wants reports whether there is something to find out about a location.
func (r *resolution) wants(l *profile.Location) bool {
	switch {
	case len(l.Frames) > 0 || l.Address == 0:
		return false
	case l.Symbol != nil:
		// No reader sets LinkAddress, so the name is from an earlier call. It is
		// found anew, since lines must come from the file that gave the name.
		return r.detail == Lines && l.LinkAddress != 0
	}
	// A reader that gives a reason knows that there is no name to find.
	return l.Reason == "" || l.Mapping != nil && l.Mapping.End != 0
}

// name resolves the sites of one module. Each Reason holds, so far, what the
// module was inferred from.
func (r *resolution) name(m *module.Module) error {
	sites := sortSites(r.sites[m])
	unnamed := whyUnnamed(m)
	var symbol *profile.Symbol
	var inferred string
	var until uint64
	for _, site := range sites {
		l := &r.profile.Locations[site.location]
		if site.address >= until {
			symbol, inferred = m.Symbol(site.address)
			until = m.Table().SameUntil(site.address)
		}
		l.Symbol, l.Confidence = symbol, profile.Inferred
		switch {
		case symbol == nil:
			withdraw(l, unnamed)
			l.Nameless = m.Nameless(site.address, r.detail == Lines)
		case l.Reason == "" && inferred == "":
			l.Confidence = profile.Exact
		case inferred != "":
			l.Reason = strings.TrimPrefix(l.Reason+", and "+inferred, ", and ")
		}
	}
	r.checkInstructions(m, sites)
	if r.detail == Functions {
		return nil
	}
	return elffile.InParallel(len(sites), func(i int) {
		if l := &r.profile.Locations[sites[i].location]; l.Symbol != nil {
			l.Frames = framesAt(m, sites[i].address, l.Symbol)
		}
	})
}

// framesAt falls back on the symbol alone.
func framesAt(m *module.Module, address uint64, symbol *profile.Symbol) []profile.Frame {
	frames := m.Frames(address, symbol)
	if frames == nil && symbol != nil {
		return []profile.Frame{{Function: symbol.Name, Unit: symbol.Unit}}
	}
	return frames
}

func whyUnnamed(m *module.Module) string {
	if m.File == nil || m.Table().Complete() {
		return "no symbol of " + m.Path + " covers the addresses"
	}
	return "the file is stripped, and no symbol that is left covers the addresses; " +
		"install its debug symbols, or give them with --debug-dir or DEBUGINFOD_URLS"
}

func withdraw(l *profile.Location, reason string) {
	l.Symbol, l.Nameless, l.Frames, l.Confidence, l.Reason = nil, nil, nil, profile.Unknown, reason
}

// leafShares weighs the event that reports show by default.
func leafShares(p *profile.Profile) (events []int, shares []float64) {
	totals := make([]float64, len(p.Events))
	for i := range p.Samples {
		if s := &p.Samples[i]; s.Event < len(totals) {
			totals[s.Event] += float64(s.Value)
		}
	}
	event := slices.IndexFunc(p.Events, func(e profile.Event) bool { return e.Preferred })
	if event < 0 || totals[event] <= 0 {
		event = slices.IndexFunc(totals, func(total float64) bool { return total > 0 })
	}
	shares = make([]float64, len(p.Locations))
	if event < 0 {
		return nil, shares
	}
	events = append([]int{event}, p.OnOtherCores(event)...)
	for _, other := range events[1:] {
		totals[event] += totals[other]
	}
	for i := range p.Samples {
		if s := &p.Samples[i]; slices.Contains(events, s.Event) && len(s.Stack) > 0 {
			shares[s.Stack[0]] += float64(s.Value) / totals[event]
		}
	}
	return events, shares
}

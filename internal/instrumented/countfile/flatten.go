package countfile

import (
	"math"
	"slices"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// Different instrumentation counts different things, so each has an event of its own.
var events = map[instrumented.Kind]string{
	instrumented.Frontend: "region-counts", instrumented.IR: "edge-counts", instrumented.Arcs: "arc-counts",
}

const afterInliningEvent = "cs-edge-counts"

// Flatten returns a profile with a sample for each counter above 0. Its frame
// has no line, and the counter's number as its Discriminator.
func (f File) Flatten() *profile.Profile {
	p := &profile.Profile{Format: f.Format, Counters: instrumented.Seal(f.Profile)}
	p.Warn(f.Diagnostics...)
	shift := 0
	if _, exponent := math.Frexp(f.Total()); exponent > 62 {
		shift = exponent - 62
		p.Warn(warn.TotalsScaledDown.New(uint64(1) << shift))
	}
	before, after := f.Layer(false), f.Layer(true)
	name := events[f.Kind]
	if f.Flags&instrumented.Coverage != 0 {
		name = "covered"
		p.Warn(warn.CoverageOnly.New())
	}
	if len(before) > 0 || len(after) == 0 {
		addEvent(p, name, before, shift)
	}
	if len(after) > 0 {
		addEvent(p, afterInliningEvent, after, shift)
	}
	p.Events[0].Preferred = true
	var unnamed float64
	for _, function := range f.Unnamed() {
		unnamed += float64(function.Weight())
	}
	if unnamed > 0 {
		p.Warn(warn.CountersUnnamed.New(words.Percent(unnamed / f.Total())))
	}
	return p
}

func addEvent(p *profile.Profile, name string, functions []*instrumented.Function, shift int) {
	namesakes, above0 := instrumented.Namesakes(functions), 0
	for _, f := range functions {
		for _, count := range f.Counted() {
			above0 += int(min(count, 1))
		}
	}
	p.Samples, p.Locations = slices.Grow(p.Samples, above0), slices.Grow(p.Locations, above0)
	for _, f := range functions {
		if f.Largest() == 0 {
			continue
		}
		location, frame := locate(f, namesakes)
		for i, count := range f.Counted() {
			if count = min(count, instrumented.MaxCount) >> shift; count == 0 {
				continue
			}
			frame.Discriminator = uint32(i)
			location.Frames = []profile.Frame{frame}
			stack := []int32{int32(len(p.Locations))}
			p.Samples = append(p.Samples, profile.Sample{Event: len(p.Events), Stack: stack, Value: int64(count)})
			p.Locations = append(p.Locations, location)
		}
	}
	p.Events = append(p.Events, profile.Event{Name: name, Unit: "count", Weighted: true})
}

func locate(f *instrumented.Function, namesakes map[string]bool) (profile.Location, profile.Frame) {
	name, unit := f.Symbol()
	if name == "" {
		// The label is the same in every profile of the program.
		nameless := &profile.NamelessFunction{Label: f.Label(), Build: "gcda"}
		return profile.Location{Nameless: nameless, Reason: "a .gcda file holds no names"}, profile.Frame{}
	}
	location := profile.Location{Symbol: &profile.Symbol{Name: name, Unit: unit, Namesake: namesakes[name]}, Confidence: profile.Exact}
	if f.Inferred {
		location.Confidence, location.Reason = profile.Inferred, "the name has the hash by which GCC knows the function"
	}
	return location, profile.Frame{Function: name, Unit: unit}
}

// ShareNames gives GCC's profiles the names that the others have, so that they can be compared.
func ShareNames(profiles []*profile.Profile) {
	lacking := slices.DeleteFunc(slices.Clone(profiles), func(p *profile.Profile) bool {
		return p.Counters == nil || len(instrumented.Unseal(p.Counters).Unnamed()) == 0
	})
	if len(lacking) == 0 {
		return
	}
	names := instrumented.Namings{}
	for _, p := range profiles {
		if p.Counters != nil {
			names.AddProfile(instrumented.Unseal(p.Counters))
			continue
		}
		seen := map[*profile.Symbol]bool{nil: true}
		for i := range p.Locations {
			if symbol := p.Locations[i].Symbol; !seen[symbol] {
				seen[symbol] = true
				names.AddSymbol(symname.Parent(symbol.Name))
			}
		}
	}
	for _, p := range lacking {
		if names.Apply(instrumented.Unseal(p.Counters)) {
			*p = *File{instrumented.Unseal(p.Counters), warn.CountersUnnamed.Without(p.Diagnostics)}.Flatten()
		}
	}
}

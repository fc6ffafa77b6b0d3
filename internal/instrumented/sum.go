package instrumented

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// MaxCount is where a sum stops. GCC's counts are signed.
const MaxCount = math.MaxInt64

// A Key tells a profile's records apart. LLVM keeps one for each hash of a function, and GCC only one.
type Key struct {
	name string
	hash uint64
	id   uint32
}

// Key returns the key of a record.
func (p *Profile) Key(f *Function) Key {
	if p.Kind == Arcs {
		return Key{name: f.Object, id: f.ID}
	}
	return Key{name: f.Name, hash: f.Hash}
}

// Comparable says why the records of two profiles cannot go into one, if so.
func Comparable(a, b *Profile) error {
	switch differing := (a.Flags ^ b.Flags) & Placement; {
	case a.Kind != b.Kind:
		return fmt.Errorf("one has %s counters and the other %s counters", a.Kind, b.Kind)
	case differing != 0:
		return fmt.Errorf("their counters are placed differently: only one is marked %q", strings.Join(differing.Names(), ", "))
	case a.IsDirectory() != b.IsDirectory():
		return errors.New("one is a directory of .gcda files and the other a single file")
	case a.Kind == Arcs && a.Version != b.Version:
		return fmt.Errorf("one is from %s and the other from %s, and GCC reads only its own version", a.Version, b.Version)
	}
	return nil
}

// A Sum adds up profiles. Its factors are whole numbers, since a compiler derives
// counts by subtraction, and rounding could make a difference negative.
type Sum struct {
	Profile
	// Mismatches counts the records that were left out for not fitting an earlier one of their key.
	Mismatches int
	Saturated  bool
	index      map[Key]*Function
}

// Add adds a profile as if its runs were made factor times. It returns the weight that it left out.
func (s *Sum) Add(p *Profile, factor uint64) (leftOut float64, err error) {
	if s.index == nil {
		s.Profile = Profile{Format: p.Format, Version: p.Version, Kind: p.Kind, Flags: p.Flags, Objects: map[string]Object{}}
		s.index = make(map[Key]*Function, len(p.Functions))
	} else if err := Comparable(&s.Profile, p); err != nil {
		return 0, err
	}
	s.addHeader(p, factor)
	for _, f := range p.Functions {
		scaled := f.Scaled(func(count uint64) uint64 { return s.multiply(count, factor) })
		switch into := s.index[p.Key(f)]; {
		case into == nil:
			s.index[p.Key(f)], s.Functions = scaled, append(s.Functions, scaled)
		case fits(into, f):
			s.addFunction(into, scaled)
		default:
			s.Mismatches++
			leftOut += float64(f.Weight())
		}
	}
	return leftOut, nil
}

func (s *Sum) addHeader(p *Profile, factor uint64) {
	s.Flags |= p.Flags
	switch {
	case p.IndexVersionStated == s.IndexVersionStated:
		s.IndexVersion = max(s.IndexVersion, p.IndexVersion)
	case p.IndexVersionStated:
		s.IndexVersion, s.IndexVersionStated = p.IndexVersion, true
	}
	s.BuildIDs, s.VTables = Union(s.BuildIDs, p.BuildIDs), Union(s.VTables, p.VTables)
	for _, trace := range p.Traces {
		s.Traces = append(s.Traces, Trace{s.multiply(trace.Weight, factor), trace.Functions})
	}
	s.TracesSeen += p.TracesSeen
	for path, object := range p.Objects {
		sum, known := s.Objects[path]
		if !known {
			sum = object
			sum.Runs, sum.SumMax = 0, 0
		}
		sum.Runs, sum.SumMax = s.add(sum.Runs, s.multiply(object.Runs, factor)), s.add(sum.SumMax, s.multiply(object.SumMax, factor))
		s.Objects[path] = sum
	}
}

// Union returns the strings of two lists, sorted, and each once.
func Union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func fits(a, b *Function) bool {
	return a.Hash == b.Hash && len(a.Counts) == len(b.Counts) && len(a.Bitmap) == len(b.Bitmap) && a.Marked() == b.Marked() &&
		slices.EqualFunc(a.Series, b.Series, func(a, b Series) bool {
			return a.Kind == b.Kind && len(a.Values) == len(b.Values) && len(a.Sites) == len(b.Sites)
		})
}

func (s *Sum) addFunction(into, f *Function) {
	into.Name = cmp.Or(into.Name, f.Name)
	if f.Marked() {
		into.Counts[0] = max(into.Counts[0], f.Counts[0])
		return
	}
	s.combine(Added, into.Counts, f.Counts)
	for i, outcomes := range f.Bitmap {
		into.Bitmap[i] |= outcomes
	}
	for i, series := range f.Series {
		s.combine(series.Rule, into.Series[i].Values, series.Values)
		for j, site := range series.Sites {
			s.addSite(&into.Series[i].Sites[j], site)
		}
	}
}

func (s *Sum) combine(rule Rule, into, values []uint64) {
	for i, value := range values {
		switch {
		case rule == Added:
			into[i] = s.add(into[i], value)
		case rule == Ored:
			into[i] |= value
		case value != 0 && (into[i] == 0 || value < into[i]):
			into[i] = value
		}
	}
}

func (s *Sum) addSite(into *Site, site Site) {
	into.Total, into.Full = s.add(into.Total, site.Total), into.Full || site.Full
	if len(site.Values) == 0 {
		return
	}
	counts := map[uint64]uint64{}
	for _, v := range slices.Concat(into.Values, site.Values) {
		counts[v.Value] = s.add(counts[v.Value], v.Count)
	}
	into.Values = into.Values[:0]
	for _, value := range slices.Sorted(maps.Keys(counts)) {
		into.Values = append(into.Values, Value{value, counts[value]})
	}
}

// Commonest returns up to most of the site's values, the commonest first.
func (s Site) Commonest(most int) []Value {
	sorted := slices.SortedStableFunc(slices.Values(s.Values), func(a, b Value) int { return cmp.Compare(b.Count, a.Count) })
	return sorted[:min(most, len(sorted))]
}

// CrowdedSites counts the sites that have more than most values.
func (p *Profile) CrowdedSites(most int) (crowded int) {
	for _, f := range p.Functions {
		for _, series := range f.Series {
			for _, site := range series.Sites {
				if len(site.Values) > most {
					crowded++
				}
			}
		}
	}
	return crowded
}

func (s *Sum) add(a, b uint64) uint64 {
	sum, carry := bits.Add64(a, b, 0)
	return s.limit(carry, sum)
}

func (s *Sum) multiply(a, b uint64) uint64 { return s.limit(bits.Mul64(a, b)) }

func (s *Sum) limit(high, low uint64) uint64 {
	if high != 0 || low > MaxCount {
		s.Saturated = true
		return MaxCount
	}
	return low
}

// Scaled returns a copy of the function, with scale applied to all that counts.
func (f *Function) Scaled(scale func(uint64) uint64) *Function {
	scaleAll := func(values []uint64, counts bool) []uint64 {
		values = slices.Clone(values)
		for i := 0; counts && i < len(values); i++ {
			values[i] = scale(values[i])
		}
		return values
	}
	scaled := *f
	scaled.Counts, scaled.Bitmap, scaled.Series = scaleAll(f.Counts, !f.Marked()), slices.Clone(f.Bitmap), slices.Clone(f.Series)
	for i := range scaled.Series {
		series := &scaled.Series[i]
		series.Values, series.Sites = scaleAll(series.Values, series.Rule == Added), slices.Clone(series.Sites)
		for j := range series.Sites {
			site := &series.Sites[j]
			site.Total, site.Values = scale(site.Total), slices.Clone(site.Values)
			for k := range site.Values {
				site.Values[k].Count = scale(site.Values[k].Count)
			}
		}
	}
	return &scaled
}

// AppendContent appends bytes that are the same for two functions if a compiler would read the same.
func (f *Function) AppendContent(content []byte) []byte {
	numbers := func(values ...uint64) {
		content = binary.AppendUvarint(content, uint64(len(values)))
		for _, value := range values {
			content = binary.AppendUvarint(content, value)
		}
	}
	numbers(f.Hash)
	numbers(f.Counts...)
	for _, series := range f.Series {
		numbers(series.Values...)
		for _, site := range series.Sites {
			numbers(site.Total, uint64(len(site.Values)))
			for _, v := range slices.SortedFunc(slices.Values(site.Values), func(a, b Value) int { return cmp.Compare(a.Value, b.Value) }) {
				numbers(v.Value, v.Count)
			}
		}
	}
	return append(content, f.Bitmap...)
}

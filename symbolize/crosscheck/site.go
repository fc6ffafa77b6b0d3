package crosscheck

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
	"github.com/proflens/proflens/symbolize/crosscheck/internal/witness"
)

// A site is a sampled address in one mapping.
type site struct {
	*profile.Location
	samples int64
	// values holds the weight of each event.
	values []int64
	// match is nil in the kernel, which no other witness can be asked about.
	match *module.Match
	// unverified counts the samples that nothing confirmed or refuted.
	unverified int64
	// perf is the answer of perf script that most of the samples got, or nil.
	perf *witness.Answer
	// votes are what the tools said here.
	votes []vote
}

// A vote is a tool's answer about one kind of thing.
type vote struct {
	tool   string
	kind   Kind
	answer string
	withUs bool
}

func (q *checker) resolve() error {
	p := q.profile
	(*symbolize.Symbolizer)(q.finder).Resolve(p, symbolize.Functions)
	q.recording = q.finder.For(p)

	all := len(p.Samples)
	if q.options.Select != nil {
		if err := q.options.Select(p); err != nil {
			return err
		}
	}
	q.filtered = q.options.Time != "" || len(p.Samples) < all
	byLocation := map[int32]*site{}
	for i := range p.Samples {
		sample := &p.Samples[i]
		if len(sample.Stack) == 0 {
			continue
		}
		s := byLocation[sample.Stack[0]]
		if s == nil {
			s = &site{Location: &p.Locations[sample.Stack[0]], values: make([]int64, len(p.Events))}
			byLocation[sample.Stack[0]], q.sites = s, append(q.sites, s)
			if s.Mapping != nil && !s.Mapping.Kernel {
				s.match = q.recording.Find(s.Mapping)
			}
		}
		s.samples += sample.Count
		s.values[sample.Event] += sample.Value
		q.result.Samples += sample.Count
	}
	slices.SortStableFunc(q.sites, func(a, b *site) int {
		return cmp.Or(cmp.Compare(b.samples, a.samples), cmp.Compare(a.Address, b.Address))
	})
	return nil
}

// binary returns the ELF file that holds the site at its LinkAddress, or nil.
func (s *site) binary() *module.Module {
	if s.match == nil || s.match.Module == nil || s.match.Module.File == nil || s.LinkAddress == 0 {
		return nil
	}
	return s.match.Module
}

func (s *site) name() string {
	if s.Symbol == nil {
		return unknownName
	}
	return s.Symbol.Name
}

// frames returns our source positions, innermost first, or nil.
func (s *site) frames() []profile.Frame {
	if s.Frames == nil && s.Symbol != nil && s.binary() != nil {
		s.Frames = s.binary().Frames(s.LinkAddress, s.Symbol)
	}
	return s.Frames
}

// nominal returns the function that the mapping implies, even if the samples
// show that it did not run.
func (s *site) nominal() *profile.Symbol {
	if s.Symbol != nil || s.binary() == nil {
		return s.Symbol
	}
	symbol, _ := s.binary().Symbol(s.LinkAddress)
	return symbol
}

// unreadable reports whether the code that ran is not at hand. Anonymous memory
// and a stripped file are at hand, and just have no names.
func (s *site) unreadable() bool {
	switch {
	case s.Symbol != nil || s.Mapping == nil:
		return false
	case s.match == nil || s.nominal() != nil:
		return true
	}
	return s.match.Err != nil && (!s.Mapping.Anonymous() || s.Mapping.CopyOf != nil || s.Mapping.BuildID != "")
}

func (s *site) inPLT() bool {
	if s.binary() == nil {
		return false
	}
	section := s.binary().File.CodeSection(s.LinkAddress)
	return section != nil && strings.HasPrefix(section.Name, ".plt")
}

// fileMapping is the mapping of the file, also for code that was copied from one.
func (s *site) fileMapping() *profile.Mapping { return cmp.Or(s.Mapping.CopyOf, s.Mapping) }

// groupBy returns the items of each key, in the order in which the keys first occur.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	positions := map[K]int{}
	for _, item := range items {
		k := key(item)
		at, seen := positions[k]
		if !seen {
			at, positions[k], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// sitesWhere returns the sites that pass a test, hottest first.
func (q *checker) sitesWhere(test func(*site) bool) []*site {
	return slices.DeleteFunc(slices.Clone(q.sites), func(s *site) bool { return !test(s) })
}

func samplesOf(sites []*site) (samples int64) {
	for _, s := range sites {
		samples += s.samples
	}
	return samples
}

package addrspace

import (
	"github.com/proflens/proflens/internal/binary/span"
	"github.com/proflens/proflens/profile"
)

// A region is a mapping in a space, with what was inferred about it.
type region struct {
	*profile.Mapping
	Access
	// orphan is set on what is left of a file after other code took part of its
	// place. The file was probably unloaded, which the kernel does not report.
	orphan bool
	// beneath is the text that this memory replaced while it was still being
	// filled, and of which it may yet become a copy.
	beneath *profile.Mapping
}

// Access is what a mapping may be used for.
type Access struct {
	Data, Writable bool
}

// A space is a set of regions that do not overlap.
type space struct {
	regions span.Map[*region]
	// recent holds the latest answers of find. Code alternates between few files.
	recent [2]*profile.Mapping
	// program is the executable, which unlike a library is never unloaded.
	program string
}

func holds(m *profile.Mapping, address uint64) bool {
	return m != nil && address-m.Start < m.End-m.Start
}

func (s *space) find(address uint64) *profile.Mapping {
	if holds(s.recent[0], address) {
		return s.recent[0]
	}
	return s.search(address)
}

func (s *space) search(address uint64) *profile.Mapping {
	found := s.recent[1]
	if !holds(found, address) {
		r := s.at(address)
		if r == nil {
			return nil
		}
		found = r.Mapping
	}
	s.recent = [2]*profile.Mapping{found, s.recent[0]}
	return found
}

func (s *space) at(address uint64) *region {
	_, r, _ := s.regions.At(address)
	return r
}

func rangeOf(m *profile.Mapping) span.Range { return span.Range{Start: m.Start, End: m.End} }

// insert puts r on top of what was there, and returns the pieces that are left of the regions that it cut.
func (s *space) insert(r *region) (pieces []*region) {
	s.regions.Set(rangeOf(r.Mapping), r, func(old *region, rest span.Range) *region {
		pieces = append(pieces, old.piece(rest.Start, rest.End, r))
		return pieces[len(pieces)-1]
	})
	s.recent = [2]*profile.Mapping{}
	return pieces
}

// piece is what is left of r between start and end, beside an intruder.
func (r *region) piece(start, end uint64, intruder *region) *region {
	piece := *r
	piece.Mapping = window(r.Mapping, start, end)
	piece.SplitFrom, piece.CopyOf, piece.Doubt = r.whole(), r.CopyOf, ""
	piece.orphan = r.orphan || intruder.beneath == nil && !sameBytes(intruder.Mapping, r.Mapping)
	return &piece
}

func (r *region) whole() *profile.Mapping {
	if r.SplitFrom != nil {
		return r.SplitFrom
	}
	return r.Mapping
}

// window maps other addresses to m's file, by the same rule as m.
func window(m *profile.Mapping, start, end uint64) *profile.Mapping {
	w := *m
	w.Start, w.End, w.Offset = start, end, m.FileOffset(start)
	w.SplitFrom, w.CopyOf = nil, nil
	return &w
}

// content is the mapping that says which bytes m holds.
func content(m *profile.Mapping) *profile.Mapping {
	if m.CopyOf != nil {
		return m.CopyOf
	}
	return m
}

func sameFile(a, b *profile.Mapping) bool {
	return a.Path == b.Path && a.File.Inode == b.File.Inode && a.BuildID == b.BuildID
}

// sameBytes reports whether two mappings agree on what each address holds.
func sameBytes(a, b *profile.Mapping) bool {
	a, b = content(a), content(b)
	return sameFile(a, b) && (a.Anonymous() || a.FileOffset(0) == b.FileOffset(0))
}

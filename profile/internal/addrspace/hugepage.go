package addrspace

import (
	"strings"

	"github.com/proflens/proflens/profile"
)

// Programs move their text onto huge pages by copying it into anonymous memory
// at the same address. A JIT compiler's memory may also lie where text once
// was, and calling that a copy would give its code the wrong names, so each
// rule here asks for evidence that a JIT would not leave.

const hugePage = 2 << 20

func onHugePages(m *profile.Mapping) bool { return (m.Start|m.End)%hugePage == 0 }

// canHoldCopy reports whether m is memory of the kinds that text is moved into.
func canHoldCopy(m *profile.Mapping) bool {
	hugetlbfs := strings.HasSuffix(m.Path, " (deleted)") && strings.Contains(m.Path, "huge") && onHugePages(m)
	return m.Anonymous() || m.BuildID == "" && (strings.HasPrefix(m.Path, "/memfd:") || hugetlbfs)
}

// text returns the mapping of the file whose code r holds or held, or nil.
func (r *region) text() *profile.Mapping {
	switch {
	case r == nil, r.orphan:
		return nil
	case r.beneath != nil:
		return r.beneath
	case r.Data || canHoldCopy(r.Mapping) || !strings.HasPrefix(r.Path, "/"):
		return nil
	}
	return r.whole()
}

// replacedText returns the text that r is a copy of if it becomes code, or nil.
func (s *space) replacedText(r *region) *profile.Mapping {
	if !canHoldCopy(r.Mapping) {
		return nil
	}
	var text *profile.Mapping
	for _, old := range s.regions.Overlapping(rangeOf(r.Mapping)) {
		switch found := old.text(); {
		case found == nil && old.Data:
		case found == nil, text != nil && !sameBytes(text, found):
			return nil
		default:
			text = found
		}
	}
	// The copy may be rounded outwards to whole huge pages, but no further.
	if text == nil || r.Start < text.Start&^(hugePage-1) || (r.End-1)/hugePage > (text.End-1)/hugePage {
		return nil
	}
	large := r.End-r.Start >= hugePage || r.Start == text.Start && r.End == text.End
	if onHugePages(r.Mapping) || large && text.Path == s.program {
		return text
	}
	return nil
}

// missingText returns the text in which a region fills a hole, or nil. That is
// all there is to see of a move before the recording began.
func (s *space) missingText(r *region) *profile.Mapping {
	before, after := s.at(r.Start-1).text(), s.at(r.End).text()
	if after != nil && after.FileOffset(r.End) < r.End-r.Start {
		after = nil // the hole would begin before the file does
	}
	switch {
	case before != nil && after != nil && sameBytes(before, after):
		return before
	case before != nil && after != nil, !onHugePages(r.Mapping), r.Writable:
		return nil
	case before != nil:
		return before
	}
	return after
}

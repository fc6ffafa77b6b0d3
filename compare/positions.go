package compare

import (
	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// caveats says what the selection cannot show under a grouping.
func (s *selection) caveats(by Grouping) diagnostic.List {
	if s.total == 0 {
		return diagnostic.List{s.whyEmpty()}
	}
	if by != ByInline && by != ByLine {
		return nil
	}
	if s.Counters != nil {
		return diagnostic.List{warn.CountersHaveNoLines.New()}
	}
	// A few samples always fall in code without debug information.
	if _, share := s.positions(); share >= 0.05 && !warn.NoSourceLines.In(warn.Of(s.Warnings, s.Diagnostics)) {
		return diagnostic.List{warn.LacksPositions.New(warn.Share(share))}
	}
	return nil
}

// positions returns the share that has source positions, and the share that has
// only a function's name. The kernel is not counted as lacking them: few have its debug file.
func (s *selection) positions() (known, lacking float64) {
	for _, sample := range s.samples {
		switch l := s.leaf(sample); {
		case s.Feedback != nil || hasPosition(l):
			known += float64(sample.Value)
		case l.Symbol != nil && (l.Mapping == nil || !l.Mapping.Kernel):
			lacking += float64(sample.Value)
		}
	}
	return fraction(known, s.whole()), fraction(lacking, s.whole())
}

// hasInlineFrames reports whether enough has source positions to see through inlining.
func (s *selection) hasInlineFrames() bool {
	known, lacking := s.positions()
	return known >= 0.1 && known > lacking
}

func hasPosition(l *profile.Location) bool {
	return len(l.Frames) > 1 || len(l.Frames) == 1 && (l.Frames[0].File != "" || l.Frames[0].Line != 0)
}

package symbolize

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
)

const (
	// maxShortfalls keeps a whole machine's recording from burying the result.
	maxShortfalls = 8
	// notable is the share from which an inferred name, or a lack of lines, is worth a warning.
	notable = 0.01
)

// A shortfall is the locations that lack an exact name for one reason.
type shortfall struct {
	inferred bool
	reason   string
	dsos     []string
	share    float64
}

func (s *shortfall) String() string {
	where := words.List(s.dsos, 3)
	switch {
	case s.inferred:
		return fmt.Sprintf("the names for %s of the profile, in %s, are inferred from %s", words.Percent(s.share), where, s.reason)
	case s.share == 0:
		return fmt.Sprintf("some addresses in %s have no name: %s", where, s.reason)
	}
	return fmt.Sprintf("%s of the profile, in %s, has no name: %s", words.Percent(s.share), where, s.reason)
}

func (r *resolution) warnings() []string {
	var warnings []string
	shortfalls := r.shortfalls()
	for i, s := range shortfalls {
		if i == maxShortfalls {
			rest := 0.0
			for _, s := range shortfalls[i:] {
				rest += s.share
			}
			warnings = append(warnings, fmt.Sprintf("another %s of the profile has no exact name, for %s",
				words.Percent(rest), words.Count(len(shortfalls)-i, "other reason")))
			break
		}
		warnings = append(warnings, s.String())
	}
	for _, m := range r.modules {
		warnings = append(warnings, m.Warnings()...)
	}
	if r.detail == Lines {
		warnings = append(warnings, r.missingLines()...)
	}
	return warnings
}

// shortfalls returns the largest first.
func (r *resolution) shortfalls() []*shortfall {
	var all []*shortfall
	byReason := map[string]*shortfall{}
	for _, i := range r.tried {
		l := &r.profile.Locations[i]
		// Walking frame pointers turns up return addresses that point nowhere.
		if l.Confidence == profile.Exact || r.weights[i] == 0 && (l.Mapping == nil || l.Return && l.Mapping.BuildID == "") {
			continue
		}
		s := byReason[l.Reason]
		if s == nil {
			s = &shortfall{inferred: l.Confidence == profile.Inferred, reason: l.Reason}
			byReason[l.Reason], all = s, append(all, s)
		}
		if s.share += r.weights[i]; !slices.Contains(s.dsos, l.Mapping.DSO()) {
			s.dsos = append(s.dsos, l.Mapping.DSO())
		}
	}
	all = slices.DeleteFunc(all, func(s *shortfall) bool { return s.inferred && s.share < notable })
	for _, s := range all {
		// Rounding errors must not make the whole look like a part.
		s.share = float64(float32(s.share))
		slices.Sort(s.dsos)
	}
	slices.SortFunc(all, func(a, b *shortfall) int {
		return cmp.Or(cmp.Compare(b.share, a.share), cmp.Compare(a.reason, b.reason))
	})
	return all
}

func (r *resolution) missingLines() []string {
	var bare []string
	total := 0.0
	for _, m := range r.modules {
		share := 0.0
		for _, site := range r.sites[m] {
			if l := &r.profile.Locations[site.location]; len(l.Frames) > 0 && l.Frames[0].File == "" {
				share += r.weights[site.location]
			}
		}
		// Only a file on disk can be rebuilt; the vDSO cannot.
		if share >= notable && m.File != nil && m.File.Info != nil && !m.HasLines() {
			bare, total = append(bare, m.Path), total+share
		}
	}
	if len(bare) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s of the profile has %s, for want of debug information for %s; "+
		"build with -g, or give the debug files with --debug-dir", words.Percent(float64(float32(total))), words.NoSourceLines, words.List(bare, 3))}
}

package symbolize

import (
	"cmp"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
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

func (s *shortfall) diagnostic() diagnostic.Diagnostic {
	switch {
	case s.inferred:
		return warn.InferredNames.New(warn.Share(s.share), listOf(s.dsos), s.reason)
	case s.share == 0:
		return warn.UnnamedAddresses.New(listOf(s.dsos), s.reason)
	}
	return warn.UnnamedShare.New(warn.Share(s.share), listOf(s.dsos), s.reason)
}

// listOf words some files for a diagnostic. One alone is its subject.
func listOf(files []string) any {
	if len(files) == 1 {
		return warn.Subject(files[0])
	}
	return words.List(files, 3)
}

func (r *resolution) diagnostics() (list diagnostic.List) {
	shortfalls := r.shortfalls()
	for _, s := range shortfalls[:min(len(shortfalls), maxShortfalls)] {
		list.Add(s.diagnostic())
	}
	if len(shortfalls) > maxShortfalls {
		rest := 0.0
		for _, s := range shortfalls[maxShortfalls:] {
			rest += s.share
		}
		list.Add(warn.MoreUnnamed.New(warn.Share(rest), words.Count(len(shortfalls)-maxShortfalls, "other reason")))
	}
	for _, m := range r.modules {
		list.Add(m.Diagnostics()...)
	}
	if r.detail == Lines {
		list.Add(r.missingLines()...)
	}
	return list
}

// shortfalls returns the largest first.
func (r *resolution) shortfalls() []*shortfall {
	var all []*shortfall
	type listedFile struct {
		*shortfall
		*profile.Mapping
	}
	byReason, listed := map[string]*shortfall{}, map[listedFile]bool{}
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
		s.share += r.weights[i]
		if pair := (listedFile{s, l.Mapping}); !listed[pair] {
			listed[pair], s.dsos = true, append(s.dsos, l.Mapping.DSO())
		}
	}
	all = slices.DeleteFunc(all, func(s *shortfall) bool { return s.inferred && s.share < notable })
	for _, s := range all {
		// Rounding errors must not make the whole look like a part.
		s.share = float64(float32(s.share))
		slices.Sort(s.dsos)
		s.dsos = slices.Compact(s.dsos)
	}
	slices.SortFunc(all, func(a, b *shortfall) int {
		return cmp.Or(cmp.Compare(b.share, a.share), cmp.Compare(a.reason, b.reason))
	})
	return all
}

func (r *resolution) missingLines() diagnostic.List {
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
		if share < notable || m.File == nil || m.File.Info == nil {
			continue
		}
		// A file that has shrunk since it gave the frames is not known to lack lines.
		_ = elffile.Guard(func() error {
			if !m.HasLines() {
				bare, total = append(bare, m.Path), total+share
			}
			return nil
		})
	}
	if len(bare) == 0 {
		return nil
	}
	return diagnostic.List{warn.NoSourceLines.New(warn.Share(float64(float32(total))), listOf(bare))}
}

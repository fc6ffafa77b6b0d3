package ranges

import (
	"errors"
	"fmt"

	"github.com/proflens/proflens/internal/feedback/counting"
)

// A Sum adds up the files of one build. Neither their order nor their grouping changes the result,
// or whether there is one. The zero value is empty, and after an error it is of no use.
type Sum struct {
	// notes has no spans. It is nil for files that have none.
	notes *Notes
	plain bool
	// listed counts from offset 0 of the binary's file, since the files' origins may differ.
	listed, noted [2]counting.SpanSum
}

// Add adds a file.
func (s *Sum) Add(f *File) error {
	plain, origin := f.plain(), uint64(0)
	if f.Notes != nil {
		plain, origin = f.Notes.Plain, f.Notes.Origin
	}
	if s.listed[0] == nil {
		s.start(f.Notes, plain)
	}
	if err := sameBuild(s.notes, f.Notes); err != nil {
		return err
	}
	if plain != s.plain {
		return errors.New("some ranges are from branch stacks and some from plain samples; merge each kind on its own")
	}
	fits := add(s.listed, f.Ranges, f.Edges, origin)
	if n := f.Notes; n != nil {
		sum := s.notes
		sum.Name = counting.Least(sum.Name, n.Name)
		sum.Event, sum.Source = counting.Least(sum.Event, n.Event), counting.Least(sum.Source, n.Source)
		sum.BuildID, sum.Fingerprint = counting.Least(sum.BuildID, n.BuildID), counting.Least(sum.Fingerprint, n.Fingerprint)
		sum.Origin, sum.Unwound = min(sum.Origin, n.Origin), sum.Unwound && n.Unwound
		counting.AddAccounts(&sum.Accounts, n.Accounts)
		fits = fits && add(s.noted, n.Ranges, n.Edges, 0)
	}
	if !fits {
		return errors.New("a count passes the limit of 2^63")
	}
	return nil
}

func (s *Sum) start(first *Notes, plain bool) {
	s.listed, s.noted, s.plain = [2]counting.SpanSum{{}, {}}, [2]counting.SpanSum{{}, {}}, plain
	if first != nil {
		s.notes = new(*first)
		s.notes.Accounts, s.notes.Ranges, s.notes.Edges = counting.NewAccounting(), nil, nil
	}
}

func add(sums [2]counting.SpanSum, ranges, edges []counting.Span, origin uint64) (fits bool) {
	for kind, spans := range [2][]counting.Span{ranges, edges} {
		for _, span := range spans {
			span = moved(span, origin)
			sums[kind].Add(span)
			if sums[kind].Overflowed(span) {
				return false
			}
		}
	}
	return true
}

// moved leaves alone an end that is outside the binary.
func moved(s counting.Span, by uint64) counting.Span {
	for _, end := range [...]*uint64{&s.From, &s.To} {
		if int64(*end) >= 0 {
			*end += by
		}
	}
	return s
}

// File returns the sum.
func (s *Sum) File() *File {
	f := &File{Listing: Listing{s.listed[0].Spans(), s.listed[1].Spans()}}
	if s.notes != nil {
		f.Notes = new(*s.notes)
		f.Notes.Ranges, f.Notes.Edges = s.noted[0].Spans(), s.noted[1].Spans()
		for _, spans := range [][]counting.Span{f.Ranges, f.Edges} {
			for i := range spans {
				spans[i] = moved(spans[i], -s.notes.Origin)
			}
		}
	}
	f.sort()
	return f
}

// Identified reports whether the file says more of its binary than a name.
func (f *File) Identified() bool { return f.Notes != nil && f.Notes.BuildID+f.Notes.Fingerprint != "" }

// sameBuild judges by the best that the files have: the build ID, the fingerprint, or the name. Both must have
// it, or else two files that cannot be added might each be added to a third.
func sameBuild(a, b *Notes) error {
	switch {
	case a == nil && b == nil:
		return nil
	case a == nil || b == nil:
		return errors.New("some of the ranges name their build and some do not; " +
			"name the build in the others with 'proflens convert RANGES --binary FILE --to ranges'")
	}
	same := a.BuildID == b.BuildID || counting.SameID(a.BuildID, b.BuildID)
	if a.BuildID == "" || a.Fingerprint != "" && b.Fingerprint != "" {
		same = same && a.Fingerprint == b.Fingerprint
	}
	if !same || a.BuildID+a.Fingerprint == "" && a.Name != b.Name {
		return fmt.Errorf("it is of %s, and the ranges before it of %s; merge each build on its own", b.describe(), a.describe())
	}
	return nil
}

func (n *Notes) describe() string {
	identity := "no build ID"
	if n.BuildID != "" {
		identity = "build ID " + n.BuildID
	}
	if n.Fingerprint != "" {
		identity += ", fingerprint " + n.Fingerprint
	}
	return fmt.Sprintf("%s (%s)", n.Name, identity)
}

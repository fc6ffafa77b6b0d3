package merge

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/warn"
)

// A pair is two profiles of one kind: the base, and the one that records come
// from. Each kind of profile has its own, which pairOf chooses.
type pair interface {
	// records sums up each side's records by function. It includes, as empty,
	// the functions that only other functions' records mention.
	records() (base, from ledger)
	// scale multiplies the counts of the second profile against the first's, once, before any write.
	scale(factor float64)
	// write writes the base, in its own format, with the taken functions'
	// records from the second profile. It leaves both as they are.
	write(w io.Writer, taken func(name string) bool, copies bool) error
}

func pairOf(base, from *source) (pair, error) {
	switch base.format {
	case Pprof:
		return newPprofPair(base.pprof, from.pprof)
	case Profdata, Proftext, GCDA:
		return newCounterPair(base, from)
	case BOLT:
		return &boltPair{base.bolt, branchesOf(base.bolt), branchesOf(from.bolt)}, comparableBOLT(base.bolt, from.bolt)
	}
	return newFeedbackPair(base, from)
}

// A Record is what two profiles say of one function.
type Record struct {
	// Name is the linkage name, or its hash where the profiles have no other.
	Name string `json:"name"`
	// Share and FromShare are the record's part of each profile.
	Share     float64 `json:"share"`
	FromShare float64 `json:"from_share"`
	// InBase and InFrom say which profiles have a record of the function's own.
	InBase bool `json:"in_base"`
	InFrom bool `json:"in_from"`
	// Same is set if taking the record alone changes nothing.
	Same bool `json:"same"`
}

// A Splice says what a merge took from another profile.
type Splice struct {
	From string `json:"from"`
	// Scale is what the taken counts were multiplied by.
	Scale float64  `json:"scale"`
	Taken []Record `json:"taken"`
}

// A Splicer gives one profile another's records.
type Splicer struct {
	// Records lists the functions of either profile, the heaviest first.
	Records []Record
	// Scale brings the second profile's counts to the first's.
	Scale float64
	// Format is the first profile's.
	Format      Format
	Diagnostics diagnostic.List

	pair pair
	// otherNames holds what else a record may be called.
	otherNames map[string][]string
	// unnamed is set if some records are known only by a number.
	unnamed bool
}

// NewSplicer reads a profile, and the one whose records it is to take.
func NewSplicer(base, from Input) (*Splicer, error) {
	into, err := readNamed(base)
	if err != nil {
		return nil, err
	}
	other, err := readNamed(from)
	if err != nil {
		return nil, err
	}
	if err := sameKind(from.Path, other.format, base.Path, into.format); err != nil {
		return nil, err
	}
	s := &Splicer{Format: into.format}
	if s.pair, err = pairOf(into, other); err != nil {
		return nil, fmt.Errorf("%s cannot take records from %s: %w", base.Path, from.Path, err)
	}
	ours, theirs := s.pair.records()
	unit, scaled := ours, theirs // a pair may have to multiply the base too
	if s.Scale = scaleBetween(ours, theirs); s.Scale != 1 {
		s.pair.scale(s.Scale)
		unit, scaled = s.pair.records()
	}
	if counters, ok := s.pair.(*counterPair); ok {
		s.Scale, s.Diagnostics = counters.explain(base.Path, from.Path, s.Scale)
		s.Diagnostics.Add(warn.About(from.Path, other.diagnostics...)...)
		s.otherNames, s.unnamed = counters.otherNames, len(counters.base.Unnamed()) > 0
	}
	if wanted := theirs.total() * s.Scale * max(unit.total(), 1) / max(ours.total(), 1); scaled.total() > 1.05*wanted {
		s.Diagnostics.Add(warn.SpliceRounded.New(warn.Subject(from.Path), base.Path))
	}
	s.list(unit, theirs, scaled)
	return s, nil
}

func (s *Splicer) list(ours, theirs, scaled ledger) {
	names := maps.Clone(ours)
	maps.Copy(names, theirs)
	delete(names, "")
	ourTotal, theirTotal := max(ours.total(), 1), max(theirs.total(), 1)
	for name := range names {
		s.Records = append(s.Records, Record{
			Name: name, Share: ours[name].weight / ourTotal, FromShare: theirs[name].weight / theirTotal,
			InBase: ours[name].parts > 0, InFrom: theirs[name].parts > 0, Same: ours[name] == scaled[name],
		})
	}
	slices.SortFunc(s.Records, func(a, b Record) int {
		return cmp.Or(cmp.Compare(max(b.Share, b.FromShare), max(a.Share, a.FromShare)), strings.Compare(a.Name, b.Name))
	})
}

// scaleBetween is the ratio of the totals, so that a count keeps its part of
// the whole. It does not depend on what is taken. Profiles that agree in most
// records, count for count, are on one scale already.
func scaleBetween(ours, theirs ledger) float64 {
	var records, same int
	var sameWeight float64
	for name, e := range theirs {
		if e.parts > 0 {
			records++
		}
		if e.parts > 0 && e == ours[name] {
			same, sameWeight = same+1, sameWeight+e.weight
		}
	}
	least := math.Min(ours.total(), theirs.total())
	if least == 0 || 2*same > records && 2*sameWeight > least {
		return 1
	}
	return ours.total() / theirs.total()
}

// Write writes the first profile, in its own format, with the named functions'
// records as the second has them. A function that the second lacks loses its
// record. With copies, what other functions' records say of the named ones
// comes from the second too: their inlined copies, or for Go and BOLT the
// calls to them.
func (s *Splicer) Write(w io.Writer, names []string, copies bool) error {
	taken := make(map[string]bool, len(names))
	for _, name := range names {
		taken[name] = true
	}
	return s.pair.write(w, func(name string) bool { return taken[name] }, copies)
}

// mergeAndSplice splices into the blend of the inputs.
func mergeAndSplice(inputs []Input, options Options) (*Result, error) {
	from := *options.From
	options.From = nil
	result, base, err := blendOrKeep(inputs, options)
	if err != nil {
		return nil, err
	}
	s, err := NewSplicer(base, from)
	if err != nil {
		return nil, err
	}
	result.Splice = &Splice{From: from.Path, Scale: s.Scale}
	if result.Splice.Taken, err = s.Match(options.Take); err != nil {
		return nil, err
	}
	var names []string
	for _, record := range result.Splice.Taken {
		names = append(names, record.Name)
	}
	var spliced bytes.Buffer
	if err := s.Write(&spliced, names, !options.NoCopies); err != nil {
		return nil, err
	}
	if spliced.Len() == 0 {
		return nil, errors.New("the result would be empty: --take removes every record")
	}
	counted, err := Merge([]Input{{Path: "the splice", Weight: 1, Data: spliced.Bytes()}}, Options{})
	if err != nil {
		return nil, err
	}
	result.Functions, result.Total = counted.Functions, counted.Total
	result.Diagnostics.Add(s.Diagnostics...)
	result.Warnings = result.Diagnostics.Messages()
	result.write = func(w io.Writer) error {
		_, err := w.Write(spliced.Bytes())
		return err
	}
	return result, nil
}

// blendOrKeep returns the profile to splice into. A lone input that nothing
// changes stays as it is, so that a merge gives the very bytes of a [Splicer].
func blendOrKeep(inputs []Input, options Options) (*Result, Input, error) {
	result, err := Merge(inputs, options)
	if err != nil {
		return nil, Input{}, err
	}
	if len(inputs) == 1 && !options.Raw && options.To == "" && !options.StripTargets &&
		options.GCOVVersion+options.Keep+options.FoldedCopies == 0 {
		return result, inputs[0], nil
	}
	var blend bytes.Buffer
	err = result.Write(&blend)
	return result, Input{Path: inputs[0].Path, Data: blend.Bytes(), Binaries: inputs[0].Binaries}, err
}

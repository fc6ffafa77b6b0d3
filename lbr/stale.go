package lbr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// Staleness says how much of a compiler's profile no longer fits a binary.
type Staleness struct {
	Binary string `json:"binary"`
	// StaleShare is the sum of MissingShare, the weight of functions that the
	// binary does not have, and MovedShare, of those whose lines no longer fit.
	// MovedShare is nil where lines cannot be compared.
	StaleShare   float64  `json:"stale_share"`
	MissingShare float64  `json:"missing_share"`
	MovedShare   *float64 `json:"moved_share"`
	// Worst lists the stale functions, the heaviest first.
	Worst       []StaleFunction `json:"worst"`
	Warnings    []string        `json:"-"`
	Diagnostics diagnostic.List `json:"-"`
}

// A StaleFunction no longer fits. Its share includes what was inlined into it,
// which the compiler can no longer reach either.
type StaleFunction struct {
	Name  string  `json:"name"`
	Share float64 `json:"share"`
	// Cause is "missing" or "moved", and Evidence says how that is known.
	Cause    string `json:"cause"`
	Evidence string `json:"evidence"`
}

// MeasureStaleness compares a profile for LLVM, GCC, BOLT or Go with a binary
// built from today's source.
func MeasureStaleness(symbolizer *symbolize.Symbolizer, p *profile.Profile, path string) (*Staleness, error) {
	f, hasLines := asFeedback(p)
	if !slices.ContainsFunc(f.Functions, func(function *profile.Function) bool { return function.Total > 0 }) {
		return nil, errors.New("staleness is for a compiler's profile, and this one names no function with any weight; for a recording, use 'proflens crosscheck'")
	}
	named, err := (*module.Finder)(symbolizer).Open(path)
	if err != nil {
		return nil, err
	}
	result := &Staleness{Binary: path, Worst: []StaleFunction{}}
	return result, elffile.Guard(func() error {
		if !named.Table().Complete() && !named.HasLines() {
			return fmt.Errorf("%s is stripped, so its functions are unknown; give the binary from before stripping, or its debug file with --debug-dir", path)
		}
		source, err := readSource(&binaryFile{Module: named, path: path}, f, hasLines)
		if err != nil {
			return err
		}
		result.Warnings = source.warnings
		result.weigh(f, source)
		return nil
	})
}

// asFeedback gives the profiles that are lists of samples the shape of LLVM's.
func asFeedback(p *profile.Profile) (f *profile.Feedback, hasLines bool) {
	if p.Feedback != nil {
		return p.Feedback, !p.Feedback.Probes
	}
	root := &node{}
	for _, sample := range p.Samples {
		if len(sample.Stack) == 0 || sample.Event != p.Samples[0].Event {
			continue
		}
		weight, callee := uint64(max(sample.Value, 0)), ""
		// Go's compiler reads no further than the caller.
		for depth, i := range sample.Stack[:min(2, len(sample.Stack))] {
			l := &p.Locations[i]
			if len(l.Frames) == 0 && l.Symbol != nil && depth == 0 {
				name := l.Symbol.Name
				if p.Has(profile.BOLTNames) {
					name, _, _ = strings.Cut(strings.Replace(name, "@PLT", "@plt", 1), "/")
				}
				root.callee(profile.Line{}, name).total += weight
			}
			for _, frame := range l.Frames {
				n := root.callee(profile.Line{}, frame.Function)
				if callee == "" {
					n.total += weight
				} else if frame.StartLine != 0 {
					n.at(profile.Line{Offset: lineOffset(&frame)}).addTarget(callee, weight)
					hasLines = true
				}
				callee = frame.Function
			}
		}
	}
	f = &profile.Feedback{}
	for _, function := range root.sortedCallees() {
		f.Functions = append(f.Functions, function.node.function())
	}
	return f, hasLines
}

func (s *Staleness) weigh(f *profile.Feedback, source *source) {
	misfits := source.misfits(f)
	var total float64
	stale := map[string]*StaleFunction{}
	var visit func(function *profile.Function, inlined bool)
	visit = func(function *profile.Function, inlined bool) {
		verdict := StaleFunction{Name: function.Name, Cause: "moved", Evidence: misfits[source.key(function.Name)]}
		// Without debug information, a function that is still inlined leaves no trace.
		if !source.has(function.Name) && (!inlined || source.knowsInlined) {
			verdict.Cause, verdict.Evidence = "missing", "the binary has no such function"
		}
		if verdict.Evidence == "" {
			for _, call := range function.Inlined {
				visit(call.Callee, true)
			}
			return
		}
		if stale[function.Name] == nil {
			stale[function.Name] = &verdict
		}
		stale[function.Name].Share += float64(function.Total)
	}
	for _, function := range feedback.Hottest(f.Functions) {
		total += float64(function.Total)
		visit(function, false)
	}
	for _, function := range stale {
		if function.Name, function.Share = symname.Demangle(function.Name), function.Share/total; function.Share > 0 {
			s.Worst = append(s.Worst, *function)
		}
	}
	slices.SortFunc(s.Worst, func(a, b StaleFunction) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.Name, b.Name))
	})
	shares := map[string]float64{}
	for _, function := range s.Worst {
		shares[function.Cause] += function.Share
	}
	s.MissingShare, s.StaleShare = min(shares["missing"], 1), min(shares["missing"]+shares["moved"], 1)
	if source.outlines != nil {
		s.MovedShare = new(min(shares["moved"], 1))
	}
}

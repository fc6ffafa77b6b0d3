// Package stale finds the functions of a compiler's profile that no longer fit a binary.
package stale

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/profile"
)

// A Function no longer fits. It is public as lbr.StaleFunction.
type Function struct {
	Name     string  `json:"name"`
	Share    float64 `json:"share"`
	Cause    string  `json:"cause"`
	Evidence string  `json:"evidence"`
}

// Find returns the functions of a profile that no longer fit the binary at path, the heaviest
// first. If lines could not be compared, the one diagnostic says why.
func Find(finder *module.Finder, p *profile.Profile, path string) (stale []Function, diagnostics diagnostic.List, err error) {
	if p.Counters != nil {
		return nil, nil, errors.New("only the compiler can tell whether an instrumented profile still fits")
	}
	f, hasLines := asFeedback(p)
	if !slices.ContainsFunc(f.Functions, func(function *profile.Function) bool { return function.Total > 0 }) {
		return nil, nil, errors.New("staleness is for a compiler's profile, and this one names no function with any weight; " +
			"for a recording, use 'proflens crosscheck'")
	}
	err = elffile.Guard(func() error {
		named, err := finder.Open(path)
		if err != nil {
			return err
		}
		if !named.Table().Complete() && !named.HasLines() {
			return fmt.Errorf("%s is stripped, so its functions are unknown; "+
				"give the binary from before stripping, or its debug file with --debug-dir", path)
		}
		source, err := readSource(&execution.Binary{Module: named, Name: path}, p, f, hasLines)
		if err != nil {
			return err
		}
		stale, diagnostics = weigh(f, source), source.diagnostics
		return nil
	})
	return stale, diagnostics, err
}

// asFeedback gives the profiles that are lists of samples the shape of LLVM's.
func asFeedback(p *profile.Profile) (f *profile.Feedback, hasLines bool) {
	if p.Feedback != nil {
		return p.Feedback, true
	}
	root := &feedback.Node{}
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
					name = boltName(name)
				}
				root.Callee(profile.Line{}, name).Total += weight
			}
			for _, frame := range l.Frames {
				n := root.Callee(profile.Line{}, frame.Function)
				if callee == "" {
					n.Total += weight
				} else if frame.StartLine != 0 {
					n.AddTarget(profile.Line{Offset: feedback.LineOffset(&frame)}, callee, weight)
					hasLines = true
				}
				callee = frame.Function
			}
		}
	}
	return &profile.Feedback{Functions: root.Functions()}, hasLines
}

func weigh(f *profile.Feedback, source *source) []Function {
	misfits := source.misfits(f)
	var total float64
	stale := map[string]*Function{}
	var visit func(function *profile.Function, inlined bool)
	visit = func(function *profile.Function, inlined bool) {
		key := source.key(function.Name)
		verdict := Function{Name: function.Name, Cause: "moved",
			Evidence: cmp.Or(misfits[key], source.checksums.changed(key, function), source.strayOffsets[key])}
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
	worst := []Function{}
	for _, function := range stale {
		function.Name, function.Share = symname.Demangle(function.Name), function.Share/total
		if function.Share > 0 {
			worst = append(worst, *function)
		}
	}
	slices.SortFunc(worst, func(a, b Function) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.Name, b.Name))
	})
	return worst
}

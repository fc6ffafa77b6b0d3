package merge

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/profile"
)

// A feedbackPair is two of LLVM's or GCC's profiles. A function's record is
// each top-level entry of its name, with all that was inlined into it.
type feedbackPair struct {
	base *source
	from *profile.Feedback
}

func newFeedbackPair(base, from *source) (pair, error) {
	switch {
	case from.feedback.HashedNames && !base.feedback.HashedNames:
		return nil, errors.New("only the second has MD5 hashes in place of names, and a hash cannot be undone")
	case base.feedback.HashedNames:
		feedback.HashNames(from.feedback)
	}
	if base.format == GCC && base.gccVersion(0) != 3 { // only version 3 tells functions apart by their files
		feedback.WalkAll(from.feedback, func(function *profile.Function) { function.File = "" })
		feedback.Normalize(from.feedback)
	}
	return &feedbackPair{base, from.feedback}, feedback.Comparable(base.feedback, from.feedback)
}

func (p *feedbackPair) records() (base, from ledger) {
	return feedbackLedger(p.base.feedback), feedbackLedger(p.from)
}

// feedbackLedger weighs by line counts, from which compilers find hot code.
func feedbackLedger(f *profile.Feedback) ledger {
	l := ledger{}
	var content []byte
	for _, function := range f.Functions {
		content = appendBody(append(content[:0], feedback.Context(function)...), function)
		feedback.Walk(function, func(part *profile.Function) {
			l.mention(part.Name)
			content = append(append(content, part.Name...), part.File...)
			for _, number := range []uint64{part.Total, part.Head, part.Checksum, uint64(part.Attributes)} {
				content = binary.AppendUvarint(content, number)
			}
		})
		l.add(function.Name, float64(feedback.LineSum(function)), content)
	}
	return l
}

func (p *feedbackPair) scale(factor float64) { scaleFunctions(p.from, scaleKeeping(factor)) }

func (p *feedbackPair) write(w io.Writer, taken func(string) bool, copies bool) error {
	spliced := *p.base.feedback
	spliced.Functions = nil
	theirs := map[feedback.Key]*profile.Function{}
	for _, function := range p.from.Functions {
		theirs[feedback.KeyOf(function)] = function
	}
	for _, function := range p.base.feedback.Functions {
		if taken(function.Name) {
			continue
		}
		key := feedback.KeyOf(function)
		if copies {
			function = graft(function, theirs[key], taken)
		}
		delete(theirs, key)
		spliced.Functions = append(spliced.Functions, function)
	}
	for _, function := range p.from.Functions {
		if taken(function.Name) {
			spliced.Functions = append(spliced.Functions, function)
		} else if copies && theirs[feedback.KeyOf(function)] != nil {
			if host := graft(hostLike(function), function, taken); len(host.Inlined) > 0 {
				spliced.Functions = append(spliced.Functions, host)
			}
		}
	}
	return writeFeedback(w, &spliced, p.base.format, p.base.gccVersion(0))
}

// hostLike is a function without counts, to hold copies that the base has no place for.
func hostLike(function *profile.Function) *profile.Function {
	return &profile.Function{
		Name: function.Name, File: function.File, Callers: function.Callers, Checksum: function.Checksum, Attributes: function.Attributes,
	}
}

// graft returns ours with the taken functions' inlined copies as theirs has
// them. Theirs may be nil. Neither is changed.
func graft(ours, theirs *profile.Function, taken func(string) bool) *profile.Function {
	if theirs == nil {
		theirs = &profile.Function{}
	}
	grafted := *ours
	grafted.Inlined = nil
	add := func(line profile.Line, callee *profile.Function) {
		grafted.Inlined = append(grafted.Inlined, profile.InlinedCall{Line: line, Callee: callee})
		grafted.Total = feedback.Add(grafted.Total, callee.Total)
	}
	var before uint64
	for _, call := range ours.Inlined {
		before = feedback.Add(before, call.Callee.Total)
		if !taken(call.Callee.Name) {
			add(call.Line, graft(call.Callee, feedback.Callee(theirs, call.Line, call.Callee.Name), taken))
		}
	}
	for _, call := range theirs.Inlined {
		if taken(call.Callee.Name) {
			add(call.Line, call.Callee)
		} else if feedback.Callee(ours, call.Line, call.Callee.Name) == nil {
			if host := graft(hostLike(call.Callee), call.Callee, taken); len(host.Inlined) > 0 {
				add(call.Line, host)
			}
		}
	}
	grafted.Total -= min(before, grafted.Total)
	slices.SortStableFunc(grafted.Inlined, func(a, b profile.InlinedCall) int {
		return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Discriminator, b.Discriminator),
			cmp.Compare(a.Callee.Name, b.Callee.Name))
	})
	return &grafted
}

package crosscheck

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proflens/proflens/symbolize/crosscheck/internal/witness"
)

// weigh compares what a tool said with our frames. What either side lacks is not compared.
func (q *checker) weigh(tool string, sites []*site, said toolFrames) {
	var names, lines, chains tally
	for _, s := range sites {
		theirs := said[s]
		if len(theirs) == 0 {
			continue
		}
		if tool != perfName && !q.weighName(tool, s, theirs, &names) || s.Symbol == nil || s.folded() {
			continue
		}
		if q.weighLine(tool, s, theirs[0], &lines) {
			q.weighChain(tool, s, theirs, &chains)
		}
	}
	noChains := "it gave no inlined frames"
	if tool == perfName {
		noChains += "; it has them only for a recording made with --call-graph dwarf"
	} else {
		q.checkedIfAny(tool, "functions", "addresses", names, "no address has a name from both of us")
	}
	if tool != "nm" {
		q.checkedIfAny(tool, "lines", "addresses", lines, "no address has a source line from both of us")
	}
	if tool != "nm" && lines.compared > 0 {
		q.checkedIfAny(tool, "inlining", "addresses", chains, noChains)
	}
}

// weighName reports whether the tool is in the right function, as far as it says.
func (q *checker) weighName(tool string, s *site, theirs []witness.Frame, t *tally) bool {
	claimed := theirs[len(theirs)-1].Function
	if claimed == "" {
		return true
	}
	// A tool that cannot follow the inlining may name any function of the chain.
	isClaimed := func(name string) bool { return q.sameInSource(name, claimed) }
	right := s.Symbol != nil && (q.accepts(s, claimed) || slices.ContainsFunc(functionsOf(s.frames()), isClaimed))
	s.votes = append(s.votes, vote{tool, KindFunction, claimed, right})
	isOurs := func(r rawSymbol) bool { return r.start == s.Symbol.Start }
	// These tools do not claim to know stubs, or names that are not in the file.
	if s.Symbol == nil || !right && !slices.ContainsFunc(q.rawTable(s.binary()).at(s.LinkAddress), isOurs) {
		return false
	}
	if t.add(!right); !right {
		guesses := slices.Concat(q.nameGuesses(s), q.frameGuesses(s, functionsOf))
		q.disputes = append(q.disputes, dispute{
			tool: tool, kind: KindFunction, site: s, claimed: claimed, actual: s.name(), samples: s.samples,
			spotCheck: true, guess: q.explain(guesses, claimed, nil),
		})
	}
	return true
}

// weighLine reports whether the lines agree.
func (q *checker) weighLine(tool string, s *site, theirs witness.Frame, t *tally) bool {
	ours := innermostLine(s.frames())
	if ours == nil || theirs.Line == 0 {
		return false
	}
	claimed := position(theirs.File, theirs.Line)
	right := claimed == ours[0]
	s.votes = append(s.votes, vote{tool, KindLine, claimed, right})
	if t.add(!right); !right {
		q.disputes = append(q.disputes, dispute{
			tool: tool, kind: KindLine, site: s, claimed: claimed, actual: ours[0], samples: s.samples, spotCheck: true,
			guess: q.explain(q.frameGuesses(s, innermostLine), claimed, nil),
		})
	}
	return right
}

// weighChain compares the inlined functions. A tool may know only some of them,
// for want of a .dwo or dwz file, but those must be ours, in our order.
func (q *checker) weighChain(tool string, s *site, theirs []witness.Frame, t *tally) {
	if len(theirs) < 2 {
		return
	}
	var claimed []string
	ours, right := functionsOf(s.frames()), true
	rest := ours
	for _, frame := range theirs[:len(theirs)-1] {
		claimed = append(claimed, cmp.Or(frame.Function, unknownName))
		if frame.Function != "" && right {
			at := slices.IndexFunc(rest, func(name string) bool { return name == "" || q.sameInSource(name, frame.Function) })
			right, rest = at >= 0, rest[at+1:]
		}
	}
	chain := func(names []string) string {
		shown := make([]string, len(names))
		for i, name := range names {
			shown[i] = q.shown(name)
		}
		return strings.Join(append(shown, q.shown(s.name())), " in ")
	}
	s.votes = append(s.votes, vote{tool, KindInlining, chain(claimed), right})
	if t.add(!right); !right {
		q.disputes = append(q.disputes, dispute{
			tool: tool, kind: KindInlining, site: s, claimed: chain(claimed), actual: chain(ours[:len(ours)-1]),
			samples: s.samples, spotCheck: true,
			guess: q.explain(q.frameGuesses(s, functionsOf), claimed[0], nil),
		})
	}
}

package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// mostWarnings is how many are shown without being asked for.
const mostWarnings = 3

// A gravity says what a diagnostic can do to the answer, the worst first.
type gravity int

const (
	// mayBeWrong is that of every warning that is not known to be lesser.
	mayBeWrong gravity = iota
	// lessSharp is for an answer with wider intervals or less detail, which shows that itself.
	lessSharp
	harmless
)

// gravities lists the exceptions: the lesser warnings, and the notes that bear on a verdict.
var gravities = map[string]gravity{
	"broken-stacks": lessSharp, "binary-not-kept": lessSharp, "debuginfod-failed": lessSharp, "few-recordings": lessSharp,
	"few-rounds": lessSharp, "left-processes": lessSharp, "missing-dwarf-file": lessSharp, "precision-missed": lessSharp,
	"search-cut-short": lessSharp, "unfit-debug-file": lessSharp,
	"causes-untimed": lessSharp, "columns-assumed": lessSharp, "figure-column-chosen": lessSharp,
	"one-process": mayBeWrong,
}

// byShare are the warnings that matter as much as the part of the profile that they concern.
var byShare = []string{"inferred-names", "no-source-lines", "unnamed-code"}

func gravityOf(d diagnostic.Diagnostic) gravity {
	const large, small = 0.10, 0.01
	listed, isListed := gravities[d.Code]
	switch {
	case isListed:
		return listed
	case d.Severity == diagnostic.Note:
		return harmless
	case !slices.Contains(byShare, d.Code), d.Share >= large:
		return mayBeWrong
	case d.Share >= small, d.Share == 0: // 0 is a share that was not given
		return lessSharp
	}
	return harmless
}

// Foremost returns the few warnings that could most change the answer, with like ones merged,
// and the diagnostics of which those say nothing.
func Foremost(list diagnostic.List) (foremost []string, rest diagnostic.List) {
	list = slices.Clone(list)
	slices.SortStableFunc(list, func(a, b diagnostic.Diagnostic) int { return cmp.Compare(gravityOf(a), gravityOf(b)) })
	groups := grouped(list, sameTrouble)
	crowded := len(groups) > mostWarnings
	if crowded {
		groups = grouped(list, func(diagnostic.Diagnostic) string { return "" })
	}
	for _, group := range groups[:min(len(groups), mostWarnings)] {
		// Where some must go unsaid anyway, so do all that change nothing.
		if !crowded || gravityOf(group[0]) != harmless {
			foremost = append(foremost, merged(group))
		}
	}
	return foremost, slices.Concat(groups[len(foremost):]...)
}

// grouped joins the diagnostics of one code that have the same key. Those that came without a code may be about anything.
func grouped(list diagnostic.List, key func(diagnostic.Diagnostic) string) (groups []diagnostic.List) {
	places := map[[2]string]int{}
	for _, d := range list {
		k := [2]string{d.Code, key(d)}
		if d.Code == "other" || d.Code == "" {
			_, k[1] = warn.Whose(d)
		}
		if _, found := places[k]; !found {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]].Add(d)
	}
	return groups
}

func sameText(d diagnostic.Diagnostic) string {
	_, text := warn.Whose(d)
	return text
}

// sameTrouble also joins what differs only in how much of each side one file holds.
func sameTrouble(d diagnostic.Diagnostic) string {
	if owner, _ := warn.Whose(d); slices.Contains(byShare, d.Code) && d.Subject != owner {
		return d.Subject
	}
	return sameText(d)
}

// merged words the worst of like diagnostics, for all the owners of which it is true.
func merged(group diagnostic.List) string {
	worst := slices.MaxFunc(group, func(a, b diagnostic.Diagnostic) int { return cmp.Compare(a.Share, b.Share) })
	_, message := warn.Whose(worst)
	var owners []string
	others := 0
	for _, d := range group {
		if owner, text := warn.Whose(d); text != message {
			others++
		} else if owner != "" {
			owners = append(owners, owner)
		}
	}
	if len(owners) > 0 {
		message = words.List(owners, 2) + ": " + message
	}
	if others > 0 {
		message += fmt.Sprintf(" (and %d like it)", others)
	}
	return message
}

// spoken returns the diagnostics with their owners' clearer names.
func (r Report) spoken() diagnostic.List {
	return each(r.Diagnostics, func(d diagnostic.Diagnostic) diagnostic.Diagnostic {
		if owner, rest := warn.Whose(d); r.Owners[owner] != "" {
			d.Owner, d.Message = r.Owners[owner], r.Owners[owner]+": "+rest
		}
		return d
	})
}

// warnings returns what is said at first, and a sentence that counts the rest, or "".
func (r Report) warnings() (said []string, rest string) {
	said, others := Foremost(r.spoken())
	if r.Verbose {
		said, others = r.spoken().Messages(), nil
	}
	said = mapped(said, r.readable)
	var grave []string
	for _, d := range others {
		if gravityOf(d) == mayBeWrong {
			grave = words.AppendNew(grave, d.Code)
		}
	}
	switch {
	case len(grave) > 0:
		rest = fmt.Sprintf("%s; the result may also be wrong for %s",
			words.Count(len(others), "more warning"), words.List(grave, len(grave)))
	case len(others) > 0:
		rest = words.Count(len(others), "lesser warning")
	case len(said) < len(grouped(r.Diagnostics, sameText)):
		rest = words.Count(len(r.Diagnostics), "warning") + " in all"
	}
	return said, rest
}

// readable is a diagnostic's message as people see it.
func (r Report) readable(message string) string {
	if r.FullNames {
		return message
	}
	return symname.Abridge(message)
}

// Warn writes a report's warnings. In a pipe each is one line, as in any log.
func Warn(w io.Writer, report Report) error {
	out := &textWriter{screen: screenOf(w, true)}
	said, rest := report.warnings()
	for _, warning := range said {
		for i, line := range out.wrap("warning: "+Printable(warning), len(gutter)) {
			out.line(strings.Repeat(gutter, min(i, 1)) + line)
		}
	}
	if rest != "" {
		out.prose("", "("+rest+"; --verbose lists them)", Plain)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

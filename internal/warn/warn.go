// Package warn is the catalog of diagnostics: each [Kind] has its code, its
// severity and its sentence here, in the file of its area. Code elsewhere gives
// only the subject and the figures.
//
// A code is part of the command contract: it is never changed or reused, and
// docs/diagnostics.md lists it.
package warn

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/stream/words"
)

// A Kind is one sentence. Kinds that word the same trouble differently share a code.
type Kind struct {
	code     string
	severity diagnostic.Severity
	format   string
}

func warning(code, format string) Kind { return Kind{code, diagnostic.Warning, format} }
func note(code, format string) Kind    { return Kind{code, diagnostic.Note, format} }

// Subject marks the argument of [Kind.New] that the diagnostic is about.
type Subject string

// Share marks the argument of [Kind.New] that says how much of a profile is concerned.
type Share float64

func (s Share) String() string { return words.Percent(float64(s)) }

// New words a diagnostic.
func (k Kind) New(args ...any) diagnostic.Diagnostic {
	d := diagnostic.Diagnostic{Code: k.code, Severity: k.severity, Message: fmt.Sprintf(k.format, args...)}
	for _, arg := range args {
		switch arg := arg.(type) {
		case Subject:
			d.Subject = string(arg)
		case Share:
			// Rounded as in the message, so that diagnostics which read alike are equal.
			d.Share, _ = strconv.ParseFloat(strconv.FormatFloat(100*float64(arg), 'f', 1, 64)+"e-2", 64)
		}
	}
	return d
}

// In reports whether the list has a diagnostic with this kind's code.
func (k Kind) In(list diagnostic.List) bool {
	return slices.ContainsFunc(list, func(d diagnostic.Diagnostic) bool { return d.Code == k.code })
}

// Without returns a list's diagnostics of other codes.
func (k Kind) Without(list diagnostic.List) diagnostic.List {
	return slices.DeleteFunc(slices.Clone(list), func(d diagnostic.Diagnostic) bool { return d.Code == k.code })
}

// About says whose diagnostics these are: "subject: message". One that has a
// subject of its own keeps it.
func About(subject string, diagnostics ...diagnostic.Diagnostic) diagnostic.List {
	list := slices.Clone(diagnostics)
	for i := range list {
		list[i].Message = subject + ": " + list[i].Message
		if list[i].Subject == "" {
			list[i].Subject = subject
		} else if list[i].Subject != subject || list[i].Owner != "" {
			list[i].Owner = subject
		}
	}
	return list
}

// Whose parts a message into the side or the file with which it starts, if any, and the rest.
func Whose(d diagnostic.Diagnostic) (owner, rest string) {
	owner = cmp.Or(d.Owner, d.Subject)
	if rest, owned := strings.CutPrefix(d.Message, owner+": "); owned {
		return owner, rest
	}
	return "", d.Message
}

// Other stands for a sentence that came without a code: from a caller's own
// Warnings, or from a folder that an earlier release stored.
var Other = warning("other", "%s")

// Of returns the diagnostics of a value that a caller may have made or edited.
// Its Warnings decide what is said, and its Diagnostics supply the codes.
func Of(warnings []string, known diagnostic.List) diagnostic.List {
	var list diagnostic.List
	for _, message := range warnings {
		if i := slices.IndexFunc(known, func(d diagnostic.Diagnostic) bool { return d.Message == message }); i >= 0 {
			list.Add(known[i])
		} else {
			list.Add(Other.New(message))
		}
	}
	return list
}

// Unsaid drops what earlier runs said: repeats warn of the same things, each with figures of its own.
func Unsaid(diagnostics, earlier diagnostic.List) diagnostic.List {
	return slices.DeleteFunc(diagnostics, func(d diagnostic.Diagnostic) bool {
		if d.Code == Other.code {
			return slices.Contains(earlier, d)
		}
		return slices.ContainsFunc(earlier, func(e diagnostic.Diagnostic) bool { return e.Code == d.Code && e.Subject == d.Subject })
	})
}

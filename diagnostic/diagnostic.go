// Package diagnostic holds what a user should know before trusting a result.
//
// Results carry a [List]. Programs should go by [Diagnostic.Code], which is
// stable; docs/diagnostics.md lists the codes. Messages may be reworded.
package diagnostic

import "slices"

// Severity says how much a diagnostic matters to the answer.
type Severity string

const (
	// Warning means that the answer may be wrong or incomplete.
	Warning Severity = "warning"
	// Note tells what was done, and casts no doubt on the answer.
	Note Severity = "note"
)

// A Diagnostic is one thing to know.
type Diagnostic struct {
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	// Subject is the file, side or function that it is about, if there is one.
	Subject string `json:"subject,omitempty"`
	Message string `json:"message"`
	// Owner is the side or the file with which Message starts, before a colon, where that is not the Subject.
	Owner string `json:"-"`
	// Share is the part of the profile that is concerned, to a thousandth, if the message gives it. Otherwise it is 0.
	Share float64 `json:"-"`
}

// A List holds diagnostics in the order in which they arose.
type List []Diagnostic

// Add appends those that the list lacks, so that nothing is said twice.
func (l *List) Add(diagnostics ...Diagnostic) {
	for _, d := range diagnostics {
		if !slices.Contains(*l, d) {
			*l = append(*l, d)
		}
	}
}

// Messages returns the sentences, as a result's Warnings hold them.
func (l List) Messages() []string {
	var messages []string
	for _, d := range l {
		messages = append(messages, d.Message)
	}
	return messages
}

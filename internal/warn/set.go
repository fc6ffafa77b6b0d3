package warn

import (
	"slices"
	"strings"
	"sync"

	"github.com/proflens/proflens/diagnostic"
)

// A Set gathers diagnostics from work that runs in parallel. The zero value is empty.
type Set struct{ members sync.Map }

// Add is safe for concurrent use.
func (s *Set) Add(d diagnostic.Diagnostic) { s.members.Store(d, nil) }

// Sorted orders them by message, so that the order of the work does not show.
func (s *Set) Sorted() (list diagnostic.List) {
	for d := range s.members.Range {
		list = append(list, d.(diagnostic.Diagnostic))
	}
	slices.SortFunc(list, func(a, b diagnostic.Diagnostic) int { return strings.Compare(a.Message, b.Message) })
	return list
}

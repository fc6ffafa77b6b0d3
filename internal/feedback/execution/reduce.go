package execution

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/feedback/counting"
)

// A Page has an address and an offset in its file.
type Page struct{ Address, Offset uint64 }

// FirstCodePage returns the page on which a binary's first executable segment starts.
func FirstCodePage(file *elffile.File) Page {
	segments := file.CodeSegments()
	if len(segments) == 0 {
		return Page{}
	}
	return Page{segments[0].Vaddr &^ (counting.PageSize - 1), segments[0].Off &^ (counting.PageSize - 1)}
}

// Reduce returns what was recorded of the binary, with what its code rules out. A stripped
// copy rules out more than the binary that the profile is made from in the end.
func (e *Execution) Reduce() *counting.Reduced {
	file, attributions := e.Binary.File, slices.Clone(e.attributions)
	for i, attribution := range attributions {
		if attribution.Address != nil {
			attributions[i].Address = func(recorded uint64) (uint64, bool) {
				address, isCode := attribution.Address(recorded)
				offset, inFile := file.Offset(address)
				return offset, isCode && inFile
			}
		}
	}
	r := e.recorded.Reduce(attributions, FirstCodePage(file).Offset)
	r.Name = cmp.Or(r.Name, filepath.Base(e.Binary.Name))
	// A recording knows Go's programs by fingerprint alone, and so must all the ranges that are to be added up.
	if r.BuildID != "" || r.Fingerprint == "" {
		r.BuildID = file.BuildID
	}
	return r
}

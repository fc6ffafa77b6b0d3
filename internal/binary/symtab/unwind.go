package symtab

import (
	"github.com/proflens/proflens/internal/binary/cfi"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/span"
)

// UnwindRanges returns, in order, the code that each entry of .eh_frame covers.
// Stripping keeps them, so they show where functions begin and end.
func UnwindRanges(file *elffile.File) []span.Range {
	return ByAddress(cfi.EHFrame(file).Ranges(), func(r *span.Range) uint64 { return r.Start })
}

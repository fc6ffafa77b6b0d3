package dwarf

import (
	"path"

	"github.com/proflens/proflens/profile"
)

// Folded reports whether the code at an address stands for several functions
// in the source, as after identical code folding. Other names for one function,
// and the copies of an inline function in several units, do not count.
func (d *Data) Folded(address uint64) bool {
	type origin struct {
		file string
		line uint32
	}
	origins := map[origin]bool{}
	for _, offset := range d.unitsAt(address) {
		if u := d.main.unitAt(offset); u != nil {
			lines := u.lineTable()
			for i := range lines.program().index.Covering(address) {
				first := lines.program().sequences[i][0]
				origins[origin{path.Base(lines.path(uint64(first.file))), first.line}] = true
			}
		}
	}
	return len(origins) > 1
}

// Discarded returns the frames of each discarded function whose ranges cover an
// address. Readers that do not know the linker's marks give these by mistake.
func (d *Data) Discarded(address uint64) (chains [][]profile.Frame) {
	for _, s := range d.unfiltered().subprogramsAt(address) {
		if !d.live(s.ranges[0].Start) {
			chains = append(chains, s.frames(address))
		}
	}
	return chains
}

// newUnfiltered returns a reader that takes every range for live code.
func (d *Data) newUnfiltered() *Data {
	source := d.source
	source.Code = []Range{{End: tombstone}}
	return New(source)
}

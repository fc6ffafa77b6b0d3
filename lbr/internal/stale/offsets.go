package stale

import (
	"fmt"
	"strings"

	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// boltName is the symbol that BOLT's name for a function stands for.
func boltName(name string) string {
	name, _, _ = strings.Cut(strings.Replace(name, "@PLT", "@plt", 1), "/")
	return name
}

// compareOffsets finds the functions of BOLT's profile that have counts where the binary has no
// instruction. BOLT drops such a function's profile whole.
func (s *source) compareOffsets(binary *execution.Binary, p *profile.Profile) {
	if binary.IsBOLTed() {
		s.diagnostics.Add(warn.OffsetsNotCompared.New("BOLT rewrote " + binary.Name + ", and a profile is for the binary that it is given"))
		return
	}
	if err := binary.PrepareDecoding(); err != nil {
		s.diagnostics.Add(warn.OffsetsNotCompared.New(fmt.Sprintf("%s: %v", binary.Name, err)))
		return
	}
	offsets, starts := map[*profile.Symbol][]uint64{}, map[string][]uint64{}
	for _, l := range p.Locations {
		if l.Symbol != nil {
			offsets[l.Symbol] = append(offsets[l.Symbol], l.LinkAddress)
		}
	}
	for _, symbol := range binary.Table().Functions() {
		for _, name := range append([]string{symbol.Name}, symbol.Aliases...) {
			starts[name] = append(starts[name], symbol.Start)
		}
	}
	s.strayOffsets = map[string]string{}
	for symbol, counted := range offsets {
		name := boltName(symbol.Name)
		// Static functions of one name may have changed places, so any of them will do.
		fewest := len(counted)
		for _, start := range starts[name] {
			fewest = min(fewest, binary.OffInstructions(start, counted))
		}
		if fewest > 0 && len(starts[name]) > 0 && !strings.HasSuffix(name, "@plt") {
			evidence := fmt.Sprintf("it has no instruction at %d of the profile's %d offsets", fewest, len(counted))
			s.strayOffsets[s.key(name)] = max(s.strayOffsets[s.key(name)], evidence)
		}
	}
}

// Package convert turns recordings into a compiler's profile or a viewer's, and
// says what became of each sample. Start with [Run].
package convert

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/lbr"
)

// A Target is a format to write.
type Target string

// The targets.
const (
	LLVM       Target = "llvm"
	LLVMBinary Target = "llvm-binary"
	GCC        Target = "gcc"
	BOLT       Target = "bolt"
	BOLTYAML   Target = "bolt-yaml"
	Propeller  Target = "propeller"
	Order      Target = "order"
	Mold       Target = "mold"
	Go         Target = "go"
	Ranges     Target = "ranges"
	Pprof      Target = "pprof"
	Folded     Target = "folded"
)

// Targets lists them all.
func Targets() []Target {
	return []Target{LLVM, LLVMBinary, GCC, BOLT, BOLTYAML, Propeller, Order, Mold, Go, Ranges, Pprof, Folded}
}

// Options say what to convert. Recordings and To are required, and Binary unless
// To is Ranges or for a viewer.
type Options struct {
	// Recordings are files, or directories of them. A ranges file stands for those that it was made from.
	Recordings []string
	Binary     string
	To         Target
	// GCOVVersion is the version of GCC's format, or 0 for that of the GCC that built the binary.
	GCOVVersion int
	// Context keeps the counts of an LLVM profile apart by calling context.
	Context bool
	Filter  compare.Filter
	// Reader must have a Symbolizer.
	Reader     proflens.Reader
	NoDemangle bool

	// byName is set where Binary is from the recordings, and the file of that name may be another.
	byName bool
}

// A Result is a converted profile and its summary.
type Result struct {
	To     Target `json:"to"`
	Binary string `json:"binary,omitempty"`
	// BuildID is the one that a ranges file keeps.
	BuildID string `json:"build_id,omitempty"`
	// GCOVVersion is that of a profile for GCC.
	GCOVVersion int `json:"gcov_version,omitempty"`
	// MadeFrom is "hardware branches", "software branches", "branches", "call chains" or "samples".
	MadeFrom string `json:"made_from"`
	// Functions is nil where there is no binary to name them.
	Functions *int `json:"functions"`
	// Contexts counts the records of a context-sensitive profile.
	Contexts  *int    `json:"contexts,omitempty"`
	UsedShare float64 `json:"used_share"`
	// Density is nil for a viewer, and without a binary. RecordLonger is how many
	// times as long a recording would reach lbr.GoodDensity, or 1 if this one does.
	Density      *float64 `json:"density"`
	RecordLonger *float64 `json:"record_longer"`
	lbr.Ledger
	Diagnostics diagnostic.List `json:"-"`

	// Profile is the contents of the file.
	Profile []byte `json:"-"`
	// Order is the linker's symbol order that goes with Propeller's profile.
	Order []byte `json:"-"`
}

// Run reads and converts the recordings. It fails rather than return an empty profile.
func Run(options Options) (*Result, error) {
	if !slices.Contains(Targets(), options.To) {
		return nil, fmt.Errorf("no such format: %q", options.To)
	}
	paths, err := expand(options.Recordings)
	if err != nil {
		return nil, err
	}
	options.Recordings = paths
	convert := forCompiler
	if options.To == Pprof || options.To == Folded {
		convert = forViewer
	}
	result, err := convert(&options)
	if err != nil {
		return nil, err
	}
	result.To = options.To
	result.UsedShare = 1 // of a profile that has weights and no samples
	if result.Samples.Total > 0 {
		result.UsedShare = float64(result.Samples.Used) / float64(result.Samples.Total)
	}
	return result, nil
}

func expand(names []string) (paths []string, err error) {
	for _, name := range names {
		runs, err := proflens.Runs(name)
		if err != nil {
			return nil, err
		}
		paths = append(paths, runs...)
	}
	if len(paths) == 0 {
		return nil, errors.New("there is no recording to convert")
	}
	return paths, nil
}

func (r *Result) setDensity(density float64) {
	longer := 1.0
	if density < lbr.GoodDensity {
		longer = math.Ceil(10*lbr.GoodDensity/density) / 10
		r.Diagnostics.Add(warn.ThinProfile.New(density, lbr.GoodDensity, longer))
	}
	r.Density, r.RecordLonger = &density, &longer
}

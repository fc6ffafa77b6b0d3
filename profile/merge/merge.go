// Package merge blends profiles of one kind: LLVM's, GCC's, BOLT's or pprof's,
// and the two compilers' instrumented ones.
// It reads the inputs one after another, so its memory follows the result. It
// also splices: it gives one profile another's records of some functions.
//
// Start with [Merge], or with [NewSplicer] for many splices of one pair.
package merge

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// An Input is a profile and its weight.
type Input struct {
	Path string
	// Weight, divided by the sum of all weights, is the input's share of the
	// result. With Options.Raw it is a whole number that multiplies the counts.
	Weight float64
	// Data is the content, for an input that is not to be read from Path.
	Data []byte
	// Binaries are programs or objects that name the functions of GCC's .gcda files.
	Binaries []string
}

// A Format is a format that Merge writes.
type Format string

// The formats. LLVMBinary is the extensible binary form.
const (
	LLVMText   Format = "llvm"
	LLVMBinary Format = "llvm-binary"
	GCC        Format = "gcc"
	Pprof      Format = "pprof"
	BOLT       Format = "bolt"
	// Profdata and Proftext are the indexed and the text form of LLVM's instrumented profiles.
	Profdata Format = "profdata"
	Proftext Format = "proftext"
	// GCDA is GCC's instrumented profile. A directory of such files is written as a tar archive.
	GCDA Format = "gcda"
)

// Options say how to merge. The zero value blends by share and cleans nothing up.
type Options struct {
	// Raw multiplies the counts by the weights, as llvm-profdata merge does.
	Raw bool
	// To is the format of the result, by default that of the first input.
	To Format
	// GCOVVersion is the version of GCC's format, by default the first input's or 2.
	GCOVVersion int

	// Keep, if positive, keeps only that many of the result's hottest functions.
	Keep int
	// StripTargets removes the call targets. A profile does not say which calls
	// are indirect, so those of direct calls go too.
	StripTargets bool
	// FoldedCopies, if positive, drops from each input the functions whose body
	// is shared by at least that many, as identical code folding leaves them.
	FoldedCopies int

	// From, if set, supplies the records of the functions that Take matches, in
	// place of the blend's. Its Weight is not used. See [Splicer.Match] and [Splicer.Write].
	From *Input
	Take []string
	// NoCopies leaves what other functions' records say of the taken ones.
	NoCopies bool

	// Progress, if set, is called after each input with the number done and in all.
	Progress func(done, total int64)
}

// A Result is a merged profile and what went into it.
type Result struct {
	Format Format `json:"format"`
	Raw    bool   `json:"raw"`
	// Functions is how many the result has; for pprof, how many were sampled.
	Functions int `json:"functions"`
	// Total is the sum of the functions' totals, or of pprof's default sample type.
	Total  uint64         `json:"total"`
	Inputs []Contribution `json:"inputs"`
	// These count what each clean-up removed, and are nil if it was not asked for.
	ColdFunctions   *int `json:"dropped_cold_functions"`
	FoldedFunctions *int `json:"dropped_folded_functions"`
	StrippedTargets *int `json:"stripped_targets"`
	// Splice is nil without Options.From. Inputs describes the blend before it.
	Splice *Splice `json:"splice,omitempty"`

	Warnings    []string        `json:"-"`
	Diagnostics diagnostic.List `json:"-"`

	write func(io.Writer) error
}

// A Contribution is what became of an input.
type Contribution struct {
	Path   string  `json:"path"`
	Weight float64 `json:"weight"`
	// Total is the input's own total.
	Total uint64 `json:"total"`
	// EffectiveShare is the part of the result's total that came from this input.
	EffectiveShare float64 `json:"effective_share"`
	// Survival is the part of the input's total in functions that reached the
	// result. It is nil for an input without weight.
	Survival *float64 `json:"survival"`
}

// Write writes the merged profile.
func (r *Result) Write(w io.Writer) error { return r.write(w) }

// Merge blends the inputs. With Options.Keep, and for pprof, it may read each twice.
func Merge(inputs []Input, options Options) (*Result, error) {
	if options.From != nil {
		return mergeAndSplice(inputs, options)
	}
	m := &merger{Options: options, inputs: inputs, tallies: make([]tally, len(inputs))}
	if err := m.checkWeights(); err != nil {
		return nil, err
	}
	first, err := read(inputs[0])
	if err != nil {
		return nil, err
	}
	m.first, m.kind = first, first.format
	if m.To == "" {
		m.To = first.format
	}
	if describe(m.To) != describe(first.format) && (first.feedback == nil || !holdsLines(m.To)) {
		return nil, fmt.Errorf("%s is %s, which cannot be written as %s; leave out --to", inputs[0].Path, describe(first.format), m.To)
	}
	m.result = &Result{Format: m.To, Raw: m.Raw}
	switch m.To {
	case Pprof:
		err = m.mergePprof()
	case BOLT:
		err = m.mergeBOLT()
	case Profdata, Proftext, GCDA:
		err = m.mergeCounters()
	default:
		err = m.mergeFeedback()
	}
	if err != nil {
		return nil, err
	}
	if m.result.Total == 0 {
		return nil, errors.New("the result would be empty: the inputs have no weight, or the clean-ups removed it all")
	}
	m.account()
	m.result.Warnings = m.result.Diagnostics.Messages()
	return m.result, nil
}

type merger struct {
	Options
	inputs  []Input
	weights float64 // their sum
	first   *source // the first input, until it is used
	kind    Format
	tallies []tally
	// multiples, if set, are the whole numbers that stand in for the weights.
	multiples []float64
	result    *Result
}

// A tally follows an input's weight, in the input's own units.
type tally struct {
	total float64
	// size is the weight that is blended, and kept what the result has of it.
	size, kept float64
}

func (m *merger) checkWeights() error {
	for _, input := range m.inputs {
		switch w := input.Weight; {
		case !(w >= 0 && w <= 1<<53):
			return fmt.Errorf("%s: the weight %g is not between 0 and 2^53", input.Path, w)
		case m.Raw && w != math.Trunc(w):
			return fmt.Errorf("%s: --raw multiplies counts, so the weight %g must be a whole number", input.Path, w)
		}
		m.weights += input.Weight
	}
	if m.weights == 0 {
		return errors.New("no input has a weight above 0")
	}
	return nil
}

// factor is what an input's counts are multiplied by, in raw mode or else for
// a result whose total is 1.
func (m *merger) factor(i int) float64 {
	if m.multiples != nil {
		return m.multiples[i]
	}
	if weight := m.inputs[i].Weight; m.Raw || weight == 0 {
		return weight
	}
	return m.inputs[i].Weight / m.weights / m.tallies[i].size
}

func (m *merger) setSize(i int, total, size float64) error {
	m.tallies[i] = tally{total: total, size: size, kept: size}
	if size == 0 && !m.Raw && m.inputs[i].Weight > 0 {
		return errors.New("it has no weight to blend, so it cannot make up a share; leave it out")
	}
	return nil
}

// leastTotal is the least total of a blend that scales no input down, so that
// no count is rounded to zero. exact says that every factor is then whole.
func (m *merger) leastTotal() (total float64, exact bool) {
	for i := range m.inputs {
		if factor := m.factor(i); factor > 0 {
			total = max(total, 1/factor)
		}
	}
	exact = true
	for i := range m.inputs {
		factor := m.factor(i) * total
		exact = exact && math.Abs(factor-math.Round(factor)) < 1e-9
	}
	return total, exact
}

func (m *merger) account() {
	var whole float64
	for i, t := range m.tallies {
		whole += m.factor(i) * t.kept
	}
	for i, t := range m.tallies {
		c := Contribution{Path: m.inputs[i].Path, Weight: m.inputs[i].Weight, Total: toCount(t.total),
			EffectiveShare: m.factor(i) * t.kept / whole}
		if t.total > 0 && c.Weight > 0 {
			c.Survival = new(t.kept / t.total)
		}
		m.result.Inputs = append(m.result.Inputs, c)
	}
}

func (m *merger) warnTooWide(limit float64) {
	m.result.Diagnostics.Add(warn.BlendRounded.New(words.Number(toCount(limit))))
}

// toCount rounds, and stops at the largest count.
func toCount(value float64) uint64 {
	if value >= math.MaxUint64 {
		return math.MaxUint64
	}
	return uint64(value + 0.5)
}

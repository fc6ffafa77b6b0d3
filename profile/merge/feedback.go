package merge

import (
	"fmt"
	"io"
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/gcc"
	"github.com/proflens/proflens/profile/llvm"
)

// blendTotal is the total of a blend while it is being added up. Working in
// this fixed point needs no input's size in advance, so each is read once. It
// leaves room for counts of 256 times the total.
const blendTotal = 1 << 56

// A blend is the sum of compiler profiles.
type blend struct {
	*merger
	sum feedback.Sum
	// merged has the flags of the result, and in the end its functions.
	merged  profile.Feedback
	symbols map[string]struct{}
	// lineWeights is each input's part of the result's line counts.
	lineWeights            []float64
	folded, mismatches     int
	plainNames, plainLines bool
}

func (m *merger) mergeFeedback() error {
	b := &blend{merger: m, symbols: map[string]struct{}{}}
	b.merged.Probes, b.merged.ContextSensitive = m.first.feedback.Probes, m.first.feedback.ContextSensitive
	version := m.first.gccVersion(m.GCOVVersion)
	if err := m.each(b.add); err != nil {
		return err
	}
	f := &b.merged
	f.Functions, f.Symbols = b.sum.Functions, slices.Sorted(maps.Keys(b.symbols))
	if err := b.cleanUp(); err != nil {
		return err
	}
	if !m.Raw {
		b.rescale()
	}
	b.explain()
	m.result.Functions = len(f.Functions)
	for _, function := range f.Functions {
		m.result.Total = feedback.Add(m.result.Total, function.Total)
	}
	m.result.write = func(w io.Writer) error { return writeFeedback(w, f, m.To, version) }
	return nil
}

func writeFeedback(w io.Writer, f *profile.Feedback, to Format, gccVersion int) error {
	switch to {
	case GCC:
		return gcc.Write(w, f, gccVersion)
	case LLVMText:
		return llvm.WriteText(w, f)
	case LLVMBinary:
		return llvm.WriteBinary(w, f)
	}
	return fmt.Errorf("no such format: %s", to)
}

func (b *blend) add(i int, s *source) error {
	f := s.feedback
	if err := feedback.Comparable(&b.merged, f); err != nil {
		return fmt.Errorf("cannot be merged with %s: %w", b.inputs[0].Path, err)
	}
	b.result.Diagnostics.Add(warn.About(b.inputs[i].Path, s.diagnostics...)...)
	total, folded := b.prepare(f)
	b.folded += folded
	if err := b.setSize(i, total, totalOf(f)); err != nil || b.inputs[i].Weight == 0 {
		return err
	}
	b.adopt(f)
	scale := multiply(uint64(b.inputs[i].Weight))
	if !b.Raw {
		scale = scaleBy(b.factor(i) * blendTotal)
	}
	var lines float64
	for _, function := range f.Functions {
		mismatches := b.sum.Add(function, scale)
		b.mismatches += mismatches
		if mismatches > 0 && b.sum.Find(function).Checksum != function.Checksum {
			b.tallies[i].kept -= float64(function.Total)
		}
		lines += float64(feedback.LineSum(function))
	}
	b.lineWeights = append(append(b.lineWeights, make([]float64, i-len(b.lineWeights))...), lines*b.factor(i))
	return nil
}

// prepare leaves what is to be blended of an input, and returns its whole weight.
func (b *blend) prepare(f *profile.Feedback) (total float64, folded int) {
	if b.To == GCC { // its format has no totals, so shares must be of the lines
		for _, function := range f.Functions {
			function.Total = feedback.LineSum(function)
		}
	}
	total = totalOf(f)
	return total, dropFolded(f, b.FoldedCopies)
}

// adopt takes over a profile's flags, and hashes the names on whichever side
// has them plain when the other has not.
func (b *blend) adopt(f *profile.Feedback) {
	b.plainNames = b.plainNames || !f.HashedNames
	b.plainLines = b.plainLines || !f.FlowSensitive
	if f.HashedNames && !b.merged.HashedNames {
		b.merged.Functions = b.sum.Functions
		feedback.HashNames(&b.merged)
		b.sum = feedback.Sum{}
		for _, function := range b.merged.Functions {
			b.sum.Add(function, feedback.Unscaled)
		}
	}
	if b.merged.HashedNames {
		feedback.HashNames(f)
	}
	b.merged.FlowSensitive = b.merged.FlowSensitive || f.FlowSensitive
	b.merged.UniqueNames = b.merged.UniqueNames || f.UniqueNames
	b.merged.PreInlined = b.merged.PreInlined || f.PreInlined
	b.merged.Partial = b.merged.Partial || f.Partial
	for _, symbol := range f.Symbols {
		b.symbols[symbol] = struct{}{}
	}
}

// rescale brings a blend from its fixed point to the size of its inputs.
func (b *blend) rescale() {
	total, exact := b.leastTotal()
	counts := 0
	feedback.WalkAll(&b.merged, func(function *profile.Function) { counts += 1 + len(function.Body) })
	// Rounding moves each count by up to a half. This keeps that below 0.05% in all.
	for !exact && total < 1000*float64(counts) {
		total *= 10
	}
	if total > blendTotal {
		b.warnTooWide(blendTotal)
		return
	}
	scaleFunctions(&b.merged, scaleBy(total/blendTotal))
}

func scaleFunctions(f *profile.Feedback, scale func(uint64) uint64) {
	feedback.WalkAll(f, func(function *profile.Function) {
		function.Total, function.Head = scale(function.Total), scale(function.Head)
		for i := range function.Body {
			line := &function.Body[i]
			line.Count = scale(line.Count)
			for j := range line.Targets {
				line.Targets[j].Count = scale(line.Targets[j].Count)
			}
		}
	})
}

func (b *blend) explain() {
	if b.sum.Saturated {
		b.result.Diagnostics.Add(warn.CountsSaturated.New())
	}
	if b.mismatches > 0 {
		b.result.Diagnostics.Add(warn.MergeChecksumsDiffer.New(words.Count(b.mismatches, "function")))
	}
	if b.merged.HashedNames && b.plainNames {
		b.result.Diagnostics.Add(warn.MergedNamesHashed.New())
	}
	if b.merged.FlowSensitive && b.plainLines {
		b.result.Diagnostics.Add(warn.MixedDiscriminators.New())
	}
	if b.To == LLVMText && (b.merged.FlowSensitive || b.merged.Partial || len(b.symbols) > 0) {
		b.result.Diagnostics.Add(warn.TextDropsFlags.New())
	}
	if (b.To == GCC) != (b.kind == GCC) {
		b.result.Diagnostics.Add(warn.OtherCompilersDiscriminators.New())
	}
	b.explainLineShares()
}

// explainLineShares warns when totals mislead. Tools weigh a function's total
// differently, and compilers find hot code from the line counts.
func (b *blend) explainLineShares() {
	var whole, widest float64
	for _, weight := range b.lineWeights {
		whole += weight
	}
	worst := 0
	for i, weight := range b.lineWeights {
		if gap := math.Abs(weight/whole - b.inputs[i].Weight/b.weights); gap > widest {
			worst, widest = i, gap
		}
	}
	if !b.Raw && widest > 0.1 {
		b.result.Diagnostics.Add(warn.LineSharesDiffer.New(
			warn.Subject(b.inputs[worst].Path), words.Percent(b.lineWeights[worst]/whole)))
	}
}

func totalOf(f *profile.Feedback) (total float64) {
	for _, function := range f.Functions {
		total += float64(function.Total)
	}
	return total
}

func multiply(weight uint64) func(uint64) uint64 {
	return func(count uint64) uint64 {
		high, low := bits.Mul64(count, weight)
		if high != 0 {
			return math.MaxUint64
		}
		return low
	}
}

func scaleBy(factor float64) func(uint64) uint64 {
	return func(count uint64) uint64 { return toCount(float64(count) * factor) }
}

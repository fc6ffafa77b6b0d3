package merge

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/instrumented/gcda"
	"github.com/proflens/proflens/internal/instrumented/profdata"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// counterFormat is the format in which a profile is written again. A raw one is only ever a program's output.
func counterFormat(p *instrumented.Profile) Format {
	switch p.Format {
	case gcda.Format:
		return GCDA
	case profdata.FormatText:
		return Proftext
	}
	return Profdata
}

// mergeCounters adds up instrumented profiles. A blend reads them twice, as each factor depends on all the sizes.
func (m *merger) mergeCounters() error {
	if m.StripTargets || m.FoldedCopies > 0 || m.Keep > 0 {
		return errors.New("--keep, --strip-indirect-calls and --drop-folded are not for instrumented profiles")
	}
	first := m.first.counters
	if !m.Raw {
		if err := m.chooseMultiples(); err != nil {
			return err
		}
	}
	var sum instrumented.Sum
	err := m.each(func(i int, s *source) error {
		p, path := s.counters, m.inputs[i].Path
		if err := m.setSize(i, p.Total(), p.Total()); err != nil || m.inputs[i].Weight == 0 {
			return err
		}
		leftOut, err := sum.Add(p, toCount(m.factor(i)))
		if err != nil {
			return fmt.Errorf("cannot be merged with %s: %w", m.inputs[0].Path, err)
		}
		m.tallies[i].kept -= leftOut
		m.result.Diagnostics.Add(warn.About(path, s.diagnostics...)...)
		if i > 0 && !shareObjects(first, p) {
			m.result.Diagnostics.Add(warn.NoObjectInCommon.New(warn.Subject(path), m.inputs[0].Path))
		} else if i > 0 && !warn.ControlFlowDiffers.In(m.result.Diagnostics) {
			m.result.Diagnostics.Add(instrumented.FlowChanges(p, first, path, m.inputs[0].Path)...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if sum.Saturated {
		m.result.Diagnostics.Add(warn.CountsSaturated.New())
	}
	if sum.Mismatches > 0 {
		m.result.Diagnostics.Add(warn.CountersDoNotFit.New(words.Count(sum.Mismatches, "record")))
	}
	losses, err := checkCounters(&sum.Profile, m.To)
	m.result.Diagnostics.Add(losses...)
	m.result.Functions, m.result.Total = len(sum.FirstLayer()), toCount(sum.Total())
	m.result.write = func(w io.Writer) error { return writeCounters(w, &sum.Profile, m.To) }
	return err
}

func shareObjects(a, b *instrumented.Profile) bool {
	for path := range a.Objects {
		if _, shared := b.Objects[path]; shared {
			return true
		}
	}
	return len(a.Objects) == 0
}

// chooseMultiples finds whole factors that give each input about its share.
func (m *merger) chooseMultiples() error {
	const tolerance = 0.01
	ratios, sumMaxes, first := make([]float64, len(m.inputs)), make([]uint64, len(m.inputs)), m.first
	err := m.each(func(i int, s *source) error {
		total := s.counters.Total()
		if err := m.setSize(i, total, total); err != nil {
			return err
		}
		ratios[i] = m.factor(i)
		_, sumMaxes[i] = s.counters.Runs()
		return nil
	})
	if err == nil {
		m.first, m.multiples = first, wholeFactors(ratios, tolerance, func(factors []float64) bool {
			var sumMax float64
			for i, factor := range factors {
				sumMax += factor * float64(sumMaxes[i])
			}
			return sumMax <= gcda.MostSumMax
		})
	}
	return err
}

// wholeFactors returns the least whole numbers in about the given ratios, or coarser ones if those do not fit.
func wholeFactors(ratios []float64, tolerance float64, fit func([]float64) bool) (factors []float64) {
	least := math.Inf(1)
	for _, ratio := range ratios {
		if ratio > 0 {
			least = min(least, ratio)
		}
	}
	for n, bestError := 1.0, math.Inf(1); bestError > tolerance; n++ {
		candidate, worst := make([]float64, len(ratios)), 0.0
		for i, ratio := range ratios {
			if wanted := n * ratio / least; ratio > 0 {
				candidate[i] = math.Round(wanted)
				worst = max(worst, math.Abs(candidate[i]/wanted-1))
			}
		}
		if n > 1 && !fit(candidate) {
			break
		} else if worst < bestError {
			factors, bestError = slices.Clone(candidate), worst
		}
	}
	return factors
}

// checkCounters says what writeCounters would lose, or why it would fail.
func checkCounters(p *instrumented.Profile, to Format) (diagnostics diagnostic.List, err error) {
	most := profdata.MostValues
	switch to {
	case Profdata:
		diagnostics, err = profdata.CheckIndexed(p)
	case Proftext:
		diagnostics, err = profdata.CheckText(p)
	default:
		most = gcda.MostValues
		if _, sumMax := p.Runs(); sumMax > gcda.MostSumMax {
			diagnostics.Add(warn.SummarySaturated.New())
		}
	}
	if crowded := p.CrowdedSites(most); crowded > 0 {
		diagnostics.Add(warn.ValuesDropped.New(most, words.Count(crowded, "site")))
	}
	return diagnostics, err
}

func writeCounters(w io.Writer, p *instrumented.Profile, to Format) error {
	switch to {
	case Profdata:
		return profdata.WriteIndexed(w, p)
	case Proftext:
		return profdata.WriteText(w, p)
	}
	return gcda.Write(w, p)
}

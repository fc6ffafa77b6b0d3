package cause

import (
	"cmp"
	"maps"
	"slices"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/machine"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/cause/code"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

const (
	// Code is hot with this share of a side, and this many samples.
	leastHotShare   = 0.002
	leastHotSamples = 5
	// mostFunctions bounds how many are decoded.
	mostFunctions = 100
)

// A finding is a decision with the code that shows it.
type finding struct {
	kind Kind
	// owner is the code that holds the call, loop or branch, and at the position there, or nil.
	owner  *code.Instance
	at     *profile.Frame
	callee code.Name
	// code is from the side that has, and from the side that lacks, what was decided.
	code [2][]*code.Instruction
	// inlined is the copy that only one side has, and side that side.
	inlined *code.Instance
	side    int
}

func (f *finding) weight() float64 { return max(code.Share(f.code[0]), code.Share(f.code[1])) }

// A contrast finds the decisions that two builds made differently.
type contrast struct {
	programs [2]code.Program
	samples  [2]float64
	compared map[[2]*code.Instance]bool
	findings []finding
}

// findDecisions returns the heaviest first.
func findDecisions(b *compare.Breakdown, builds [2]Build) (findings []finding, diagnostics diagnostic.List) {
	if builds[0].Symbolizer == nil || builds[1].Symbolizer == nil {
		return nil, nil
	}
	c := &contrast{compared: map[[2]*code.Instance]bool{}}
	err := elffile.Guard(func() error {
		diagnostics = c.place(b, builds)
		wanted := c.hotFunctions()
		if err := elffile.InParallel(2, func(side int) { c.programs[side].Read(wanted) }); err != nil {
			return err
		}
		for _, name := range slices.SortedFunc(maps.Keys(wanted), compareNames) {
			c.compareFunction(name)
		}
		return nil
	})
	if err != nil {
		return nil, diagnostic.List{warn.CausesUnread.New(warn.Subject("the builds"), err)}
	}
	slices.SortStableFunc(c.findings, func(a, b finding) int { return cmp.Compare(b.weight(), a.weight()) })
	return c.findings, diagnostics
}

func compareNames(a, b code.Name) int {
	return cmp.Or(cmp.Compare(a.Identity, b.Identity), cmp.Compare(a.Unit, b.Unit))
}

// place lays the samples over the binaries that only one side ran.
func (c *contrast) place(b *compare.Breakdown, builds [2]Build) (diagnostics diagnostic.List) {
	var matches [2]map[*profile.Mapping]*module.Match
	var ran [2]map[*module.Module]bool
	for side, build := range builds {
		matches[side], ran[side] = map[*profile.Mapping]*module.Match{}, map[*module.Module]bool{}
		b.EachSample(side, func(run *profile.Profile, l *profile.Location, _ int, _ float64) {
			if l.Mapping != nil && !l.Mapping.Kernel && l.Address != 0 && matches[side][l.Mapping] == nil {
				match := (*module.Finder)(build.Symbolizer).For(run).Find(l.Mapping)
				matches[side][l.Mapping], ran[side][match.Module] = match, true
			}
		})
		if summary, _ := b.Summary(side); summary.Samples != nil {
			c.samples[side] = float64(*summary.Samples)
		}
	}
	for side := range builds {
		for mapping, match := range matches[side] {
			if m := match.Module; m == nil || m.File == nil || ran[1-side][m] {
				delete(matches[side], mapping)
			} else if why := undecodable(m); why != "" {
				diagnostics.Add(warn.CausesUnread.New(warn.Subject(mapping.DSO()), why))
				delete(matches[side], mapping)
			}
		}
		b.EachSample(side, func(_ *profile.Profile, l *profile.Location, row int, share float64) {
			if match := matches[side][l.Mapping]; match != nil && l.Symbol != nil {
				if address, ok := match.Address(l.Address); ok {
					c.programs[side].Add(match.Module, address, row, share)
				}
			}
		})
	}
	slices.SortFunc(diagnostics, func(a, b diagnostic.Diagnostic) int { return cmp.Compare(a.Message, b.Message) })
	return diagnostics
}

func undecodable(m *module.Module) (why string) {
	if _, err := machine.For(m.File.Machine); err != nil {
		return err.Error()
	} else if m.File.DebugOnly() {
		return "only its debug file was found; give the binary with --binary"
	}
	return ""
}

func (c *contrast) hotFunctions() map[code.Name]bool {
	shares := map[code.Name]float64{}
	for side := range c.programs {
		for name, share := range c.programs[side].OutOfLine {
			if c.hot(side, share) {
				shares[name] = max(shares[name], share)
			}
		}
	}
	names := slices.SortedFunc(maps.Keys(shares), func(a, b code.Name) int {
		return cmp.Or(cmp.Compare(shares[b], shares[a]), compareNames(a, b))
	})
	wanted := map[code.Name]bool{}
	for _, name := range names[:min(len(names), mostFunctions)] {
		wanted[name] = true
	}
	return wanted
}

func (c *contrast) hot(side int, share float64) bool {
	return share >= leastHotShare && share*c.samples[side] >= leastHotSamples
}

// compareFunction takes a function's own code, or on a side that has none that ran, its hottest copy.
func (c *contrast) compareFunction(name code.Name) {
	var pair [2]*code.Instance
	for side := range pair {
		pair[side] = c.programs[side].Roots[name]
		if copies := c.programs[side].Copies[name]; pair[side] == nil && len(copies) > 0 {
			pair[side] = slices.MaxFunc(copies, func(a, b *code.Instance) int { return cmp.Compare(a.Share, b.Share) })
		}
	}
	c.compare(pair)
}

// A view is a pair of instances as seen from one side. Each decision is found from
// the side that has the inlined copy, the vector loop or the cold part.
type view struct {
	side       int
	own, other *code.Instance
}

// kind chooses by whether the base or the test is the side that has it.
func (v view) kind(lost, gained Kind) Kind { return [2]Kind{lost, gained}[v.side] }

// compare takes the base's and the test's code for the same calls of a function.
func (c *contrast) compare(pair [2]*code.Instance) {
	if pair[0] == nil || pair[1] == nil || c.compared[pair] || max(pair[0].Share, pair[1].Share) < leastHotShare {
		return
	}
	c.compared[pair] = true
	c.compareBranches(pair[0], pair[1])
	for side := range pair {
		v := view{side, pair[side], pair[1-side]}
		c.compareInlined(v)
		c.comparePromoted(v)
		c.compareLoops(v)
		c.comparePlaces(v)
	}
}

func (c *contrast) compareFrom(side int, own, other *code.Instance) {
	var pair [2]*code.Instance
	pair[side], pair[1-side] = own, other
	c.compare(pair)
}

func lines[T any](byLine map[int]T) []int { return slices.Sorted(maps.Keys(byLine)) }

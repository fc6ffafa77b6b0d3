package compare

import (
	"slices"

	"github.com/proflens/proflens/profile"
)

// A Flame is the tree of one or two sides' stacks, matched as rows are.
type Flame struct {
	Labels []Label
	// Nodes start with the root, which has no label. Parents precede their children.
	Nodes []FlameNode
	// CallChains and InlineFrames say what the stacks are made of. Each is used
	// only if every side has it.
	CallChains, InlineFrames bool
	// Stacks has an entry for each side. The broken ones hang under profile.BrokenStack.
	Stacks []Stacks
}

// A FlameNode is a function, reached by one path.
type FlameNode struct {
	// Parent indexes Flame.Nodes, and Label indexes Flame.Labels.
	Parent, Label int32
	// Shares holds each side's share with callees, and Inlined the part of it in
	// which the function was inlined into its parent.
	Shares, Inlined [2]float64
}

func (s *selection) hasCallChains() bool {
	return slices.ContainsFunc(s.samples, func(sample *profile.Sample) bool { return len(sample.Stack) > 1 || sample.Broken != "" })
}

// A stackRun is a run with the entries of each location, innermost first.
type stackRun struct {
	*selection
	entries         [][]int32
	unknown, broken int32
	chains          bool
}

func newStackRun(run *selection, set *entrySet, chains bool) *stackRun {
	s := &stackRun{selection: run, entries: make([][]int32, len(run.Locations)), chains: chains}
	for _, sample := range run.samples {
		if len(sample.Stack) == 0 {
			s.unknown = set.number(entry{}, nil)
		}
		if chains && sample.Broken != "" {
			s.broken = set.number(brokenRoot, nil)
		}
		for _, location := range s.stack(sample) {
			if s.entries[location] == nil {
				s.entries[location] = set.nested(&run.Locations[location])
			}
		}
	}
	return s
}

func (s *stackRun) stack(sample *profile.Sample) []int32 {
	if s.chains {
		return sample.Stack
	}
	return sample.Stack[:min(1, len(sample.Stack))]
}

// walk visits a sample's entries from the outermost.
func (s *stackRun) walk(sample *profile.Sample, visit func(entry int32, inlined bool)) {
	if len(sample.Stack) == 0 {
		visit(s.unknown, false)
	}
	if s.chains && sample.Broken != "" {
		visit(s.broken, false)
	}
	for _, location := range slices.Backward(s.stack(sample)) {
		for i, entry := range slices.Backward(s.entries[location]) {
			visit(entry, i < len(s.entries[location])-1)
		}
	}
}

func (c *comparison) flame() *Flame {
	flame := &Flame{Nodes: []FlameNode{{Parent: -1, Label: -1, Shares: [2]float64{1, 1}}}, CallChains: true}
	// A side without inline frames would differ from the other at every inlined call.
	t := &table{by: ByFunction}
	if len(c.sides) == 1 || c.hasInlineFrames() {
		t.by = ByInline
	}
	for _, side := range c.sides {
		flame.CallChains = flame.CallChains && slices.ContainsFunc(side.runs, (*selection).hasCallChains)
	}
	sets, runs := make([]*entrySet, len(c.sides)), make([][]*stackRun, len(c.sides))
	for i, side := range c.sides {
		sets[i] = newEntrySet(t.by, t.whole...)
		flame.Stacks = append(flame.Stacks, stacksOf(side.runs...))
		t.sides = append(t.sides, &tally{selectedSide: side})
		for _, run := range side.runs {
			runs[i] = append(runs[i], newStackRun(run, sets[i], flame.CallChains))
		}
	}
	t.match(c.sides, sets)
	children := make(map[[2]int32]int32, len(t.rows))
	for i, side := range t.sides {
		flame.grow(children, i, runs[i], side.rowOf)
	}
	flame.Labels = make([]Label, len(t.rows))
	for n := range t.rows {
		flame.Labels[n] = t.label(n, c.opts)
	}
	return flame
}

// grow adds a side's stacks. children leads from a parent and a row to a node.
func (f *Flame) grow(children map[[2]int32]int32, side int, runs []*stackRun, rowOf []int32) {
	var whole float64
	for _, run := range runs {
		whole += run.whole()
	}
	for _, run := range runs {
		for _, sample := range run.samples {
			node, share := int32(0), fraction(float64(sample.Value), whole)
			run.walk(sample, func(entry int32, inlined bool) {
				key := [2]int32{node, rowOf[entry]}
				node = children[key]
				if node == 0 {
					node = int32(len(f.Nodes))
					children[key], f.Nodes = node, append(doubled(f.Nodes), FlameNode{Parent: key[0], Label: key[1]})
				}
				f.Nodes[node].Shares[side] += share
				if inlined {
					f.Nodes[node].Inlined[side] += share
					f.InlineFrames = true
				}
			})
		}
	}
}

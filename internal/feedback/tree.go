package feedback

import (
	"cmp"
	"slices"

	"github.com/proflens/proflens/profile"
)

// A Node is a profile.Function in the making.
type Node struct {
	Name        string
	Total, Head uint64
	Checksum    uint64
	// lines are in order. They mostly arrive so, which makes this cheaper than a map.
	lines   []*profile.LineCount
	callees map[callSite]*Node
}

type callSite struct {
	profile.Line
	name string
}

// Callee returns the copy of a function that is inlined at a line, and makes it if need be.
func (n *Node) Callee(line profile.Line, name string) *Node {
	site := callSite{line, name}
	callee := n.callees[site]
	if callee == nil {
		if n.callees == nil {
			n.callees = map[callSite]*Node{}
		}
		callee = &Node{Name: name}
		n.callees[site] = callee
	}
	return callee
}

// At returns the count of a line, and makes it if need be.
func (n *Node) At(line profile.Line) *profile.LineCount {
	at, known := slices.BinarySearchFunc(n.lines, line, func(count *profile.LineCount, line profile.Line) int {
		return compareLines(count.Line, line)
	})
	if !known {
		n.lines = slices.Insert(n.lines, at, &profile.LineCount{Line: line})
	}
	return n.lines[at]
}

// AddTarget counts calls from a line.
func (n *Node) AddTarget(line profile.Line, name string, count uint64) {
	t := n.At(line)
	at := slices.IndexFunc(t.Targets, func(target profile.CallTarget) bool { return target.Name == name })
	if at < 0 {
		at, t.Targets = len(t.Targets), append(t.Targets, profile.CallTarget{Name: name})
	}
	t.Targets[at].Count += count
}

// Functions returns the callees of a root as the top-level functions of a profile, by name.
func (n *Node) Functions() (functions []*profile.Function) {
	for _, call := range n.function().Inlined {
		functions = append(functions, call.Callee)
	}
	return functions
}

func (n *Node) function() *profile.Function {
	f := &profile.Function{Name: n.Name, Total: n.Total, Head: n.Head, Checksum: n.Checksum}
	f.Body, f.Inlined = slices.Grow(f.Body, len(n.lines)), slices.Grow(f.Inlined, len(n.callees))
	for _, line := range n.lines {
		slices.SortFunc(line.Targets, func(a, b profile.CallTarget) int {
			return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name))
		})
		f.Body = append(f.Body, *line)
	}
	for site, callee := range n.callees {
		f.Inlined = append(f.Inlined, profile.InlinedCall{Line: site.Line, Callee: callee.function()})
	}
	slices.SortFunc(f.Inlined, func(a, b profile.InlinedCall) int {
		return cmp.Or(compareLines(a.Line, b.Line), cmp.Compare(a.Callee.Name, b.Callee.Name))
	})
	return f
}

// Entries estimates how often an inlined function was entered, by its first line.
func Entries(f *profile.Function) uint64 {
	switch {
	case f.Head > 0:
		return f.Head
	case len(f.Inlined) > 0 && (len(f.Body) == 0 || compareLines(f.Inlined[0].Line, f.Body[0].Line) < 0):
		return Entries(f.Inlined[0].Callee)
	case len(f.Body) > 0:
		return f.Body[0].Count
	}
	return 0
}

package lbr

import (
	"cmp"
	"slices"

	"github.com/proflens/proflens/profile"
)

// A node is a profile.Function in the making.
type node struct {
	name        string
	total, head uint64
	body        map[profile.Line]*lineTally
	callees     map[callSite]*node
}

type callSite struct {
	profile.Line
	name string
}

type lineTally struct {
	count   uint64
	targets []profile.CallTarget
}

func (n *node) callee(line profile.Line, name string) *node {
	site := callSite{line, name}
	callee := n.callees[site]
	if callee == nil {
		if n.callees == nil {
			n.callees = map[callSite]*node{}
		}
		callee = &node{name: name, body: map[profile.Line]*lineTally{}}
		n.callees[site] = callee
	}
	return callee
}

func (n *node) at(line profile.Line) *lineTally {
	t := n.body[line]
	if t == nil {
		t = &lineTally{}
		n.body[line] = t
	}
	return t
}

func (t *lineTally) addTarget(name string, count uint64) {
	at := slices.IndexFunc(t.targets, func(target profile.CallTarget) bool { return target.Name == name })
	if at < 0 {
		at, t.targets = len(t.targets), append(t.targets, profile.CallTarget{Name: name})
	}
	t.targets[at].Count += count
}

func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, callee := range n.callees {
		callee.walk(visit)
	}
}

type inlinedNode struct {
	profile.Line
	node *node
}

func (n *node) sortedCallees() []inlinedNode {
	callees := make([]inlinedNode, 0, len(n.callees))
	for site, callee := range n.callees {
		callees = append(callees, inlinedNode{site.Line, callee})
	}
	slices.SortFunc(callees, func(a, b inlinedNode) int {
		return cmp.Or(compareLines(a.Line, b.Line), cmp.Compare(a.node.name, b.node.name))
	})
	return callees
}

func compareLines(a, b profile.Line) int {
	return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Discriminator, b.Discriminator))
}

func (n *node) function() *profile.Function {
	f := &profile.Function{Name: n.name, Total: n.total, Head: n.head}
	for line, t := range n.body {
		slices.SortFunc(t.targets, func(a, b profile.CallTarget) int {
			return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name))
		})
		f.Body = append(f.Body, profile.LineCount{Line: line, Count: t.count, Targets: t.targets})
	}
	slices.SortFunc(f.Body, func(a, b profile.LineCount) int { return compareLines(a.Line, b.Line) })
	for _, callee := range n.sortedCallees() {
		f.Inlined = append(f.Inlined, profile.InlinedCall{Line: callee.Line, Callee: callee.node.function()})
	}
	return f
}

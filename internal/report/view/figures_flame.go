package view

import (
	"fmt"
	"math"
	"slices"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
)

// mostFrames bounds the size of a page, and the time that it takes to open.
const mostFrames = 150_000

// flameFigure draws the stacks of the named sides.
func flameFigure(flame *compare.Flame, sides ...string) render.Figure {
	plot := &render.Flame{Labels: make([]render.Label, 1, len(flame.Labels)+1), Flat: !flame.CallChains}
	figure := render.Figure{Title: "Flame graph", Caption: flameCaption(flame), Plot: plot}
	plot.Labels[0].Text = "all"
	for i, label := range flame.Labels {
		plot.Labels = append(plot.Labels, functionLabel(label, compare.ByFunction))
		if label.Name == profile.BrokenStack {
			plot.Broken, plot.Labels[i+1] = int32(i+1), render.Label{Text: label.Name}
		}
	}
	for _, name := range sides {
		plot.Sides = append(plot.Sides, render.FlameSide{Name: render.Printable(name)})
	}
	if flame.CallChains {
		figure.Caption += completeCaption(flame.Stacks, sides)
	}
	nodes := widestNodes(flame.Nodes, mostFrames)
	for _, node := range nodes {
		plot.Parent, plot.Name = append(plot.Parent, node.Parent), append(plot.Name, node.Label+1)
		for i := range sides {
			side := &plot.Sides[i]
			side.Share = append(side.Share, node.Shares[i])
			side.Inlined = append(side.Inlined, math.Round(100*node.Inlined[i]/max(node.Shares[i], math.SmallestNonzeroFloat64))/100)
		}
	}
	if cut := len(flame.Nodes) - len(nodes); cut > 0 {
		figure.Caption += fmt.Sprintf(" The narrowest %s are left out, also from the search.", words.Count(cut, "frame"))
	}
	return figure
}

// flameFigure colours a frame by its cost where that is known, as the tables do. A share grows when others get faster.
func (p pair) flameFigure(pictures *compare.Pictures[compare.DiffRow]) render.Figure {
	figure := flameFigure(pictures.Flame, p.sides[:]...)
	plot, scale := figure.Plot.(*render.Flame), 1.0
	plot.Comparison, plot.Steady, plot.ByCost = p.comparison(), "within noise", p.costs[0] > 0
	if pictures.Noise == nil {
		plot.Steady = "within a tenth (the noise is unknown)"
	}
	if plot.ByCost {
		scale = p.costs[1] / p.costs[0]
	}
	partial := truncated(pictures.Rows)
	for node := range plot.Parent {
		for i, side := range plot.Sides {
			if partial[i] && side.Share[node] == 0 {
				side.Share[node] = math.NaN()
			}
		}
		plot.Trend = append(plot.Trend, trend(plot.Sides[0].Share[node], scale*plot.Sides[1].Share[node], p.noise(pictures.Noise)))
	}
	return figure
}

// noise is that of a share. A cost also carries the error of the whole, which no share does.
func (p pair) noise(ofShare func(float64) float64) func(float64) float64 {
	if ofShare == nil || p.costs[0] == 0 {
		return ofShare
	}
	return func(share float64) float64 { return math.Hypot(ofShare(min(share, 1)), p.costError*share) }
}

func flameCaption(flame *compare.Flame) string {
	switch {
	case flame.CallChains && flame.InlineFrames:
		return "Callers are above the functions that they call or inline."
	case flame.CallChains:
		return "Callers are above the functions that they call. No inline frames are shown."
	case flame.InlineFrames:
		return "A profile lacks call chains (record -g), so these are inline stacks: " +
			"each function is above those that were inlined into it."
	}
	return "Call chains (record -g) and inline frames (build with -g) are lacking, so the graph has one level."
}

func completeCaption(all []compare.Stacks, sides []string) (caption string) {
	for i, stacks := range all {
		whose := "the stacks"
		if len(all) > 1 {
			whose += " of " + sides[i]
		}
		if stacks.CompleteStacks == nil {
			caption += " How many of " + whose + " are complete is unknown."
			continue
		}
		caption += fmt.Sprintf(" %s of %s are complete.", render.Percent(*stacks.CompleteStacks).Text, whose)
		if len(stacks.BrokenStacks) > 0 {
			caption += fmt.Sprintf(" The others are under %s, most often because %s.", profile.BrokenStack, stacks.BrokenStacks[0].Reason)
		}
	}
	return caption
}

// widestNodes keeps at most limit nodes besides the root. No child is wider
// than its parent, so they still form a tree.
func widestNodes(nodes []compare.FlameNode, limit int) []compare.FlameNode {
	width := func(node compare.FlameNode) float64 { return node.Shares[0] + node.Shares[1] }
	widths := make([]float64, len(nodes)-1)
	for i, node := range nodes[1:] {
		widths[i] = width(node)
	}
	slices.Sort(widths)
	var least float64
	if len(widths) > limit {
		least = max(widths[len(widths)-limit], 0)
	}
	// Of the nodes that are exactly as wide as the cut-off, the first ones fit.
	wider, _ := slices.BinarySearch(widths, math.Nextafter(least, math.Inf(1)))
	ties := limit - (len(widths) - wider)
	kept, numbers := nodes[:1:1], map[int32]int32{0: 0}
	for i, node := range nodes[1:] {
		parent, ok := numbers[node.Parent]
		if !ok || width(node) <= 0 || width(node) < least || width(node) == least && ties <= 0 {
			continue
		}
		if width(node) == least {
			ties--
		}
		node.Parent, numbers[int32(i+1)] = parent, int32(len(kept))
		kept = append(kept, node)
	}
	return kept
}

// trend is steady within the noise or, where that is unknown, within a tenth.
func trend(base, test float64, noise func(float64) float64) render.Trend {
	if test < base {
		return -trend(test, base, noise)
	}
	margin := base / 10
	if noise != nil {
		margin = noise((base + test) / 2)
	}
	switch {
	case !(test-base > margin):
		return render.Steady
	case base == 0:
		return render.Appeared
	case test >= 2*base:
		return render.Doubled
	}
	return render.Grew
}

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

// flameFigure draws one side, or with pair two.
func flameFigure(flame *compare.Flame, pair *compare.Pictures[compare.DiffRow], sides ...string) render.Figure {
	plot := &render.Flame{Names: []string{"all"}, Flat: !flame.CallChains}
	figure := render.Figure{Title: "Flame graph", Caption: flameCaption(flame), Plot: plot}
	var partial [2]bool
	if pair != nil {
		figure.Title, partial, plot.Steady = "Differential flame graph", truncated(pair.Rows), "within noise"
		if pair.Noise == nil {
			plot.Steady = "within a tenth (the noise is unknown)"
		}
	}
	for _, label := range flame.Labels {
		plot.Names = append(plot.Names, render.Printable(labelCell(label, compare.ByFunction).Text))
	}
	for _, name := range sides {
		plot.Sides = append(plot.Sides, render.FlameSide{Name: name})
	}
	if flame.CallChains {
		figure.Caption += brokenCaption(flame.Stacks, sides)
	}
	nodes := widestNodes(flame.Nodes, mostFrames)
	for _, node := range nodes {
		plot.Parent, plot.Name = append(plot.Parent, node.Parent), append(plot.Name, node.Label+1)
		for i := range sides {
			if partial[i] && node.Shares[i] == 0 {
				node.Shares[i] = math.NaN()
			}
			side := &plot.Sides[i]
			side.Share = append(side.Share, node.Shares[i])
			side.Inlined = append(side.Inlined, math.Round(100*node.Inlined[i]/max(node.Shares[i], math.SmallestNonzeroFloat64))/100)
		}
		if pair != nil {
			plot.Trend = append(plot.Trend, trend(node.Shares[0], node.Shares[1], pair.Noise))
		}
	}
	if cut := len(flame.Nodes) - len(nodes); cut > 0 {
		figure.Caption += fmt.Sprintf(" The narrowest %s are left out, also from the search.", words.Count(cut, "frame"))
	}
	return figure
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

func brokenCaption(all []compare.Stacks, sides []string) (caption string) {
	for i, stacks := range all {
		whose := "the"
		if len(all) > 1 {
			whose = sides[i] + "'s"
		}
		if len(stacks.BrokenStacks) > 0 {
			caption += fmt.Sprintf(" %s of %s stacks are complete. The others are under %s, most often because %s.",
				words.Percent(*stacks.CompleteStacks), whose, profile.BrokenStack, stacks.BrokenStacks[0].Reason)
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

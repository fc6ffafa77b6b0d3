package view

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/profile"
)

func TestPicturesChangeNoOtherFormat(t *testing.T) {
	base, test := sideOf("a;b", 50, "a;c+d", 30, "e", 20), sideOf("a;b", 10, "a;c", 60, "f", 30)
	reports := func(pictures bool) []render.Report {
		opts := compare.Options{Limit: 2, Pictures: pictures}
		top, topErr := compare.Top(base.Runs[0], opts)
		diff, diffErr := compare.Diff(base, test, opts)
		fit, fitErr := compare.Overfit(base, []compare.Side{test}, opts)
		if topErr != nil || diffErr != nil || fitErr != nil {
			t.Fatal(topErr, diffErr, fitErr)
		}
		return []render.Report{Top(top), Diff(diff), Overfit(fit)}
	}
	plain := reports(false)
	for i, report := range reports(true) {
		for _, format := range []render.Format{render.FormatText, render.FormatMarkdown, render.FormatCSV, render.FormatJSON} {
			if got, want := written(t, format, report), written(t, format, plain[i]); got != want {
				t.Errorf("%s with pictures:\n%s\nwithout:\n%s", format, got, want)
			}
		}
	}
}

func TestTrend(t *testing.T) {
	noise := func(float64) float64 { return 0.01 }
	for _, c := range []struct {
		base, test float64
		noise      func(float64) float64
		want       render.Trend
	}{
		{0, 0.009, noise, render.Steady},
		{0, 0.02, noise, render.Appeared},
		{0.1, 0.12, noise, render.Grew},
		{0.2, 0.1, noise, -render.Doubled},
		{0.1, 0.105, nil, render.Steady},
		{0.001, 0, nil, -render.Appeared},
		{math.NaN(), 0.5, noise, render.Steady},
	} {
		if got := trend(c.base, c.test, c.noise); got != c.want {
			t.Errorf("from %g to %g is trend %d, want %d", c.base, c.test, got, c.want)
		}
	}
}

func TestTruncatedListingLacksNothingForCertain(t *testing.T) {
	listing := sideOf("kept", 800)
	listing.Runs[0].Events[0].Omitted = &profile.Omitted{Value: 200, Ceiling: 200}
	page := written(t, render.FormatHTML, diffOf(t, listing, sideOf("kept", 800, "cut", 200)))
	for _, want := range []string{`"share":[1,0.8,null]`, `"trend":[0,0,0]`} {
		if !strings.Contains(page, want) {
			t.Errorf("the flame graph lacks %s", want)
		}
	}
}

func TestWidestNodesFormATree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := []compare.FlameNode{{Parent: -1, Shares: [2]float64{8}}}
		for i := range rapid.IntRange(0, 30).Draw(t, "nodes") {
			parent := rapid.IntRange(0, i).Draw(t, "parent")
			share := rapid.IntRange(1, int(nodes[parent].Shares[0])).Draw(t, "share")
			nodes = append(nodes, compare.FlameNode{Parent: int32(parent), Label: int32(i + 1), Shares: [2]float64{float64(share)}})
		}
		limit := rapid.IntRange(1, 30).Draw(t, "limit")
		kept := widestNodes(nodes, limit)
		if want := min(len(nodes), limit+1); len(kept) != want {
			t.Fatalf("kept %d nodes, want %d", len(kept), want)
		}
		for _, node := range kept[1:] {
			if kept[node.Parent].Label != nodes[node.Label].Parent {
				t.Fatalf("node %d has another parent", node.Label)
			}
		}
	})
}

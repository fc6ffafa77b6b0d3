package view

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize/crosscheck"
)

// sideOf takes stacks, outermost first and joined by ";", each followed by its
// count. "f+g" is g inlined into f.
func sideOf(pairs ...any) compare.Side {
	p := &profile.Profile{Events: []profile.Event{{Name: "cycles"}}}
	for pair := range slices.Chunk(pairs, 2) {
		sample := profile.Sample{Count: int64(pair[1].(int)), Value: int64(pair[1].(int))}
		for _, call := range slices.Backward(strings.Split(pair[0].(string), ";")) {
			l := profile.Location{Confidence: profile.Exact}
			for _, name := range slices.Backward(strings.Split(call, "+")) {
				l.Frames, l.Symbol = append(l.Frames, profile.Frame{Function: name, File: "/src/a.c", Line: len(name)}),
					&profile.Symbol{Name: name}
			}
			sample.Stack, p.Locations = append(sample.Stack, int32(len(p.Locations))), append(p.Locations, l)
		}
		p.Samples = append(p.Samples, sample)
	}
	return compare.Side{Name: "side", Runs: []*profile.Profile{p}}
}

func diffOf(t *testing.T, base, test compare.Side) render.Report {
	t.Helper()
	quote := func(_ *profile.Profile, l *profile.Location) string { return "in " + l.Frames[0].Function }
	result, err := compare.Diff(base, test, compare.Options{Limit: 3, Pictures: true, Quote: quote})
	if err != nil {
		t.Fatal(err)
	}
	return Diff(result)
}

func smallDiff(t *testing.T) render.Report {
	return diffOf(t,
		sideOf("main;parse+lex", 3000, "main;parse", 2000, "main;gone", 1400, "main;emit;emit", 2600, "main;io", 990, "main;rare", 10),
		sideOf("main;parse+lex", 500, "main;parse", 2000, "main;fresh", 3900, "main;emit;emit", 2600, "main;io", 990, "main;rare", 10))
}

const (
	nameCells = "tbody > .opens > td:last-child"
	inView    = ".frame:not(.outer):not(.narrow)"
)

func TestPage(t *testing.T) {
	b := newTab(t)
	b.run("flame graph by mouse", smallDiff(t), flameByMouse)
	b.run("flame graph by keyboard", smallDiff(t), flameByKeyboard)
	b.run("inlined on one side", diffOf(t, sideOf("main;f+g", 5, "main;f+h", 5), sideOf("main;f;g", 5, "main;f+h", 5)), func(b tab) {
		b.shows(".frame.one-sided", "g")
	})
	b.run("table", smallDiff(t), tableSortsAndOpens)
	b.run("scatter plot", smallDiff(t), scatterLeadsToRow)
	b.run("colour schemes", smallDiff(t), followsColourScheme)
	testOddNames(b)
	testManyRows(b)
	testNesting(b)
	testRuns(b)
	testEvidence(b)
}

func flameByMouse(b tab) {
	b.shows(".frame.down-3", "gone")
	b.shows(".frame.up-3", "fresh")
	b.shows(".frame.down-2.inlined", "lex")
	b.shows(".frame.steady", "all", "main", "emit", "io", "emit")
	b.click(".frame", "parse")
	b.shows(inView, "parse", "lex")
	b.shows(".flame + .readout > div", "base 50.00%, test 25.00%, change -25.00%")
	b.click("button", "Reset zoom")
	b.click(".frame.narrow", "1 narrow frame")
	b.shows(inView, "main", "rare")
	b.click("button", "Reset zoom")
	b.press("select[aria-label=Width]", kb.End)
	b.shows(".frame.down-3")
}

func flameByKeyboard(b tab) {
	b.press(".flame", kb.ArrowDown+kb.ArrowDown+kb.ArrowRight+kb.Enter)
	b.shows(inView, "emit", "emit")
	b.press(".flame", kb.ArrowLeft+kb.ArrowDown)
	b.shows(".flame + .readout > *", "lex", "base 30.00%, test 5.00%, change -25.00%; inlined in base; inlined in test")
	b.press(".flame", kb.Escape)
	b.press("[data-draw=flame] input", "EMI")
	b.shows(".frame.match", "emit", "emit")
	b.shows("[data-draw=flame] .tools .hint", "2 frames: base 26.00%, test 26.00%, change 0.00%")
	b.press("[data-draw=flame] input", strings.Repeat(kb.Backspace, 3)+"/^ra|zz/"+kb.Enter)
	b.shows(inView, "rare")
}

func tableSortsAndOpens(b tab) {
	b.shows(nameCells, "fresh", "parse", "gone")
	b.click("th button", "base")
	b.shows(nameCells, "parse", "emit", "gone")
	b.click("th button", "function")
	b.click(".more", "rows")
	b.shows(nameCells, "emit", "fresh", "gone", "io", "parse", "rare")
	b.press("[data-draw=table] input", "pars")
	b.press(".opener button", kb.Enter)
	b.shows(".detail table td", "30.00%", "5.00%", "a.c:3", "lex", "in lex", "20.00%", "20.00%", "a.c:5", "", "in parse")
	b.click(nameCells, "parse")
	b.shows(".detail")
}

func scatterLeadsToRow(b tab) {
	if marks := b.texts(".mark.grew, .mark.shrank, path.band[d]"); len(marks) != 4 {
		b.Errorf("found %d of three real changes and a band", len(marks))
	}
	b.click(".mark.grew", "")
	b.shows(".open > td:last-child", "fresh")
	b.press(".plot", kb.ArrowLeft+kb.Enter)
	b.shows(".open > td:last-child", "emit")
}

func followsColourScheme(b tab) {
	paper := func() string { return evaluate[string](b, `getComputedStyle(document.body).backgroundColor`) }
	prefer := func(scheme string) string {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
			b.Fatal(err)
		}
		return paper()
	}
	dark, light := prefer("dark"), prefer("light")
	b.press("header select", kb.End)
	if dark == light || paper() != dark {
		b.Errorf("the paper is %s in light, %s in dark, and %s when dark is chosen", light, dark, paper())
	}
}

func testOddNames(b tab) {
	names := []string{
		`</script><script>document.title="x"</script>`, `<!--<script>`, `<img src=missing.png>&amp"'`,
		strings.Repeat("std::pair<Key,", 300),
	}
	report := diffOf(b.T, sideOf(names[0], 400, names[1], 300, names[2], 200, names[3], 100),
		sideOf(names[0], 100, names[1], 200, names[2], 250, names[3], 450))
	report.Diagnostics = warn.Of(names[:3], nil)
	b.run("odd names", report, func(b tab) {
		b.shows(".warnings li", names[:3]...)
		b.shows(".frame", "all", names[3], names[0], names[1], names[2])
		b.shows(nameCells, names[3], names[0], names[1])
		b.shows("img")
		b.shows("title", "proflens")
		b.click(nameCells, "std::pair")
		b.press(".flame", kb.ArrowDown)
		b.fitsNarrowWindow()
	})
}

func testManyRows(b tab) {
	var stacks []any
	for i := range 10_000 {
		stacks = append(stacks, fmt.Sprint("function_", i), 1+i%7)
	}
	report := diffOf(b.T, sideOf(stacks...), sideOf(stacks[2:]...))
	if page := written(b.T, render.FormatHTML, report); !strings.Contains(page, `<script type="application/gzip">`) {
		b.Error("the data of 10,000 rows is not compressed")
	}
	b.run("many rows", report, func(b tab) {
		b.press("[data-draw=table] input", "n_9876")
		b.shows(nameCells, "function_9876")
		b.press("[data-draw=flame] input", "n_9876"+kb.Enter)
		b.shows(inView, "function_9876")
	})
}

func testNesting(b tab) {
	var doc render.Document
	for _, title := range []string{"First", "Second"} {
		doc.Add(render.Section{Title: title, Blocks: smallDiff(b.T).Document().Blocks})
	}
	b.run("sections", render.Report{Document: func() render.Document { return doc }}, func(b tab) {
		b.click("nav a", "Second")
		b.shows(":target", "Second")
		b.click("section + section .mark.grew", "")
		b.shows("section:first-of-type .open")
		b.shows("section + section .open > td:last-child", "fresh")
		b.fitsNarrowWindow()
	})
}

func testRuns(b tab) {
	data, err := scores.Read([]scores.Input{{Path: "times.csv", Reader: strings.NewReader("old,new\n101,95\n99,93\n103,96\n")}},
		scores.ReadOptions{})
	if err != nil {
		b.Fatal(err)
	}
	result, err := scores.Compare(data, scores.Options{})
	if err != nil {
		b.Fatal(err)
	}
	b.run("runs", Scores(result, RowPerComparison), func(b tab) {
		b.shows(".series code", "old", "new")
		if runs, intervals := len(b.texts(".run")), len(b.texts(".interval")); runs != 6 || intervals != 2 {
			b.Errorf("found %d runs and %d intervals, want 6 and 2", runs, intervals)
		}
		b.fitsNarrowWindow()
	})
}

func testEvidence(b tab) {
	result := &crosscheck.Result{Verdict: crosscheck.Disagree}
	for _, name := range []string{"first", "second"} {
		result.Findings = append(result.Findings,
			crosscheck.Finding{Tool: "perf", Claimed: name, Cause: "one cause", Evidence: "It is stale.\n$ nm " + name})
	}
	b.run("evidence", Crosscheck(result, 1), func(b tab) {
		b.click(".more", "rows")
		b.click("td", "second")
		b.shows(".detail pre", "nm second")
	})
}

package view

import (
	"fmt"
	"slices"
	"strings"
	"testing"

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

// compared calls the sides old and new.
func compared(t *testing.T, base, test compare.Side) *compare.DiffResult {
	t.Helper()
	base.Name, test.Name = "runs/old.data", "runs/new.data"
	quote := func(_ *profile.Profile, l *profile.Location) string { return "in " + l.Frames[0].Function }
	result, err := compare.Diff(base, test, compare.Options{Limit: 3, Pictures: true, Quote: quote})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func diffOf(t *testing.T, base, test compare.Side) render.Report {
	return Diff(compared(t, base, test))
}

func scoresOf(t *testing.T, csv string) *scores.Result {
	t.Helper()
	data, err := scores.Read([]scores.Input{{Path: "times.csv", Reader: strings.NewReader(csv)}}, scores.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	result, err := scores.Compare(data, scores.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func smallDiff(t *testing.T) render.Report {
	return diffOf(t,
		sideOf("main;parse+lex", 3000, "main;parse", 2000, "main;gone", 1400, "main;emit;emit", 2600, "main;io", 990, "main;rare", 10),
		sideOf("main;parse+lex", 500, "main;parse", 2000, "main;fresh", 3900, "main;emit;emit", 2600, "main;io", 990, "main;rare", 10))
}

func smallTop(t *testing.T) render.Report {
	result, err := compare.Top(sideOf("main;parse+lex", 30, "main;emit", 70).Runs[0], compare.Options{Pictures: true})
	if err != nil {
		t.Fatal(err)
	}
	return Top(result)
}

const (
	nameCells   = "td.subject"
	inView      = ".frame:not(.outer):not(.narrow)"
	frameSearch = "[data-draw=flame] input"
	frameFacts  = "[data-draw=flame] .readout > div"
	rowFilter   = "[data-draw=table] input"
	placeTitle  = ".place h2"
)

func TestPage(t *testing.T) {
	b := newTab(t)
	b.run("flame graph by mouse", smallDiff(t), flameByMouse)
	b.run("flame graph by keyboard", smallDiff(t), flameByKeyboard)
	b.run("inlined on one side", diffOf(t, sideOf("main;f+g", 5, "main;f+h", 5), sideOf("main;f;g", 5, "main;f+h", 5)), func(b tab) {
		b.shows(".frame.one-sided", "g")
	})
	b.run("the largest changes", smallDiff(t), func(b tab) {
		b.shows(".estimate:not(.axis)", "fresh+3,900", "parse-2,500", "gone-1,400")
	})
	b.bothWays("table", smallDiff(t), tableSortsAndOpens)
	b.run("the address keeps the view", smallDiff(t), addressKeepsView)
	testOddNames(b)
	testBriefNames(b)
	testManyRows(b)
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
	b.shows(frameFacts, "parse", "With all under it, on this path: old 50.00%, new 25.00%",
		"Own share, with the code inlined into it: old 50.00%, new 25.00%")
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
	b.shows(frameFacts, "lex", "With all under it, on this path: old 30.00%, new 5.00%; inlined in old; inlined in new", "")
	b.press(".flame", kb.Escape)
	b.press(frameSearch, "EMI")
	b.shows(".frame.match", "emit", "emit")
	b.shows("[data-draw=flame] .tools .hint", "2 frames, with all under them: old 26.00%, new 26.00%")
	b.press(frameSearch, strings.Repeat(kb.Backspace, 3))
	b.keys("/^ra|zz/" + kb.Enter)
	b.shows(inView, "rare")
}

func tableSortsAndOpens(b tab) {
	b.shows(nameCells, "fresh", "parse", "gone")
	b.use("th button", "old")
	b.shows(nameCells, "parse", "emit", "gone")
	b.use("th button", "function")
	b.use(".more", "rows")
	b.shows(nameCells, "emit", "fresh", "gone", "io", "parse", "rare")
	b.typeIn(rowFilter, "pars")
	b.use(nameCells+" a", "parse")
	b.shows(".place td", "30.00%", "5.00%", "a.c:3", "lex", "in lex", "20.00%", "20.00%", "a.c:5", "", "in parse")
	b.use(".place button", "Close")
	b.shows(placeTitle)
	b.shows(":focus", "parse")
}

func addressKeepsView(b tab) {
	b.click(".frame", "parse")
	b.typeIn(frameSearch, "lex")
	b.typeIn(rowFilter, "e")
	b.click("th button", "function")
	b.click(nameCells, "gone")
	b.reopen()
	b.shows(inView, "parse", "lex")
	b.shows(".frame.match", "lex")
	b.shows(nameCells, "emit", "fresh", "gone")
	b.sees(placeTitle, "gone")
	b.sees("tr.current a", "gone")
	b.click(nameCells, "emit")
	evaluate[bool](b, `new Promise((done) => { addEventListener("popstate", () => done(true)); history.back(); })`)
	b.shows(placeTitle, "gone")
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
		b.reopen()
		b.shows(placeTitle, names[3])
		b.fitsNarrowWindow()
	})
}

func testBriefNames(b tab) {
	side := sideOf("nlohmann::detail::lexer<char>::get()", 60, "first::detail::Table::find(int)", 50,
		"second::detail::Table::find(int)", 40, "nlohmann::detail::Text::operator<(a::b::C)", 30,
		"example.com/project/store.(*Tree).Get", 20, "non-virtual thunk to a::b::c()", 10)
	b.run("brief names", diffOf(b.T, side, side), func(b tab) {
		b.shows(".frame", "all", "lexer::get", "first::detail::Table::find", "second::detail::Table::find", "Text::operator<",
			"store.(*Tree).Get", "non-virtual thunk to a::b::c")
	})
}

func manyRows(t *testing.T) render.Report {
	var stacks []any
	for i := range 10_000 {
		stacks = append(stacks, fmt.Sprint("function_", i), 1+i%7)
	}
	return diffOf(t, sideOf(stacks...), sideOf(stacks[2:]...))
}

func testManyRows(b tab) {
	report := manyRows(b.T)
	if page := written(b.T, render.FormatHTML, report); !strings.Contains(page, `<script type="application/gzip">`) {
		b.Error("the data of 10,000 rows is not compressed")
	}
	b.run("many rows", report, func(b tab) {
		b.press(rowFilter, "n_9876")
		b.shows(nameCells, "function_9876")
		b.press(frameSearch, "n_9876"+kb.Enter)
		b.shows(inView, "function_9876")
	})
}

func testRuns(b tab) {
	b.run("runs", Scores(scoresOf(b.T, "old,new\n101,95\n99,93\n103,96\n"), RowPerComparison), func(b tab) {
		b.shows(".series code", "old", "new")
		if runs, intervals := len(b.texts(".run")), len(b.texts(".interval")); runs != 6 || intervals != 2 {
			b.Errorf("found %d runs and %d intervals, want 6 and 2", runs, intervals)
		}
		b.fitsNarrowWindow()
	})
}

func twoFindings() render.Report {
	result := &crosscheck.Result{Verdict: crosscheck.Disagree}
	for _, name := range []string{"first", "second"} {
		result.Findings = append(result.Findings,
			crosscheck.Finding{Tool: "perf", Claimed: name, Cause: "one cause", Evidence: "It is stale.\n$ nm " + name})
	}
	return Crosscheck(result, 1)
}

func testEvidence(b tab) {
	b.bothWays("evidence", twoFindings(), func(b tab) {
		b.use(".more", "rows")
		b.use("tr + tr > .opener button", "")
		b.shows(".detail pre", "nm second")
	})
}

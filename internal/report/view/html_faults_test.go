package view

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/compare/size"
	"github.com/proflens/proflens/internal/report/render"
)

// TestPageShowsWhatWasAskedFor checks that the result of each step is on the screen, and not merely in the page.
func TestPageShowsWhatWasAskedFor(t *testing.T) {
	b := newTab(t)
	b.bothWays("source lines", Investigation(tradeoff(t)), rowOpensToSource)
	b.bothWays("a deep match", deepDiff(t), matchComesIntoView)
	b.bothWays("a trailing space", smallDiff(t), searchIgnoresSpaces)
	b.bothWays("callees of a match", smallDiff(t), calleesOfMatchAreReadable)
	b.bothWays("a mark's row", wideDiff(t), markLeadsToRow)
	b.bothWays("a long name", longDiff(t), numbersStay)
	b.bothWays("what regressed", manyScores(t), regressionsComeFirst)
	b.bothWays("a new function", sizeWithNewFunction(), newFunctionOpens)
	b.bothWays("overfit's change", smallOverfit(t), overfitHasChange)
	b.bothWays("a narrow window", Investigation(tradeoff(t)), narrowWindowShowsAnswer)
	b.bothWays("the theme", smallDiff(t), themeIsKept)
}

func rowOpensToSource(b tab) {
	b.use("nav a", "Profiles")
	b.use("#profiles "+nameCells+" a", shortParse)
	b.sees(".place td", "in "+lex)
}

func deepDiff(t *testing.T) render.Report {
	stack := "main"
	for depth := range 90 {
		stack += fmt.Sprint(";level", depth)
	}
	return diffOf(t, sideOf(stack+";wanted;callee", 10, "main;other", 90), sideOf(stack+";wanted;callee", 30, "main;other", 70))
}

func matchComesIntoView(b tab) {
	b.typeIn(frameSearch, "wanted"+kb.Enter)
	b.sees(".frame.current", "wanted")
	b.sees(".frame", "callee")
	b.sees(frameSearch, "")
}

func searchIgnoresSpaces(b tab) {
	const status = "[data-draw=flame] .tools .hint"
	b.typeIn(frameSearch, "emit ")
	b.shows(".frame.match", "emit", "emit")
	b.keys(".*")
	b.shows(status, "Nothing has this text. Write a pattern as /a.*b/.")
	b.typeIn(rowFilter, " emit ")
	b.shows(nameCells, "emit")
}

func calleesOfMatchAreReadable(b tab) {
	b.typeIn(frameSearch, "parse")
	b.sees(".frame.dim", "emit")
	if b.byKeyboard {
		b.keys(kb.Enter)
	} else {
		b.click(".frame", "parse")
	}
	b.shows(inView+":not(.dim)", "parse", "lex")
}

// wideDiff has a row that is far down its table, and yet the hottest mark.
func wideDiff(t *testing.T) render.Report {
	base, test := []any{"steady", 50_000}, []any{"steady", 50_000}
	for i := range 80 {
		base, test = append(base, fmt.Sprint("f", i), 100+i), append(test, fmt.Sprint("f", i), 179-i)
	}
	return diffOf(t, sideOf(base...), sideOf(test...))
}

func markLeadsToRow(b tab) {
	if b.byKeyboard {
		b.press(".plot", kb.ArrowDown+kb.Enter)
	} else {
		b.click(".mark:last-of-type", "")
	}
	b.sees("tr.current", "steady")
	b.sees(placeTitle, "steady")
}

// longNames are long even in their short forms.
var longNames = [2]string{strings.Repeat("outer::", 200) + "find<int>(int)", strings.Repeat("outer::", 200) + "find<long>(long)"}

func longDiff(t *testing.T) render.Report {
	return diffOf(t, sideOf(longNames[0], 60, longNames[1], 40), sideOf(longNames[0], 70, longNames[1], 30))
}

func numbersStay(b tab) {
	if b.byKeyboard {
		b.press(".flame", kb.ArrowDown)
	} else {
		b.hover(".frame", "find<int>")
	}
	b.sees(frameFacts, "on this path: old 60.00%, new 70.00%")
	b.shows(fmt.Sprintf("[data-draw=flame] .readout [title=%q]", longNames[0]), strings.TrimSuffix(longNames[0], "(int)"))
}

func manyScores(t *testing.T) render.Report {
	csv := "benchmark,label,metric,value\n"
	for i := range 14 {
		ratio := 1 + map[int]float64{3: -0.2, 9: 0.1, 12: 0.3}[i]
		for run := range 6 {
			name, time := fmt.Sprintf("BM_Container/std::unordered_map<std::string>/lookup_with_misses/%d", i), 100+float64(run%3)
			csv += fmt.Sprintf("%s,old,time,%g\n%[1]s,new,time,%[3]g\n", name, time, time*ratio)
		}
	}
	return Scores(scoresOf(t, csv), RowPerComparison)
}

func regressionsComeFirst(b tab) {
	b.resize(1920, 1080)
	b.sees(".verdict", "Of 14 comparisons: 2 worse, 1 better, 11 no difference found.")
	b.sees(".estimate:nth-child(1)", "misses/12")
	b.sees(".estimate:nth-child(2) .result", "+10.00% worse")
	b.use("nav a", "Every metric")
	b.sees("th", "change")
	b.sees("th", "verdict")
}

func sizeWithNewFunction() render.Report {
	fresh := &size.Row{Name: "lex(char const*)", Test: 300, Delta: 300, Only: "test"}
	host := &size.Row{Name: "parse()", Base: 900, Test: 700, Delta: -200}
	host.Inlining = []size.Inlining{{Name: fresh.Name, BaseCopies: 1, BaseBytes: 210}}
	return Size(&size.Result{
		Metric: size.Bytes, Verdict: size.Regression, BaseTotal: 900, TestTotal: 1000, Delta: 100, FilesTotal: 1,
		Rows:            []*size.Row{fresh, host},
		FunctionSummary: size.Summary{Regressed: 1, Improved: 1, Regressions: []*size.Row{fresh}, Improvements: []*size.Row{host}},
	}, "base", "test")
}

func newFunctionOpens(b tab) {
	b.use(nameCells+" a", "lex")
	b.sees(".place p", "In base it is inlined into parse.")
	b.use(".place p a", "parse")
	b.shows(".place td", "1", "0", "210", "0", "lex")
}

func fitOf(t *testing.T, field, benchmark compare.Side) *compare.OverfitResult {
	t.Helper()
	result, err := compare.Overfit(field, []compare.Side{benchmark}, compare.Options{Pictures: true})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func smallOverfit(t *testing.T) render.Report {
	return Overfit(fitOf(t, sideOf("parse", 7000, "emit", 3000), sideOf("parse", 10, "emit", 9990)))
}

func overfitHasChange(b tab) {
	b.use("nav a", "Every")
	b.sees("#table-3 th", "change")
	b.use("#table-3 th button", "change")
	b.shows("#table-3 td:is(:first-child, :last-child)", "emit", "+69.90%", "parse", "-69.90%")
}

func narrowWindowShowsAnswer(b tab) {
	b.resize(400, 800)
	b.sees(".verdict", "trade-off")
	b.sees(".estimate .result", "+20.0% worse")
	b.sees(".estimate a.name", shortParse)
	b.use("nav a", "Profiles")
	b.use("#profiles "+nameCells+" a", shortParse)
	b.sees("tr.current a", shortParse)
	b.sees(placeTitle, shortParse)
	b.fitsNarrowWindow()
}

func themeIsKept(b tab) {
	paper := func() string { return evaluate[string](b, `getComputedStyle(document.body).backgroundColor`) }
	b.prefer("dark")
	dark := paper()
	b.prefer("light")
	light := paper()
	b.use("header button", "Dark")
	b.reopen()
	if dark == light || paper() != dark {
		b.Errorf("the paper is %s in light, %s in dark, and %s when dark was chosen", light, dark, paper())
	}
	b.use("header button", "Light")
	b.reopen()
	if paper() != light {
		b.Errorf("the paper is %s when light was chosen", paper())
	}
}

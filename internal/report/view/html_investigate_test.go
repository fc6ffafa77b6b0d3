package view

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/proflens/proflens/compare/stats"
	"github.com/proflens/proflens/internal/cause"
	"github.com/proflens/proflens/internal/command/bisect"
	"github.com/proflens/proflens/internal/command/investigate"
	"github.com/proflens/proflens/internal/command/investigate/judge"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/testing/browser"
	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/internal/warn"
)

const (
	parse, shortParse = "json::Parser<char>::parse(char const*)", "json::Parser::parse"
	lex, shortLex     = "json::Parser<char>::lex()", "json::Parser::lex"
	repairCommand     = "proflens merge new.prof --take _ZN4json6ParserIcE5parseEPKc=old.prof -o repaired.prof"
)

// tradeoff is an investigation in which the new build loses 20 ms in parse on one workload, and gains on the other.
// Its other functions keep their time, and so lose share.
func tradeoff(t *testing.T) *investigate.Result {
	finding := func(workload string, outcome judge.Outcome, ratio float64) judge.Finding {
		estimate := &judge.Estimate{Value: ratio, CI: [2]float64{ratio - 0.01, ratio + 0.01}}
		return judge.Finding{
			Outcome: outcome,
			Checks:  []judge.Check{{Rival: judge.RivalNoise, Status: judge.RuledOut, Evidence: "The interval excludes 0."}},
			Trial: judge.Trial{
				Workload: workload, Benchmark: workload, Base: "old", Build: "new",
				Score: &judge.Score{Metric: "time", Ratio: estimate, Worse: ratio > 1},
			},
		}
	}
	loss := finding("field", judge.Worse, 1.2)
	loss.Causes = []judge.Cause{{Kind: judge.InFunction, Share: 1, Function: &judge.Function{Name: parse}}}
	causes := &cause.Table{Gap: 0.2, Costs: [2]float64{1, 1.2}, CostError: 0.01, Seconds: 0.1, Rows: []cause.Row{{
		Name: parse, Loss: 0.2, LossCI: &[2]float64{0.19, 0.21}, TimeLost: new(0.02), Significant: true,
		BaseHeat: cause.Hot, TestHeat: cause.Cold, Decisions: []cause.Decision{{Kind: cause.NotInlined, Callee: lex}},
	}}}
	diff := compared(t, sideOf("main;"+parse+"+"+lex, 20_000, "main;"+parse, 10_000, "main;emit", 70_000),
		sideOf("main;"+parse+"+"+lex, 20_000, "main;"+parse, 30_000, "main;emit", 70_000))
	return &investigate.Result{
		Verdict: judge.Tradeoff, Threshold: 0.02, Judgement: []judge.Finding{loss, finding("benchmark", judge.Better, 0.9)},
		Findings: investigate.Findings{
			Gap: "This is a trade-off. The new build is slower on one workload.", Cause: "The loss is in " + parse + ".",
			Repair: "One record is at fault.", Overfit: "The benchmark misses " + parse + ".", Next: "Build with the repaired profile.",
		},
		NextCommand: repairCommand, Builds: []investigate.Build{{Name: "old"}, {Name: "new"}},
		Bench:          scoresOf(t, "old,new\n99,119\n101,121\n"),
		Diffs:          []investigate.Diff{{Workload: "field", Base: "old", Test: "new", ByFunction: diff, Causes: causes}},
		Bisect:         &investigate.Bisection{GoodBuild: "old", BadBuild: "new", Result: smallBisection()},
		ProfileOverfit: fitOf(t, sideOf(parse, 3000, "emit", 7000), sideOf(parse, 10, "emit", 9990)),
		Diagnostics:    warn.Of([]string{"first", "second", "third", "fourth"}, nil),
	}
}

func smallBisection() *bisect.Result {
	const culprit = "_ZN4json6ParserIcE5parseEPKc"
	trial := func(purpose bisect.Purpose, outcome bisect.Outcome, ratio float64, ranges ...[2]int) bisect.Trial {
		return bisect.Trial{
			Purpose: purpose, Outcome: outcome, Taken: len(ranges), Ranges: ranges,
			Ratio: &ratio, RatioCI: &stats.Interval{ratio - 0.01, ratio + 0.01},
		}
	}
	return &bisect.Result{
		Good: "old.prof", Bad: "new.prof", Status: bisect.Found, Records: []string{"emit", culprit, "main"}, Trials: 3, Builds: 3,
		Culprits: []bisect.Culprit{{Functions: []string{culprit}, Heats: []bisect.Heat{{Good: new(0.3), Bad: new(0.001)}}}},
		History: []bisect.Trial{
			trial(bisect.ForEnd, bisect.Bad, 1.2), trial(bisect.ForSearch, bisect.Bad, 1.19, [2]int{0, 0}),
			trial(bisect.ForSearch, bisect.Good, 1.01, [2]int{1, 1}),
		},
	}
}

func TestInvestigationPage(t *testing.T) {
	b, report := newTab(t), Investigation(tradeoff(t))
	b.run("the first screen", report, func(b tab) {
		b.sees(".verdict", "This is a trade-off.")
		b.sees(".estimate", "+20.0% worse+19.0% to +21.0%")
		b.sees(".estimate", "-10.0% better-11.0% to -9.0%")
		b.sees(".claim", "The loss is in "+shortParse+".")
		b.sees(".command pre", repairCommand)
		b.shows("main > .fold[open]")
	})
	b.bothWays("claims lead to evidence", report, func(b tab) {
		b.shows(".cards .claim:not(:has(.evidence a))")
		b.use(".evidence a", "Bisection")
		b.sees("#bisection .estimate:has(.culprit)", "+1.0% good")
		b.sees("nav [aria-current]", "Bisection")
		b.reopen()
		b.sees("#bisection .estimate:has(.taken):not(:has(.culprit))", "+19.0% bad")
	})
	b.bothWays("the next command is copied", report, func(b tab) {
		evaluate[bool](b, `navigator.clipboard.writeText = async (text) => { window.copied = text; }; true`)
		b.use(".command button", "Copy")
		b.sees(".command button", "Copied")
		if got := evaluate[[2]string](b, `[window.copied, String(getSelection()).trim()]`); got != [2]string{repairCommand, repairCommand} {
			b.Errorf("copied and selected %q", got)
		}
	})
	b.bothWays("a function's place", report, placeGathersAll)
	b.run("one value for one quantity", report, func(b tab) {
		b.use("nav a", "Profiles")
		b.shows("#profiles td.bad, #causes td:nth-child(4):not(:empty)", "+20.0 ms", "+20.0 ms")
		b.shows("#profiles .frame.steady", "emit", shortLex)
		b.hover("#profiles .frame", shortParse)
		b.sees(frameFacts, "Own share, with the code inlined into it: old 30.00%, new 41.67%")
		b.sees(frameFacts, "on this path: old 30.00%, new 41.67%")
	})
	b.run("a bisection on its own", Bisect(smallBisection()), func(b tab) {
		b.sees(".verdict", "The fault lies in 1 record.")
		b.use(".claim a", shortParse)
		b.sees(".topic-heat .sides", "good30.00%bad0.10%")
		b.fitsNarrowWindow()
	})
	b.run("the finder", report, func(b tab) {
		b.press(".finder input", "::LEX"+kb.Enter)
		b.sees(placeTitle, shortLex)
		b.keys(kb.Escape)
		b.shows(placeTitle)
	})
}

func placeGathersAll(b tab) {
	b.use(".claim a", shortParse)
	for range 2 {
		b.sees(".topic-time .sides", "old30.0 ms30.00%new50.0 ms41.67%")
		b.sees(".topic-time .figures", "+20.0 ms")
		b.sees(".topic-heat .figures", "old hotnew cold")
		b.sees(".topic-compiler p", shortLex+" is no longer inlined.")
		b.sees(".place-lines td", "in "+lex)
		b.reopen()
	}
	b.use(".topic-compiler a", shortLex)
	b.use(".place button", "Show in the flame graph")
	b.sees(".frame.current", shortLex)
}

// unfoldAll is a script that draws every part of a page, and opens a function's place.
const unfoldAll = `for (const fold of document.querySelectorAll("details")) fold.open = true;
	document.dispatchEvent(new Event("unfolded"));
	document.querySelector("a.name")?.click();`

func TestAccessibility(t *testing.T) {
	axe, err := os.ReadFile(testenv.File(t, filepath.Join(fixture.Root(), "node_modules", "axe-core", "axe.min.js")))
	if err != nil {
		t.Fatal(err)
	}
	b := newTab(t)
	for name, report := range map[string]render.Report{
		"investigate": Investigation(tradeoff(t)), "diff": smallDiff(t), "top": smallTop(t),
		"size": sizeWithNewFunction(), "crosscheck": twoFindings(),
	} {
		b.run(name, report, func(b tab) {
			b.do(chromedp.Evaluate[chromedp.Void](string(axe) + "\n" + unfoldAll))
			// Only colours depend on the theme. In a lower window, the place would cover what is to be checked.
			for _, check := range [][2]string{{"light", "{}"}, {"dark", `{ runOnly: ["color-contrast", "link-in-text-block"] }`}} {
				b.prefer(check[0])
				b.resize(1280, evaluate[int64](b, `document.documentElement.scrollHeight`))
				for _, violation := range evaluate[[]string](b, `axe.run(document, { ...%s, resultTypes: ["violations"] }).then((r) =>
					r.violations.flatMap((v) => v.nodes.map((n) => [v.id, n.html, n.failureSummary].join("\n")))
						.concat(r.passes.some((rule) => rule.id === "color-contrast") ? [] : ["no contrast was checked"]))`, check[1]) {
					b.Errorf("in the %s theme: %s", check[0], violation)
				}
			}
		})
	}
}

func TestPageDrawsInFirefox(t *testing.T) {
	testenv.Tool(t, "firefox-esr")
	firefox, err := browser.StartFirefox(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer firefox.Close()
	// Each must take up room. The second page's data is compressed.
	for path, parts := range map[string][]string{
		pageFile(t, Investigation(tradeoff(t))): {".whisker", ".culprit", ".frame.up-1", ".mark.grew", ".run", ".place .bar"},
		pageFile(t, manyRows(t)):                {".frame", ".mark", ".opens", ".place td"},
	} {
		var faults []string
		err := firefox.Evaluate(path, &faults, unfoldAll+`
			const drawn = (e) => e && e.getBoundingClientRect().width > 0;
			const coloured = getComputedStyle(document.body).backgroundColor !== "rgba(0, 0, 0, 0)";
			return [
				...arguments[0].filter((selector) => !drawn(document.querySelector(selector))),
				...Array.from(document.querySelectorAll(".failure"), (e) => e.textContent),
				...(coloured ? [] : ["the colours"]),
			];`, parts)
		if err != nil || len(faults) > 0 {
			t.Errorf("not drawn: %q, error %v", faults, err)
		}
	}
}

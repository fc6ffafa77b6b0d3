package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/command/investigate"
	"github.com/proflens/proflens/internal/command/investigate/judge"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// The IDs of the folds, which people have in their links.
const (
	timingFold    = "timing"
	rivalsFold    = "rivals"
	causesFold    = "causes"
	bisectionFold = "bisection"
	profilesFold  = "profiles"
	overfitFold   = "overfit"
	sizeFold      = "size"
	symbolsFold   = "symbols"
	notRunFold    = "not-run"
	setupFold     = "setup"
)

// investigationPage gives the answer on the first screen, and folds the evidence under it.
func investigationPage(r *investigate.Result) render.Document {
	folds := slices.DeleteFunc([]render.Fold{
		timingEvidence(r), rivalsEvidence(r), causesEvidence(r), bisectEvidence(r), profilesEvidence(r), overfitEvidence(r),
		sizeEvidence(r), symbolsEvidence(r), notRunEvidence(r), setupEvidence(r),
	}, func(fold render.Fold) bool { return len(fold.Blocks) == 0 })
	doc := render.Document{Title: "Investigation", Blocks: firstScreen{r, folds}.blocks()}
	if len(r.Builds) > 1 {
		var others []string
		for _, build := range r.Builds[1:] {
			others = append(others, build.Name)
		}
		doc.Title = fmt.Sprintf("Investigation of the %s %s against the %s build", words.List(others, 4),
			map[bool]string{true: "builds", false: "build"}[len(others) > 1], r.Builds[0].Name)
	}
	for _, fold := range folds {
		doc.Add(fold)
	}
	return doc
}

// nest puts parts in a fold: a single one as it is, and several in folds of their own.
func nest(id, title string, parts []render.Fold) render.Fold {
	fold := render.Fold{ID: id, Title: title}
	var gists []string
	for i, part := range parts {
		part.ID = fmt.Sprintf("%s-%d", id, i+1)
		fold.Blocks, gists = append(fold.Blocks, part), append(gists, part.Title+": "+part.Gist)
	}
	if len(parts) == 1 {
		fold.Blocks = parts[0].Blocks
	}
	const most = 2
	fold.Gist = strings.Join(gists[:min(len(gists), most)], "; ")
	if len(gists) > most {
		fold.Gist += fmt.Sprintf("; and %d more", len(gists)-most)
	}
	return fold
}

func timingEvidence(r *investigate.Result) render.Fold {
	fold := render.Fold{ID: timingFold, Title: "Timing", Gist: "every run, and every metric"}
	if r.Bench != nil {
		fold.Blocks = scoresEvidence(r.Bench)
	}
	return fold
}

func rivalsEvidence(r *investigate.Result) render.Fold {
	var open []string
	ruledOut, all := 0, 0
	for _, f := range r.Judgement {
		for _, check := range f.Checks {
			all++
			if check.Status == judge.RuledOut {
				ruledOut++
			} else {
				open = words.AppendNew(open, fmt.Sprintf("%s is %s", check.Rival, check.Status))
			}
		}
	}
	gist := strings.Join(append([]string{fmt.Sprintf("%d of %d other explanations are ruled out", ruledOut, all)}, open...), "; ")
	return render.Fold{ID: rivalsFold, Title: "Rivals", Gist: gist, Blocks: onlyIf(all > 0, rivalsTable(r), rivalsNames(r))}
}

// timedPair takes the costs from the timing where there was one, since recordings drift with the machine.
func timedPair(r *investigate.Result, d *investigate.Diff) pair {
	p := recordedPair(d.ByFunction, [2]string{d.Base, d.Test}, trialTitle(r, d.Workload, d.Test))
	if d.Causes != nil && d.Causes.Costs[0] > 0 {
		p.costs, p.costError, p.seconds, p.timed = d.Causes.Costs, d.Causes.CostError, d.Causes.Seconds, d.Causes.Seconds > 0
	}
	p.ofGap = map[string]float64{}
	for _, f := range r.Judgement {
		for _, c := range f.Causes {
			if f.Benchmark == d.Workload && f.Build == d.Test && c.Kind == judge.InFunction {
				p.ofGap[c.Function.Name] = c.Share
			}
		}
	}
	return p
}

// mainFirst returns the diffs, with the one that the conclusion is about first.
func mainFirst(r *investigate.Result) (diffs []*investigate.Diff) {
	main := r.MainDiff()
	for i, d := range r.Diffs {
		at := len(diffs)
		if d.Workload == main.Workload && d.Test == main.Test {
			at = 0
		}
		diffs = slices.Insert(diffs, at, &r.Diffs[i])
	}
	return diffs
}

func causesEvidence(r *investigate.Result) render.Fold {
	var parts []render.Fold
	for _, d := range mainFirst(r) {
		if d.Causes == nil {
			continue
		}
		p := timedPair(r, d)
		changed := 0
		for _, row := range d.Causes.Rows {
			changed += map[bool]int{true: 1}[row.Significant]
		}
		gist := words.Count(changed, "function") + " really changed"
		parts = append(parts, render.Fold{Title: p.scope, Gist: gist, Open: len(parts) == 0, Blocks: p.causes(d.Causes)})
	}
	return nest(causesFold, "Causes", parts)
}

func bisectEvidence(r *investigate.Result) render.Fold {
	b := r.Bisect
	if b == nil {
		return render.Fold{}
	}
	gist := fmt.Sprintf("%s, over %s", words.Count(b.Trials, "trial"), words.Count(len(b.Records), "differing record"))
	fold := render.Fold{ID: bisectionFold, Title: "Bisection", Gist: gist}
	text := fmt.Sprintf("Bisection timed the builds again, and counts from the faster one, the %s build.", b.GoodBuild)
	if f := r.MainGap(); f != nil && f.Build == b.GoodBuild && f.Score != nil && f.Score.Ratio != nil && b.Gap != nil {
		text += fmt.Sprintf(" Counted that way, the gap of %s at the top is %s, and these runs gave %s.",
			tenths(f.Score.Ratio.Value), tenths(1/f.Score.Ratio.Value), tenths(b.Gap.Ratio))
	}
	ends := [2]string{b.GoodBuild, b.BadBuild}
	base := max(slices.Index(ends[:], r.Builds[0].Name), 0)
	fold.Blocks = append([]render.Block{render.Paragraph(text)}, bisectionEvidence(b.Result, ends, base)...)
	return fold
}

func profilesEvidence(r *investigate.Result) render.Fold {
	var parts []render.Fold
	for _, d := range mainFirst(r) {
		p := timedPair(r, d)
		blocks := append([]render.Block{p.facts(d.ByFunction), render.Paragraph(d.ByFunction.Reason)},
			p.profiles(shortDiff(d.ByFunction, reportRows))...)
		if d.ByInline != nil {
			blocks = append(blocks, tableHeading(compare.ByInline), p.table(shortDiff(d.ByInline, reportRows)))
		}
		gist := fmt.Sprintf("%s, at a distance of %s", d.ByFunction.Verdict, distanceText(d.ByFunction.Spacing))
		parts = append(parts, render.Fold{Title: p.scope, Gist: gist, Open: len(parts) == 0, Blocks: blocks})
	}
	return nest(profilesFold, "Profiles", parts)
}

func overfitEvidence(r *investigate.Result) render.Fold {
	var parts []render.Fold
	add := func(title string, fit *compare.OverfitResult, place overfitPlace) {
		if fit != nil {
			blocks := overfitBlocks(shortOverfit(*fit), place)
			parts = append(parts, render.Fold{Title: title, Gist: string(fit.Verdict), Open: len(parts) == 0, Blocks: blocks})
		}
	}
	add("by the recordings", r.Overfit, overfitPlace{scope: "workloads compared"})
	add("by the compiler profiles", r.ProfileOverfit, overfitPlace{heat: true})
	return nest(overfitFold, "Overfit", parts)
}

func sizeEvidence(r *investigate.Result) render.Fold {
	var parts []render.Fold
	for _, s := range r.Sizes {
		parts = append(parts, render.Fold{
			Title: s.TestBuild + " build (" + s.File + ")", Gist: growth(s.Delta).Text + " " + sizeUnit(s.Metric), Open: len(parts) == 0,
			Blocks: sizeBlocks(s.Result, [2]string{s.BaseBuild, s.TestBuild}),
		})
	}
	return nest(sizeFold, "Size", parts)
}

func symbolsEvidence(r *investigate.Result) render.Fold {
	var parts []render.Fold
	var verdicts []string
	for _, c := range r.Crosschecks {
		verdicts = words.AppendNew(verdicts, string(c.Verdict))
		parts = append(parts, render.Fold{
			Title: fmt.Sprintf("%s build on the %s workload", c.Build, c.Workload), Gist: string(c.Verdict),
			Blocks: Crosscheck(c.Result, reportRows).Document().Blocks,
		})
	}
	fold := nest(symbolsFold, "Symbols", parts)
	fold.Gist = fmt.Sprintf("%s checked against other tools: %s", words.Count(len(parts), "recording"), strings.Join(verdicts, ", "))
	return fold
}

func notRunEvidence(r *investigate.Result) render.Fold {
	table := &render.Table{Columns: []string{"step", "of", "why"}}
	var steps []string
	for _, n := range r.NotRun {
		table.Add(render.Text(string(n.Step)), render.Text(n.Subject), render.Text(n.Reason))
		steps = words.AppendNew(steps, string(n.Step))
	}
	return render.Fold{ID: notRunFold, Title: "Not run", Gist: strings.Join(steps, ", "), Blocks: unlessEmpty(table)}
}

func setupEvidence(r *investigate.Result) render.Fold {
	facts := setupFacts(r)
	return render.Fold{ID: setupFold, Title: "Setup", Gist: "what ran, and how", Blocks: onlyIf(len(facts) > 0, facts)}
}

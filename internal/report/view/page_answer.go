package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/command/investigate"
	"github.com/proflens/proflens/internal/command/investigate/judge"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// A firstScreen is the answer with which an investigation's page starts.
type firstScreen struct {
	*investigate.Result
	// folds are the evidence that it can link to.
	folds []render.Fold
}

func (a firstScreen) blocks() []render.Block {
	verdict, gap, _ := strings.Cut(a.Findings.Gap, ". ")
	tone := map[judge.Verdict]render.Tone{judge.Regression: render.Bad, judge.Improvement: render.Good}[a.Verdict]
	return []render.Block{
		render.Verdict{Text: strings.TrimSuffix(verdict, ".") + ".", Tone: tone},
		cards(render.Section{Title: "The gap", Blocks: a.gap(gap)}, render.Section{Title: "The cause", Blocks: a.cause()}),
		cards(render.Section{Title: "The next step", Blocks: a.next()}, render.Section{Title: "What to trust", Blocks: a.trust()}),
	}
}

func cards(all ...render.Section) render.Cards {
	return slices.DeleteFunc(all, func(card render.Section) bool { return len(card.Blocks) == 0 })
}

// claim is nothing if it has no text. It links to those of the folds that the page has.
func (a firstScreen) claim(text string, evidence ...string) []render.Block {
	claim := render.Claim{Text: text, Functions: concludedNames(a.Result, text)}
	for _, id := range evidence {
		if fold := a.fold(id); fold != nil {
			claim.Evidence = append(claim.Evidence, render.Link{Text: fold.Title, To: a.deepest(id)})
		}
	}
	return onlyIf(text != "", claim)
}

func (a firstScreen) fold(id string) *render.Fold {
	if i := slices.IndexFunc(a.folds, func(f render.Fold) bool { return f.ID == id }); i >= 0 {
		return &a.folds[i]
	}
	return nil
}

// deepest is the fold that starts open within a fold, or else the fold itself.
func (a firstScreen) deepest(id string) string {
	for _, block := range a.fold(id).Blocks {
		if inner, is := block.(render.Fold); is && inner.Open {
			return inner.ID
		}
	}
	return id
}

var outcomeWords = map[judge.Outcome]string{
	judge.Worse: "worse", judge.Better: "better", judge.Moved: "by layout", judge.Equal: "the same", judge.Unclear: "unclear",
	judge.Unattributed: "unattributed", judge.OtherJob: "another job", judge.Unmeasured: "not measured",
}

func (a firstScreen) gap(sentences string) []render.Block {
	const first = 5
	plot := &render.Intervals{First: first, Band: a.Threshold}
	for i := range a.Judgement {
		plot.Rows = append(plot.Rows, a.gapEstimate(&a.Judgement[i]))
		plot.Axis = "against the " + a.Judgement[i].Base + " build, with 95% intervals"
	}
	return append(onlyIf(len(plot.Rows) > 0, render.Figure{Plot: plot}), a.claim(sentences, timingFold, rivalsFold)...)
}

func (a firstScreen) gapEstimate(f *judge.Finding) render.Estimate {
	e := render.Estimate{Label: render.Label{Text: trialTitle(a.Result, f.Benchmark, f.Build)}, Value: render.Text(outcomeWords[f.Outcome])}
	if a.fold(timingFold) != nil {
		e.Evidence = timingFold
	}
	// The scores of two different jobs say nothing.
	if f.Score == nil || f.Outcome == judge.OtherJob {
		return e
	}
	headline := a.Headline()
	i := slices.IndexFunc(headline, func(c scores.Comparison) bool {
		return c.Benchmark == f.Benchmark && c.Test.Label == f.Build && c.Metric == f.Score.Metric
	})
	if i >= 0 {
		e.Note = meansText(&headline[i])
	}
	if ratio := f.Score.Ratio; ratio != nil {
		e.Value = render.Number(ratio.Value-1, tenths(ratio.Value)+" "+e.Value.Text)
		e = withRatioInterval(e, &ratio.CI)
	}
	e.Value.Tone = map[judge.Outcome]render.Tone{judge.Worse: render.Bad, judge.Better: render.Good}[f.Outcome]
	return e
}

// trialTitle names a workload, and the build unless only one is compared with the base.
func trialTitle(result *investigate.Result, workload, build string) string {
	title := workload + " workload"
	if givenName(workload) == "" {
		title = "the scores"
	}
	if len(result.Builds) > 2 {
		title += ", " + build + " build"
	}
	return title
}

var causeKinds = map[judge.Kind]string{
	judge.InKernel: "in the kernel", judge.Waiting: "off the CPU", judge.Parallelism: "other use of the CPUs",
	judge.Spread: "spread over many functions",
}

// cause says what the conclusion says. Where bisection proved more than the recordings show, that stands alone.
func (a firstScreen) cause() (blocks []render.Block) {
	if a.Findings.SaysCause() {
		blocks = slices.Concat(a.parts(a.recordedParts(), "that lies in each"), a.claim(a.Findings.Cause, causesFold, profilesFold))
	} else if a.Bisect != nil {
		blocks = a.parts(a.provenParts(), "that each record closes")
	}
	if a.Findings.SaysInlining() {
		blocks = append(blocks, a.claim(a.Findings.Inlining, profilesFold, sizeFold)...)
	}
	return append(blocks, a.claim(a.Findings.Repair, bisectionFold, causesFold)...)
}

// parts draws the largest parts of the main gap.
func (a firstScreen) parts(rows []render.Estimate, what string) []render.Block {
	const most = 4
	f := a.MainGap()
	if f == nil || len(rows) == 0 {
		return nil
	}
	for i := range rows {
		rows[i].Value.Tone = map[bool]render.Tone{true: render.Bad, false: render.Good}[f.Score.Worse]
	}
	return []render.Block{render.Figure{
		Plot:    &render.Intervals{Bars: true, Rows: rows[:min(len(rows), most)]},
		Caption: fmt.Sprintf("The part of the gap %s (%s).", what, trialTitle(a.Result, f.Benchmark, f.Build)),
	}}
}

func (a firstScreen) recordedParts() (rows []render.Estimate) {
	for _, c := range cmp.Or(a.MainGap(), &judge.Finding{}).Causes {
		e := render.Estimate{Label: render.Label{Text: causeKinds[c.Kind]}, Value: wholePercent(c.Share)}
		if c.Kind == judge.InFunction {
			name := functionOf(c.Function.Name, c.Function.File)
			e.Label = render.Label{Text: name, Function: name}
		}
		rows = append(rows, e)
	}
	return rows
}

func (a firstScreen) provenParts() (rows []render.Estimate) {
	names := a.Bisect.CulpritNames()
	for _, c := range a.Bisect.Culprits {
		own := names[:len(c.Functions)]
		if names = names[len(own):]; c.Share != nil {
			label := render.Label{Text: words.List(own, 2), Function: own[0]}
			rows = append(rows, render.Estimate{Label: label, Value: wholePercent(*c.Share)})
		}
	}
	return rows
}

func (a firstScreen) next() []render.Block {
	return append(a.claim(a.Findings.Next, a.nextEvidence()), onlyIf(a.NextCommand != "", render.Code{a.NextCommand})...)
}

func (a firstScreen) nextEvidence() string {
	switch {
	case a.Bisect != nil:
		return bisectionFold
	case a.MainGap() != nil:
		return causesFold
	}
	return timingFold
}

func (a firstScreen) trust() []render.Block {
	return slices.Concat(a.claim(a.Findings.Overfit, overfitFold), a.claim(a.Findings.Symbols, symbolsFold),
		onlyIf(len(a.NotRun) > 0, a.claim(fmt.Sprintf("%s did not run in full.", words.Count(len(a.NotRun), "step")), notRunFold)...))
}

package view

import (
	"fmt"
	"slices"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/command/bisect"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// bisectPage describes a bisection on its own, for HTML.
func bisectPage(r *bisect.Result, title string) render.Document {
	verdict := "No record was proved to be at fault."
	if found := len(r.CulpritNames()); found > 0 {
		verdict = "The fault lies in " + words.Count(found, "record") + "."
	}
	doc := render.Document{Title: title, Blocks: []render.Block{
		render.Verdict{Text: verdict},
		render.Claim{Text: bisectionText(r, goodEnd, badEnd), Functions: r.CulpritNames()},
	}}
	if r.Repaired != nil {
		doc.Add(render.Code{r.Repaired.Command})
	}
	doc.Add(bisectionEvidence(r, [2]string{"good", "bad"}, 0)...)
	return doc
}

// bisectionEvidence is the picture of the trials, the culprits and the repair. ends name the good build and the bad one,
// and base is the end that the rest of the page shows first.
func bisectionEvidence(r *bisect.Result, ends [2]string, base int) []render.Block {
	blocks := onlyIf(len(r.History) > 0, trialsFigure(r, ends))
	if culprits := culpritTable(r, "of the "+ends[0]+" profile", "of the "+ends[1]+" profile"); len(culprits.Rows) > 0 {
		culprits.About = &render.About{Column: len(culprits.Columns) - 1, Functions: r.CulpritNames()}
		records := pair{}.hiddenTable(render.HeatTopic, "Its record, with all that is inlined there", ends[base], ends[1-base])
		records.About.Bars = []int{0, 1}
		proof := render.Detail{Notes: render.List{"Bisection found this record at fault."}}
		for _, c := range r.Culprits {
			for i, function := range c.Functions {
				name, shares := symname.Demangle(function), [2]*float64{c.Heats[i].Good, c.Heats[i].Bad}
				addAbout(records, render.Label{Text: name, Function: name}, proof, recordShare(shares[base]), recordShare(shares[1-base]))
			}
		}
		blocks = append(blocks, culprits, records)
	}
	return append(blocks, unlessEmpty(repairTable(r, "against the "+ends[0]+" build", "against the "+ends[1]+" build"))...)
}

func trialsFigure(r *bisect.Result, ends [2]string) render.Figure {
	plot := &render.Intervals{Axis: "time, against the " + ends[0] + " build", Band: r.MinGap, First: 40}
	culprits := r.CulpritNames()
	for i, record := range r.Records {
		plot.Records = append(plot.Records, symname.Demangle(record))
		if slices.Contains(culprits, plot.Records[i]) {
			plot.Culprits = append(plot.Culprits, i)
		}
	}
	for i, trial := range r.History {
		plot.Rows = append(plot.Rows, trialEstimate(i+1, trial, len(r.Records), ends))
	}
	caption := fmt.Sprintf("Each trial is the %s profile with some records taken from the %s one. "+
		"The records are in the order of the search, on a logarithmic scale, and those at fault are orange.", ends[1], ends[0])
	if r.Gap != nil {
		caption += fmt.Sprintf(" Times are of the %s workload, with their 95%% intervals.", r.Gap.Workload)
	}
	return render.Figure{Title: "Trials", Caption: caption, Plot: plot}
}

func trialEstimate(number int, trial bisect.Trial, records int, ends [2]string) render.Estimate {
	e := render.Estimate{Note: trial.Label, Taken: trial.Ranges, Value: render.Text(string(trial.Outcome))}
	e.Label.Text = fmt.Sprintf("%d. %s", number, trial.Purpose)
	switch {
	case trial.Purpose == bisect.ForEnd && trial.Taken > 0:
		e.Label.Text, e.Note, e.Taken = fmt.Sprintf("%d. the %s profile", number, ends[0]), "", [][2]int{{0, records - 1}}
	case trial.Purpose == bisect.ForEnd:
		e.Label.Text, e.Note = fmt.Sprintf("%d. the %s profile", number, ends[1]), ""
	case trial.Reason != "":
		e.Note += ": " + trial.Reason
	}
	if trial.Ratio != nil {
		e.Value = render.Number(*trial.Ratio-1, tenths(*trial.Ratio)+" "+string(trial.Outcome))
	}
	e.Value.Tone = map[bisect.Outcome]render.Tone{bisect.Good: render.Good, bisect.Bad: render.Bad}[trial.Outcome]
	return withRatioInterval(e, (*[2]float64)(trial.RatioCI))
}

// tenths words a ratio as the conclusion's sentences do.
func tenths(ratio float64) string { return fmt.Sprintf("%+.1f%%", 100*(ratio-1)) }

func withRatioInterval(e render.Estimate, interval *[2]float64) render.Estimate {
	if interval != nil {
		e.Interval, e.Range = &[2]float64{interval[0] - 1, interval[1] - 1}, tenths(interval[0])+" to "+tenths(interval[1])
	}
	return e
}

package view

import (
	"github.com/proflens/proflens/internal/record"
	"github.com/proflens/proflens/internal/record/soft"
	"github.com/proflens/proflens/internal/report/render"
)

// Record describes a finished recording, or a series of them.
func Record(result record.Result) render.Report {
	return render.Report{Result: result, Diagnostics: result.Diagnostics, Document: func() render.Document {
		doc := render.Document{Title: "Recording"}
		facts := recordFacts(result)
		doc.Add(facts, facts.AsRow())
		if len(result.Events) > 1 {
			events := &render.Table{Columns: []string{"event", "samples"}}
			for _, event := range result.Events {
				events.Add(render.Text(event.Name), render.Int(event.Samples))
			}
			doc.Add(events)
		}
		if result.Software != nil && len(result.Software.BurstEnds) > 0 {
			doc.Add(burstEnds(result.Software.BurstEnds))
		}
		if len(result.Runs) > 0 {
			runs := &render.Table{Columns: []string{"file", "seconds", "samples", "lost"}}
			for _, run := range result.Runs {
				runs.Add(render.Text(run.Output), render.Float(run.Seconds, 2), render.Int(run.Samples), render.Int(run.Lost))
			}
			doc.Add(runs)
		}
		return doc
	}}
}

func recordFacts(result record.Result) render.Facts {
	facts := render.Facts{
		{Name: "output", Value: render.Text(result.Output)},
		{Name: "seconds", Value: render.Float(result.Seconds, 2)},
		{Name: "event", Value: render.Text(result.Event)},
		{Name: "samples", Value: render.Int(result.Samples)},
		{Name: "lost", Value: render.Int(result.Lost)},
		{Name: "throttled", Value: render.Int(result.Throttled)},
	}
	facts = append(facts, stacksFact(result.CompleteStacks)...)
	if result.BranchSource != nil {
		facts = append(facts,
			render.Fact{Name: "branch source", Value: render.Text(string(*result.BranchSource))},
			render.Fact{Name: "branch entries", Value: render.Int(result.BranchEntries)})
	}
	if cost := result.Software; cost != nil {
		facts = append(facts,
			render.Fact{Name: "CPU seconds", Value: render.Float(cost.CPUSeconds, 2)},
			render.Fact{Name: "seconds stopped", Value: render.Float(cost.StoppedSeconds, 3)},
			render.Fact{Name: "stopped share", Value: render.Percent(cost.StoppedSeconds / cost.CPUSeconds)},
			render.Fact{Name: "of it, waiting for a CPU", Value: render.Percent(cost.WaitingSeconds / cost.CPUSeconds)},
			render.Fact{Name: "overhead budget", Value: render.Percent(cost.Budget)})
		if len(cost.BurstEnds) > 0 {
			facts = append(facts, render.Fact{Name: "bursts of measured speed", Value: render.Int(cost.MeasuredBursts)})
		}
	}
	return facts
}

func burstEnds(ends []soft.BurstEnd) *render.Table {
	table := &render.Table{Columns: []string{"why bursts ended", "bursts"}}
	for _, end := range ends {
		table.Add(render.Text(end.Reason), render.Int(end.Bursts))
	}
	return table
}

package view

import (
	"github.com/proflens/proflens/internal/record"
	"github.com/proflens/proflens/internal/render"
)

// Record describes a finished recording, or a series of them.
func Record(result record.Result) render.Report {
	return render.Report{Result: result, Warnings: result.Warnings, Document: func() render.Document {
		doc := render.Document{Title: "Recording"}
		doc.Add(recordFacts(result))
		if len(result.Events) > 1 {
			events := &render.Table{Columns: []string{"Event", "Samples"}}
			for _, event := range result.Events {
				events.Add(render.Text(event.Name), render.Int(event.Samples))
			}
			doc.Add(events)
		}
		if len(result.Runs) > 0 {
			runs := &render.Table{Columns: []string{"File", "Seconds", "Samples", "Lost"}, Main: true}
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
		{Name: "Output", Value: render.Text(result.Output)},
		{Name: "Seconds", Value: render.Float(result.Seconds, 2)},
		{Name: "Event", Value: render.Text(result.Event)},
		{Name: "Samples", Value: render.Int(result.Samples)},
		{Name: "Lost", Value: render.Int(result.Lost)},
		{Name: "Throttled", Value: render.Int(result.Throttled)},
	}
	if result.BranchSource != nil {
		facts = append(facts,
			render.Fact{Name: "Branch source", Value: render.Text(string(*result.BranchSource))},
			render.Fact{Name: "Branch entries", Value: render.Int(result.BranchEntries)})
	}
	return facts
}

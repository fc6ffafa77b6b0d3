package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/command/info"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// Info describes what a profile holds.
func Info(result *info.Result) render.Report {
	return render.Report{Result: result, Diagnostics: result.Diagnostics, Document: func() render.Document {
		events := &render.Table{Columns: []string{"event", "samples", "total"}}
		for _, e := range result.Events {
			events.Add(render.Text(e.Name), render.Optional(e.Samples, render.Int), amount(float64(e.Total), e.Unit))
		}
		doc := render.Document{Blocks: []render.Block{infoFacts(result), events}}
		doc.Add(sampledFiles(result)...)
		doc.Add(staleBlocks(result.Staleness)...)
		return doc
	}}
}

func infoFacts(result *info.Result) (facts render.Facts) {
	add := func(name string, value render.Cell) {
		if value.Text != "" {
			facts = append(facts, render.Fact{Name: name, Value: value})
		}
	}
	add("format", render.Text(result.Format))
	if c := result.Compiler; c != nil {
		add("traits", render.Text(strings.Join(c.Traits, ", ")))
		add("functions", render.Int(c.Functions))
		add("inlined calls", render.Int(c.InlinedCalls))
		add("sum of function totals", render.Int(c.TotalSamples))
		add("sum of line counts", render.Int(c.LineSamples))
		return facts
	}
	if c := result.Instrumented; c != nil {
		add("version", render.Text(c.Version))
		add("instrumentation", render.Text(strings.Join(append([]string{string(c.Kind)}, c.Traits...), ", ")))
		add("build IDs", render.Text(words.List(c.BuildIDs, 3)))
		return slices.Concat(facts, knownFact("files", c.Files, render.Int), knownFact("runs", c.Runs, render.Int), render.Facts{
			{Name: "functions", Value: render.Int(c.Functions)}, {Name: "functions that ran", Value: render.Int(c.Ran)},
			{Name: "counters", Value: render.Int(c.Counters)}, {Name: "value sites", Value: render.Int(c.ValueSites)},
			{Name: "largest count", Value: render.Int(c.MaxCount)},
		}, knownFact("hot from", c.HotCount, render.Int), knownFact("cold up to", c.ColdCount, render.Int))
	}
	add("samples", render.Optional(result.Samples, render.Int))
	add("lost", render.Optional(result.Lost, render.Int))
	if result.Throttled != nil && *result.Throttled > 0 {
		add("throttled", render.Text(words.Count(*result.Throttled, "time")))
	}
	if result.BranchSource != nil {
		add("branch entries", render.Int(result.BranchEntries))
		add("branch source", render.Text(string(*result.BranchSource)))
	}
	if result.Seconds != nil {
		add("duration", amount(*result.Seconds*1e9, "nanoseconds"))
	}
	add("host", render.Text(result.Host.Name))
	add("kernel", render.Text(result.Host.KernelRelease))
	add("architecture", render.Text(result.Host.Arch))
	add("processor", render.Text(result.Host.CPU))
	add("command", render.Text(strings.Join(result.Command, " ")))
	return facts
}

func sampledFiles(result *info.Result) []render.Block {
	const most = 10
	if len(result.DSOs) == 0 {
		return nil
	}
	columns := newColumns(result.DSOs[:min(len(result.DSOs), most)])
	columns.add("share", func(d info.DSO) render.Cell { return render.Percent(d.Share) })
	columns.addUnlessBlank("build ID", func(d info.DSO) string { return d.BuildID })
	columns.add("file", func(d info.DSO) render.Cell {
		if strings.HasPrefix(d.Path, "[") {
			return render.Text(d.Name)
		}
		return render.Text(cmp.Or(d.Path, d.Name))
	})
	var chosen []string
	for _, e := range result.Events {
		if e.Chosen {
			chosen = append(chosen, e.Name)
		}
	}
	if len(result.Events) > 1 {
		columns.table.Title = "Files by " + words.List(chosen, len(chosen))
	}
	if more := len(result.DSOs) - most; more > 0 {
		return []render.Block{columns.table, render.Paragraph(words.Count(more, "more file") + "; --format json lists them all.")}
	}
	return []render.Block{columns.table}
}

package view

import (
	"github.com/proflens/proflens/internal/command/doctor"
	"github.com/proflens/proflens/internal/report/render"
)

// Doctor describes what a machine allows, and then what to do about the rest.
func Doctor(result doctor.Result) render.Report {
	return render.Report{Result: result, Document: func() render.Document {
		doc := render.Document{Title: "What this machine allows"}
		all := &render.Table{Columns: []string{"area", "name", "status", "detail", "cure"}, CSVOnly: true}
		tones := map[doctor.Status]render.Tone{doctor.OK: render.Good, doctor.Unavailable: render.Bad}
		var table *render.Table
		var cures render.List
		for _, check := range result.Checks {
			if table == nil || table.Columns[0] != check.Area {
				table = &render.Table{Columns: []string{check.Area, "status", "detail"}}
				doc.Add(table)
			}
			name, status, detail := render.Text(check.Name), render.Text(string(check.Status)), render.Text(check.Detail)
			table.Add(name, status.In(tones[check.Status]), detail)
			all.Add(render.Text(check.Area), name, status, detail, render.Text(check.Cure))
			if check.Cure != "" {
				cures = append(cures, check.Name+": "+check.Cure+".")
			}
		}
		if len(cures) > 0 {
			doc.Add(render.Heading("To get the rest"), cures)
		}
		doc.Add(all)
		return doc
	}}
}

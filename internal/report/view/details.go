package view

import (
	"slices"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
)

const unquoted = "No source is quoted. It must be at the path in the debug information, no newer than the binary, " +
	"and the report must be made without --no-source."

// lineColumns heads the rows of lineDetail.
func lineColumns(sides ...string) []string {
	return slices.Concat(sides, []string{"hot line", "inlined function", "source, as found on disk"})
}

// lineDetail lists the hot lines of the named function.
func lineDetail(name string, lines []compare.HotLine) render.Detail {
	detail := render.Detail{Rows: make([][]render.Cell, 0, len(lines))}
	for _, line := range lines {
		row := make([]render.Cell, 0, len(line.Shares)+3)
		for _, share := range line.Shares {
			row = append(row, render.Percent(share))
		}
		if line.Function == name {
			line.Function = ""
		} else {
			detail.Functions = append(detail.Functions, line.Function)
		}
		detail.Rows = append(detail.Rows, append(row, render.Text(line.Name), render.Text(line.Function), render.Text(line.Text)))
	}
	return detail
}

func labelDetail(label compare.Label, explanation string) render.Detail {
	detail := lineDetail(label.Name, label.HotLines)
	if explanation != "" {
		detail.Notes = append(detail.Notes, explanation+".")
	}
	detail.Notes, detail.Functions = append(detail.Notes, aliasNote(label.Aliases)...), append(detail.Functions, label.Aliases...)
	return detail
}

func topDetail(row compare.TopRow) render.Detail {
	detail := lineDetail(row.Name, row.HotLines)
	if row.Confidence == profile.Inferred {
		detail.Notes = append(detail.Notes, "The name is inferred from "+row.Reason+".")
	} else if row.Reason != "" {
		detail.Notes = append(detail.Notes, "There is no name: "+row.Reason+".")
	}
	detail.Notes, detail.Functions = append(detail.Notes, aliasNote(row.Aliases)...), append(detail.Functions, row.Aliases...)
	return detail
}

func aliasNote(aliases []string) render.List {
	if len(aliases) == 0 {
		return nil
	}
	return render.List{"The same code is also named " + words.List(aliases, 50) + "."}
}

package view

import (
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/lbr"
)

func staleBlocks(s *lbr.Staleness) []render.Block {
	const most = 10
	if s == nil {
		return nil
	}
	blocks := []render.Block{render.Facts{
		{Name: "binary", Value: render.Text(s.Binary)},
		{Name: "stale weight", Value: render.Percent(s.StaleShare)},
		{Name: "in missing functions", Value: render.Percent(s.MissingShare)},
		{Name: "in functions that changed", Value: render.Optional(s.MovedShare, render.Percent)},
	}}
	if len(s.Worst) > 0 {
		table := &render.Table{Columns: []string{"share", "stale function", "why"}, Main: true}
		for _, f := range s.Worst[:min(len(s.Worst), most)] {
			table.Add(render.Percent(f.Share), render.Text(f.Name), render.Text(f.Evidence))
			blocks = append(blocks, render.Names{f.Name})
		}
		blocks = append(blocks, table)
	}
	if more := len(s.Worst) - most; more > 0 {
		blocks = append(blocks, render.Paragraph(words.Count(more, "more function")+"; --format json lists them all."))
	}
	return blocks
}

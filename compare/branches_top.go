package compare

import (
	"fmt"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
)

// ByBranch is the grouping of a TopBranchesResult.
const ByBranch Grouping = "branch"

// A TopBranchesResult lists a recording's most frequent branches.
type TopBranchesResult struct {
	Event  string               `json:"event"`
	By     Grouping             `json:"by"`
	Source profile.BranchSource `json:"branch_source,omitempty"`
	// Samples counts the branch stacks, and Total the taken branches in them
	// that passed the filters.
	Samples int64 `json:"samples"`
	Total   int64 `json:"total"`
	// MispredictedRate is nil unless the hardware said which were.
	MispredictedRate *float64 `json:"mispredicted_rate"`
	// RowCount is the number of rows before Options.Limit.
	RowCount int         `json:"row_count"`
	Rows     []BranchRow `json:"rows"`
	// Loops are the rows that close a loop; each count is of its repetitions.
	Loops       []BranchRow     `json:"loops"`
	Warnings    []string        `json:"-"`
	Diagnostics diagnostic.List `json:"-"`
}

// A BranchRow is one edge. Samples and Value both count its branch records.
type BranchRow struct {
	Name             string             `json:"name"`
	DSO              string             `json:"dso"`
	Samples          int64              `json:"samples"`
	Value            int64              `json:"value"`
	Share            float64            `json:"share"`
	Aliases          []string           `json:"aliases"`
	Confidence       profile.Confidence `json:"confidence"`
	From             BranchEnd          `json:"from"`
	To               BranchEnd          `json:"to"`
	MispredictedRate *float64           `json:"mispredicted_rate"`
}

// A BranchEnd is a branch's source or target.
type BranchEnd struct {
	// Name is FUNCTION+OFFSET, or without a symbol DSO+OFFSET.
	Name string `json:"name"`
	DSO  string `json:"dso"`
	// Offset is in the file, in hex.
	Offset string `json:"offset"`
	// Line is FILE:LINE, or empty.
	Line string `json:"line"`
}

// TopBranches ranks the edges of counts, which Counts.Edges has returned. A
// filter on files or functions keeps the branches that start in them.
func TopBranches(counts *lbr.Counts, edges []lbr.Edge, opts Options) *TopBranchesResult {
	result := &TopBranchesResult{
		Event: counts.Event, By: ByBranch, Source: counts.Source, Samples: counts.Samples(), Rows: []BranchRow{}, Loops: []BranchRow{},
	}
	var kept []lbr.Edge
	var judged, mispredicted int64
	keeps := opts.CodeKeeper()
	for _, edge := range edges {
		if keeps(edge.From.Mapping, edge.From.Symbol) {
			kept = append(kept, edge)
			result.Total, judged, mispredicted = result.Total+edge.Count, judged+edge.Judged, mispredicted+edge.Mispredicted
		}
	}
	// Some tracers mark every branch as predicted. No real run has no miss at all.
	known := slices.ContainsFunc(edges, func(edge lbr.Edge) bool { return edge.Mispredicted > 0 })
	rate := func(mispredicted, judged int64) *float64 {
		if !known || judged == 0 {
			return nil
		}
		return new(float64(mispredicted) / float64(judged))
	}
	result.RowCount, result.MispredictedRate = len(kept), rate(mispredicted, judged)
	room := func(rows []BranchRow) bool { return opts.Limit == 0 || len(rows) < opts.Limit }
	for _, edge := range kept {
		loop := edge.Loop != profile.Unknown && room(result.Loops)
		if !loop && !room(result.Rows) {
			continue
		}
		row := branchRow(edge, opts)
		row.Share, row.MispredictedRate = fraction(float64(edge.Count), float64(result.Total)), rate(edge.Mispredicted, edge.Judged)
		if room(result.Rows) {
			result.Rows = append(result.Rows, row)
		}
		row.Confidence = edge.Loop
		if loop {
			result.Loops = append(result.Loops, row)
		}
	}
	switch {
	case len(edges) == 0:
		result.Diagnostics.Add(warn.EveryStackEmpty.New())
	case len(kept) == 0:
		result.Diagnostics.Add(warn.FiltersKeepNoBranch.New())
	}
	result.Warnings = result.Diagnostics.Messages()
	return result
}

func branchRow(edge lbr.Edge, opts Options) BranchRow {
	from, to := branchEnd(edge.From, opts), branchEnd(edge.To, opts)
	row := BranchRow{
		Name: from.Name + " -> " + to.Name, DSO: from.DSO, Samples: edge.Count, Value: edge.Count, Aliases: []string{},
		Confidence: min(edge.From.Confidence, edge.To.Confidence), From: from, To: to,
	}
	if edge.From.Symbol != nil {
		row.Aliases = opts.spellAll(edge.From.Symbol.Aliases)
	}
	return row
}

func branchEnd(l *profile.Location, opts Options) BranchEnd {
	offset := l.Address
	if l.Mapping != nil {
		offset = l.Mapping.FileOffset(l.Address)
	}
	end := BranchEnd{DSO: l.Mapping.DSO(), Offset: fmt.Sprintf("%#x", offset)}
	switch symbol := l.Symbol; {
	case symbol == nil:
		end.Name = end.DSO + "+" + end.Offset
	case l.LinkAddress == 0 || l.LinkAddress < symbol.Start:
		end.Name = fmt.Sprintf("%s (%s)", opts.spell(symbol.Name), end.Offset)
	default:
		end.Name = fmt.Sprintf("%s+%#x", opts.spell(symbol.Name), l.LinkAddress-symbol.Start)
	}
	if len(l.Frames) > 0 && l.Frames[0].Line != 0 {
		end.Line = fmt.Sprintf("%s:%d", l.Frames[0].File, l.Frames[0].Line)
	}
	return end
}

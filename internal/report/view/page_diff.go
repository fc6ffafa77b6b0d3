package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/cause"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// A pair is two sides, as the figures and tables of a page show them.
type pair struct {
	sides [2]string
	// scope tells it from the page's other pairs.
	scope string
	// costs are what a share of 1 stands for on each side, or 0 if the machine's drift hides that.
	costs [2]float64
	// costError is the half-width of the interval of their ratio.
	costError float64
	// seconds is the time that a cost of 1 takes, or 0.
	seconds float64
	// timed is set if the costs come from a timing, which is a better measure than the recordings' own.
	timed bool
	// ofGap has the functions to which the conclusion gives a part of the gap.
	ofGap map[string]float64
}

// called is a side in a sentence. Only an investigation has scopes, and builds for sides.
func (p pair) called(side int) string {
	if p.scope == "" {
		return p.sides[side]
	}
	return "the " + p.sides[side] + " build"
}

func (p pair) comparison() render.Comparison {
	c := render.Comparison{Scope: render.Printable(p.scope)}
	if p.costs[0] > 0 && p.seconds > 0 {
		c.Seconds = []float64{p.costs[0] * p.seconds, p.costs[1] * p.seconds}
	}
	return c
}

// recordedPair takes the costs from the recordings, by the rule of the table's time per run.
func recordedPair(diff *compare.DiffResult, sides [2]string, scope string) pair {
	p := pair{sides: sides, scope: scope}
	if diff.Pictures == nil || diff.Common == nil || diff.Common.Cause == compare.CauseUnknown {
		return p
	}
	for _, row := range diff.Pictures.Rows {
		if row.ValueDelta != nil && row.ValueDeltaCI != nil {
			p.costs = [2]float64{p.costs[0] + *row.BaseValue, p.costs[1] + *row.TestValue}
			p.costError = math.Hypot(p.costError, (row.ValueDeltaCI[1]-row.ValueDeltaCI[0])/2)
		}
	}
	p.costError /= cmp.Or(p.costs[0], 1)
	if diff.Common.Cause == compare.CauseChance && diff.Common.OfReference {
		p.costs[1] /= diff.Common.Ratio
	}
	if diff.Base.Unit == "nanoseconds" {
		p.seconds = 1e-9
	}
	return p
}

var diffVerdicts = map[compare.Verdict]string{
	compare.Different: "The profiles differ.", compare.Same: "The profiles are the same.",
	compare.Inconclusive: "Whether the profiles differ is unknown.",
}

// diffPage describes a diff for HTML. causes may be nil.
func diffPage(diff *compare.DiffResult, causes *cause.Table) render.Document {
	base, test := diffSides(diff)
	p := recordedPair(diff, [2]string{base, test}, "")
	cards := render.Cards{{Title: "The distance", Blocks: []render.Block{render.Paragraph(diff.Reason), p.facts(diff)}}}
	if moved := p.largestChanges(diff); len(moved.Rows) > 0 {
		cards = append(cards, render.Section{Title: "The largest changes", Blocks: []render.Block{render.Figure{Plot: moved}}})
	}
	doc := render.Document{Blocks: []render.Block{render.Verdict{Text: diffVerdicts[diff.Verdict]}, cards}}
	if causes != nil {
		// The table of every row has the time per run, with the drift taken out where it can be.
		doc.Add(render.Heading("Causes"))
		doc.Add(p.causes(causes)...)
	}
	doc.Add(p.profiles(diff)...)
	return doc
}

func (p pair) facts(diff *compare.DiffResult) render.Facts {
	facts := slices.DeleteFunc(diffFacts(diff), func(f render.Fact) bool { return f.Name == "verdict" })
	facts[0].Name, facts[1].Name = p.sides[0], p.sides[1]
	return facts
}

// largestChanges are in cost where that is known, since a share can fall while its time grows.
func (p pair) largestChanges(diff *compare.DiffResult) *render.Intervals {
	const most = 5
	plot, rows := &render.Intervals{Axis: "share in " + p.sides[1] + ", less that in " + p.sides[0]}, diff.Rows
	if p.costs[0] > 0 {
		plot.Axis, rows = "per run, as a part of all in "+p.sides[0], nil
		larger := func(a, b compare.DiffRow) int { return cmp.Compare(math.Abs(*b.ValueDelta), math.Abs(*a.ValueDelta)) }
		for _, row := range diff.Pictures.Rows {
			if row.ValueDeltaCI != nil {
				at, _ := slices.BinarySearchFunc(rows, row, larger)
				rows = slices.Insert(rows, at, row)[:min(len(rows)+1, most)]
			}
		}
	}
	for _, row := range rows[:min(len(rows), most)] {
		e := render.Estimate{Label: functionLabel(row.Label, diff.By), Value: render.Optional(row.Delta, render.Change)}
		e.Interval = row.DeltaCI
		if whole := p.costs[0]; whole > 0 {
			e.Value = render.Number(*row.ValueDelta/whole, amount(*row.ValueDelta, diff.Base.Unit).Text).Signed()
			e.Interval = &[2]float64{row.ValueDeltaCI[0] / whole, row.ValueDeltaCI[1] / whole}
		}
		if e.Value = toned(e.Value, row); math.Abs(e.Value.Value) > 0 {
			plot.Rows = append(plot.Rows, e)
		}
	}
	return plot
}

// profiles are the figures and tables of a diff.
func (p pair) profiles(diff *compare.DiffResult) []render.Block {
	blocks := append(p.figures(diff.Pictures, diff.By), p.table(diff))
	if notes := diffNotes(diff); len(notes) > 0 && p.timed {
		blocks = append(blocks, render.List{notes[0], "'per run' comes from the shares and the timed runs. Causes has the intervals."})
	} else if len(notes) > 0 {
		blocks = append(blocks, notes)
	}
	blocks = append(blocks, branchBlocks(diff.Branches, p.sides[0], p.sides[1])...)
	facts := measureFacts(diff.Measures)
	return append(blocks, onlyIf(len(facts) > 0, render.Heading("Other measures"), facts)...)
}

// ownTitles say how a grouping counts a function's own share, and which lines are its own.
func ownTitles(by compare.Grouping) (share, lines string) {
	switch by {
	case compare.ByFunction:
		return "Own share, with the code inlined into it", "Hot lines of its machine code"
	case compare.ByInline:
		return "Own share, wherever it was inlined", "Hot lines, wherever it was inlined"
	}
	return "Own share", "Hot lines"
}

func (p pair) table(diff *compare.DiffResult) *render.Table {
	table, rows := diffTable(diff), diff.Rows
	if diff.Pictures != nil {
		rows = diff.Pictures.Rows
	}
	if at := slices.Index(table.Columns, "per run"); at >= 0 {
		p.showTime(table, at, rows)
	}
	copy(table.Columns, p.sides[:])
	labels := make([]compare.Label, len(rows))
	table.Details = make([]render.Detail, len(rows))
	for i, row := range rows {
		labels[i], table.Details[i] = row.Label, labelDetail(row.Label, ofShare(row))
		table.Details[i].Functions = append(table.Details[i].Functions, row.Partners...)
	}
	p.about(table, labels, diff.By)
	return table
}

// showTime moves the colour from the change in share to that in time, which it is about, and takes that from the timing.
func (p pair) showTime(table *render.Table, perRun int, rows []compare.DiffRow) {
	const change = 2
	table.Columns[change] = "change in share"
	for i, row := range rows {
		cells := table.Rows[i]
		if p.timed && row.ValueDelta != nil {
			row.ValueDelta = new(1e9 * p.seconds * (p.costs[1]**row.TestShare - p.costs[0]**row.BaseShare))
			cells[perRun] = amount(*row.ValueDelta, "nanoseconds").Signed()
		}
		if row.ValueDelta != nil {
			cells[change].Tone, cells[perRun] = render.Plain, toned(cells[perRun], row)
		}
	}
	if p.timed {
		dropColumns(table, perRun+1, perRun+2)
	}
}

// ofShare says what a row's explanation is about, since its time may have gone the other way.
func ofShare(row compare.DiffRow) string {
	if rest, found := strings.CutPrefix(row.Explanation, row.Name+" "); found {
		return "Its share " + rest
	}
	return row.Explanation
}

// about makes a table that starts with each side's share, and ends with the name, a part of the functions' places.
func (p pair) about(table *render.Table, labels []compare.Label, by compare.Grouping) {
	about := &render.About{
		Comparison: p.comparison(), Column: len(table.Columns) - 1, Topic: render.TimeTopic, Bars: []int{0, 1}, Unquoted: unquoted,
	}
	about.Title, about.DetailTitle = ownTitles(by)
	for _, label := range labels {
		about.Functions = append(about.Functions, functionOf(label.Name, label.DSO))
	}
	table.About, table.DetailColumns = about, lineColumns(p.sides[:]...)
}

func dropColumns(table *render.Table, from, to int) {
	table.Columns = slices.Delete(table.Columns, from, to)
	for i, row := range table.Rows {
		table.Rows[i] = slices.Delete(row, from, to)
	}
}

// causes is the table of losses, and what the functions' places learn from it. Only a timing gives a loss as a time.
func (p pair) causes(causes *cause.Table) []render.Block {
	table := causeTable(causes, p.sides[0], p.sides[1])
	if at := slices.Index(table.Columns, "time lost"); at >= 0 && !p.timed {
		dropColumns(table, at, at+1)
	}
	table.About = &render.About{Comparison: p.comparison(), Column: len(table.Columns) - 1, Functions: make([]string, len(table.Rows))}
	loss := p.hiddenTable(render.TimeTopic, "Loss, as a part of the whole cost of "+p.called(0), "", "±", "", "", "")
	heat := p.hiddenTable(render.HeatTopic, "What the compiler made of it", p.sides[0], p.sides[1])
	decisions := p.hiddenTable(render.CompilerTopic, fmt.Sprintf("In %s, against %s", p.called(1), p.called(0)))
	var decided []render.Block
	for i, row := range causes.Rows {
		label := render.Label{Text: causeName(row), Function: functionOf(row.Name, row.DSO)}
		table.About.Functions[i] = label.Function
		var time, ofGap render.Cell
		if p.timed && row.TimeLost != nil {
			time = table.Rows[i][2]
		}
		if share, named := p.ofGap[row.Name]; named {
			ofGap = render.Text("(" + wholePercent(share).Text + " of the gap, by the recordings)")
		}
		doubt := map[bool]string{false: "may be noise"}[row.Significant]
		addAbout(loss, label, render.Detail{}, table.Rows[i][0], table.Rows[i][1], time, render.Text(doubt), ofGap)
		label.Text = qualified(label.Function, row.Source, nil)
		if row.BaseHeat != "" || row.TestHeat != "" {
			addAbout(heat, label, render.Detail{}, render.Text(cmp.Or(string(row.BaseHeat), "unknown")),
				render.Text(cmp.Or(string(row.TestHeat), "unknown")))
		}
		if len(row.Decisions) > 0 {
			addAbout(decisions, label, decisionDetail(row))
			text := row.Name + ": " + decisionsText(row) + "."
			decided = append(decided, render.Claim{Text: text, Functions: causeNames(causes.Rows[i : i+1])})
		}
	}
	legend := fmt.Sprintf("A loss in %s is a part of the whole cost of %s, with its 95%% interval, and counts the function wherever "+
		"it was inlined. Marking one real allows for the number of rows.", p.called(1), p.called(0))
	return slices.Concat([]render.Block{render.Paragraph(legend), table, loss, causeNames(causes.Rows)}, unlessEmpty(heat),
		unlessEmpty(decisions), onlyIf(len(decided) > 0, render.Section{Title: "What the compiler did differently", Blocks: decided}))
}

func decisionDetail(row cause.Row) (detail render.Detail) {
	for _, d := range row.Decisions {
		detail.Notes = words.AppendNew(detail.Notes, d.Phrase()+".")
		detail.Functions = append(detail.Functions, d.Callee, d.Function)
	}
	return detail
}

// hiddenTable starts a table that only the functions' places show.
func (p pair) hiddenTable(topic render.Topic, title string, columns ...string) *render.Table {
	return &render.Table{
		Columns: append(columns, "function"),
		About:   &render.About{Comparison: p.comparison(), Column: len(columns), Topic: topic, Title: title, Hidden: true},
	}
}

func addAbout(table *render.Table, label render.Label, detail render.Detail, cells ...render.Cell) {
	table.Add(append(cells, render.Text(label.Text))...)
	table.About.Functions, table.Details = append(table.About.Functions, label.Function), append(table.Details, detail)
}

// functionOf is the name under which a row has its place. Code without a name has one for each file.
func functionOf(name, dso string) string {
	if name == "[unknown]" && dso != "" && dso != name {
		return name + " in " + dso
	}
	return name
}

func functionLabel(label compare.Label, by compare.Grouping) render.Label {
	return render.Label{Text: labelCell(label, by).FullText(), Function: functionOf(label.Name, label.DSO)}
}

// direction is which way a row really moved: in time if that was measured, and else in share.
func direction(row compare.DiffRow) render.Trend {
	if row.Significant == nil || !*row.Significant {
		return render.Steady
	}
	return render.Trend(math.Copysign(float64(render.Grew), *cmp.Or(row.ValueDelta, row.Delta)))
}

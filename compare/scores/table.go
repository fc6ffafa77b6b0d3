package scores

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// A table is CSV or one of its kin, on its way into a source.
type table struct {
	*source
	*layout
	notation notation
	// units holds the units of the columns.
	units           []string
	absent, skipped []string
	// titled is the direction that a line above the table states.
	titled Direction
}

func (s *source) readTable(lines []string) error {
	o, err := outlineOf(lines)
	if slices.Contains(lines, "|===") {
		return unknownFormat("it is a table in AsciiDoc")
	}
	// Whoever names the format or a column vouches for the table.
	if doubt := o.doubt(); doubt != "" && (len(o.body) == 0 || s.Format == "" && len(s.Roles) == 0) {
		if err != nil {
			doubt = "as a table, " + err.Error()
		}
		return unknownFormat("%s", doubt)
	}
	names, rows := o.header, o.body
	if names == nil {
		if names, rows, err = s.nameColumns(rows); err != nil {
			return err
		}
	}
	t := &table{source: s, notation: notation{given: s.Decimal, distrustPoint: o.delimiter == ';'}, units: make([]string, len(names))}
	t.titled = titleDirection(lines, o)
	for i, name := range names {
		_, t.units[i] = splitUnit(name)
	}
	if len(rows) > 0 && rows[0].Count(isBareUnit)+rows[0].Count(isBracketed) >= rows[0].Count(isFilled) && rows[0].Count(isNumber) == 0 {
		for i := range names {
			t.units[i] = cmp.Or(strings.Trim(rows[0].Cell(i), "()[]"), t.units[i])
		}
		rows = rows[1:]
	}
	t.layout, err = s.layOut(names, rows)
	if err != nil {
		return err
	}
	return t.read(rows)
}

// titleDirection is what the titles and comments say, if they agree.
func titleDirection(lines []string, o outline) (direction Direction) {
	for _, line := range lines[:o.start-1] {
		for _, said := range statement().FindAllString(line, -1) {
			if direction != "" && direction != statedDirection(said) {
				return ""
			}
			direction = statedDirection(said)
		}
	}
	return direction
}

// nameColumns makes up the header of a table that has none.
func (s *source) nameColumns(rows []row) ([]string, []row, error) {
	first := rows[0]
	texts := slices.IndexFunc(first.Cells, isNumber)
	switch {
	case texts == 0 && len(rows) == 1: // a list on one line
		rows = nil
		for _, cell := range first.Cells {
			if isFilled(cell) {
				rows = append(rows, row{Line: first.Line, Cells: []string{cell}})
			}
		}
	case texts == 0 && first.Count(isFilled) > 1, texts > 3:
		return nil, nil, fmt.Errorf("line %d: the columns have no names; add a header such as base,test or label,value", first.Line)
	case texts == 0 && s.Decimal == 0 &&
		!slices.ContainsFunc(rows, func(r row) bool { return strings.Count(r.Cell(0), ",") != 1 || strings.ContainsAny(r.Cell(0), ". ") }):
		return nil, nil, fmt.Errorf("line %d: %q is ambiguous: it may be one number or two columns; "+
			"say --decimal comma or --decimal point, or add a header", first.Line, first.Cell(0))
	}
	names := [][]string{{}, {roleLabel}, {roleBenchmark, roleLabel}, {roleBenchmark, roleMetric, roleLabel}}[texts]
	if texts == 0 || len(first.Cells) == texts+1 {
		names = append(names, roleValue)
	}
	for texts > 0 && len(names) < len(first.Cells) {
		names = append(names, "run"+strconv.Itoa(len(names)-texts+1))
	}
	if texts > 0 {
		s.warn(warn.ColumnsWithoutHeader.New(words.List(names, 6)))
	}
	return names, rows, nil
}

func (t *table) read(rows []row) error {
	numeric := slices.Concat(t.with(roleValue), t.with(roleSD))
	labelled := map[string]int{}
	for _, r := range rows {
		labelled[t.text(r, roleLabel)]++
		for _, column := range numeric {
			t.notation.learn(r.Cell(column))
		}
	}
	for _, r := range rows {
		if t.isAside(r, labelled) {
			t.skipped = append(t.skipped, strconv.Itoa(r.Line))
		} else if err := t.readRow(r); err != nil {
			return fmt.Errorf("line %d: %w", r.Line, err)
		}
	}
	if len(t.absent) > 0 {
		t.warn(warn.CellsNotFinite.New(words.Count(len(t.absent), "cell"), words.List(slices.Compact(t.absent), 5)))
	}
	if len(t.skipped) > 0 {
		t.warn(warn.RemarkSkipped.New(words.List(t.skipped, 5)))
	}
	return nil
}

// isAside recognises remarks, and the totals that a spreadsheet puts below its data.
func (t *table) isAside(r row, labelled map[string]int) bool {
	at := slices.IndexFunc(r.Cells, isFilled)
	first := r.Cells[at]
	if t.has(roleLabel) && r.Count(isAbsent) == len(r.Cells) {
		return true
	}
	if r.Count(isFilled) == 1 && len(t.names) > 1 && !isNumber(first) && !isAbsent(first) && !isFailure(first) {
		return at >= len(t.roles) || t.roles[at] != roleValue || strings.Contains(first, " ")
	}
	if !isOneOf(strings.TrimSuffix(first, ":"), "total", "totals", "sum", "mean", "average", "avg", "median", "geomean", "min", "max", "sd",
		"stdev", "stddev") {
		return false
	}
	if labelled[first] > 1 { // a side that is called "max" has more than one row
		return false
	}
	// A benchmark may be called Total, but then its row is whole.
	return at >= len(t.roles) || t.roles[at] != roleBenchmark && t.roles[at] != roleMetric || t.has(roleLabel) && t.text(r, roleLabel) == ""
}

// text joins the cells of the columns that have a role.
func (t *table) text(r row, role string) string {
	var parts []string
	for _, column := range t.with(role) {
		if cell := r.Cell(column); role == roleBenchmark && isNumber(cell) {
			parts = append(parts, t.names[column]+"="+cell)
		} else if cell != "" {
			parts = append(parts, cell)
		}
	}
	return strings.Join(parts, " ")
}

func (t *table) readRow(r row) error {
	if len(r.Cells) > len(t.names) && slices.ContainsFunc(r.Cells[len(t.names):], isFilled) {
		return fmt.Errorf("it has %d cells but the header has %d; quote any number or name that has the separator in it", len(r.Cells),
			len(t.names))
	}
	for _, role := range []string{roleBenchmark, roleMetric, roleLabel} {
		if t.has(role) && t.text(r, role) == "" {
			return fmt.Errorf("its %s is empty; fill it in, since it may or may not be that of the row above", t.names[t.with(role)[0]])
		}
	}
	failed, err := t.failed(r)
	if err != nil {
		return err
	}
	for _, column := range t.with(roleValue) {
		key, unit := t.key(r, column)
		t.direct(key, r, column)
		switch cell := r.Cell(column); {
		case failed && (cell != "" || len(t.with(roleValue)) == 1), isFailure(cell):
			t.at(key).Failed++
		case isAbsent(cell):
			t.at(key) // so that the side is known, even without values
			if t.meaning != Metrics || len(t.with(roleValue)) == 1 || cell != "" && cell != "n/a" {
				t.absent = append(t.absent, strconv.Itoa(r.Line))
			}
		default:
			if err := t.readValue(r, key, cell, unit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *table) failed(r row) (bool, error) {
	switch status := t.text(r, roleStatus); {
	case isOneOf(status, "", "ok", "pass", "passed", "success", "succeeded", "true", "yes"):
		return false, nil
	case isFailure(status), isOneOf(status, "false", "no"):
		return true, nil
	case isNumber(status): // an exit code, unless the column is called "pass"
		return (status == "0") == isOneOf(t.names[t.with(roleStatus)[0]], "pass", "passed"), nil
	default:
		return false, fmt.Errorf("%q is neither a number nor a pass or a failure; --column %s=ignore skips its column", status,
			t.names[t.with(roleStatus)[0]])
	}
}

// key names the series of a cell, and finds the unit that its row or column gives.
func (t *table) key(r row, column int) (seriesKey, string) {
	key := seriesKey{cmp.Or(t.text(r, roleBenchmark), defaultBenchmark), t.text(r, roleMetric), t.text(r, roleLabel)}
	_, metricUnit := splitUnit(key.metric)
	switch name := t.names[column]; {
	case t.meaning == Sides:
		key.label, _ = splitUnit(name)
	case t.meaning == Metrics && (key.metric == "" || len(t.with(roleValue)) > 1):
		key.metric = strings.TrimSpace(key.metric + " " + name)
	}
	key.metric = cmp.Or(key.metric, roleValue)
	return key, cmp.Or(usualSpelling(withoutStatement(t.text(r, roleUnit))), metricUnit, t.units[column])
}

// direct notes a direction that the column's heading, the row's column "better" or a title states.
func (t *table) direct(key seriesKey, r row, column int) {
	var byRow, byTitle Direction
	if at := slices.IndexFunc(t.names, func(name string) bool { return isOneOf(name, "better") }); at >= 0 {
		byRow = cmp.Or(statedDirection(r.Cell(at)), statedDirection(r.Cell(at)+" is better"))
	}
	if !t.has(roleMetric) && (t.meaning != Metrics || len(t.with(roleValue)) == 1) { // of several metrics, it may mean any
		byTitle = t.titled
	}
	series := t.at(key)
	series.stated = cmp.Or(series.stated, statedDirection(t.names[column]), byRow, statedDirection(t.text(r, roleUnit)), byTitle)
}

func (t *table) readValue(r row, key seriesKey, cell, unit string) error {
	cell, spread := cutSpread(cell)
	number, ownUnit := cutUnit(cell)
	value, err := t.notation.parse(number)
	if err != nil {
		return err
	}
	if factor, ok := conversion(ownUnit, unit); ok && ownUnit != "" {
		value *= factor
	} else {
		unit = cmp.Or(ownUnit, unit)
	}
	if spread = cmp.Or(spread, t.text(r, roleSD)); !isAbsent(spread) && t.has(roleCount) {
		sd, sdErr := t.deviation(spread, value, cmp.Or(ownUnit, unit), unit)
		n, countErr := t.notation.parse(t.text(r, roleCount))
		return cmp.Or(errors.Join(sdErr, countErr), t.addSummary(key, unit, n, value, sd))
	} else if !isAbsent(spread) {
		t.warn(warn.CountUnknown.New())
	}
	if block := t.text(r, rolePair); block != "" {
		series := t.at(key)
		series.Blocks, series.Session = append(series.Blocks, block), "table"
	}
	return t.add(key, unit, value)
}

// deviation reads a spread, which may be a percentage of the mean, and brings it to the series' unit.
func (t *table) deviation(spread string, mean float64, meanUnit, unit string) (float64, error) {
	number, own := cutUnit(spread)
	sd, err := t.notation.parse(number)
	if own == "%" && unit != "%" {
		return math.Abs(sd * mean / 100), err
	}
	if columns := t.with(roleSD); own == "" && len(columns) > 0 {
		own = t.units[columns[0]]
	}
	if factor, ok := conversion(cmp.Or(own, meanUnit), unit); ok {
		sd *= factor
	}
	return sd, err
}

// Package view describes each command's result as a document, from which
// package render writes every format.
package view

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/stream/words"
)

// columns builds a table one column at a time, for tables whose columns vary.
type columns[Row any] struct {
	rows  []Row
	table *render.Table
}

func newColumns[Row any](rows []Row) columns[Row] {
	const usualColumns = 8
	table := &render.Table{Rows: make([][]render.Cell, len(rows))}
	for i := range rows {
		table.Rows[i] = make([]render.Cell, 0, usualColumns)
	}
	return columns[Row]{rows, table}
}

// allColumns is newColumns for a table that holds every row if there are
// pictures. Only HTML then shows more than the listed ones.
func allColumns[Row any](listed []Row, pictures *compare.Pictures[Row]) columns[Row] {
	if pictures == nil {
		return newColumns(listed)
	}
	c := newColumns(pictures.Rows)
	c.table.Brief = len(listed)
	return c
}

func (c columns[Row]) add(name string, cell func(Row) render.Cell) {
	c.table.Columns = append(c.table.Columns, name)
	for i, row := range c.rows {
		c.table.Rows[i] = append(c.table.Rows[i], cell(row))
	}
}

// addUnlessBlank adds a column of text if any row has something to say in it.
func (c columns[Row]) addUnlessBlank(name string, text func(Row) string) {
	if slices.ContainsFunc(c.rows, func(row Row) bool { return text(row) != "" && text(row) != "[unknown]" }) {
		c.add(name, func(row Row) render.Cell { return render.Text(text(row)) })
	}
}

// csvTable starts the table that CSV holds. header names its columns, between spaces.
func csvTable(header string) *render.Table {
	return &render.Table{CSVOnly: true, Columns: strings.Fields(header)}
}

// unlessEmpty returns a table if it has rows.
func unlessEmpty(table *render.Table) []render.Block {
	return onlyIf(len(table.Rows) > 0, table)
}

func onlyIf(wanted bool, blocks ...render.Block) []render.Block {
	if !wanted {
		return nil
	}
	return blocks
}

// knownFact is a fact, or none where the value is nil.
func knownFact[T any](name string, value *T, show func(T) render.Cell) render.Facts {
	if value == nil {
		return nil
	}
	return render.Facts{{Name: name, Value: show(*value)}}
}

// moreRows says how many rows -n cut, if any.
func moreRows(shown, all int) []render.Block {
	return onlyIf(shown < all, render.Paragraph(words.Count(all-shown, "more row")+"; -n 0 lists all."))
}

// cutRows is moreRows for a table from allColumns.
func cutRows[Row any](pictures *compare.Pictures[Row], shown, all int) []render.Block {
	if pictures == nil {
		return moreRows(shown, all)
	}
	return []render.Block{render.NotHTML(moreRows(shown, all)...)}
}

// amount is an event's value in a unit that suits its size.
func amount(value float64, unit string) render.Cell {
	switch size := math.Abs(value); {
	case unit == "nanoseconds" && size >= 1e9:
		return render.Number(value, fmt.Sprintf("%.2f s", value/1e9))
	case unit == "nanoseconds":
		return render.Number(value, fmt.Sprintf("%.1f ms", value/1e6))
	case unit == "" || unit == "count":
		return render.Number(value, words.Number(int64(math.Round(value))))
	}
	return render.Number(value, words.Number(int64(math.Round(value)))+" "+unit)
}

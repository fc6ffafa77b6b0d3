package render

import (
	"cmp"
	"slices"
)

// The widths below which a column of text says too little: any, and one that holds names.
const (
	leastText = 10
	leastName = 18
)

func widestText(columns []*textColumn) (widest *textColumn) {
	for _, c := range columns {
		if !c.numeric && (widest == nil || c.natural >= widest.natural) {
			widest = c
		}
	}
	return widest
}

// least is how narrow a column may get. Numbers are never cut.
func (c *textColumn) least(isWidest bool) int {
	switch {
	case c.numeric:
		return c.natural
	case isWidest, c.leading:
		return min(c.natural, leastName)
	}
	return min(c.natural, leastText)
}

func fits(columns []*textColumn, width int) bool {
	widest := widestText(columns)
	for _, c := range columns {
		width -= c.least(c == widest) + len(gutter)
	}
	return width+len(gutter) >= 0
}

// squeeze narrows the text until the columns fit. The widest column mostly holds the names.
// The others yield before it, until most of their cells would be cut.
func squeeze(columns []*textColumn, width int) {
	widest, excess := widestText(columns), -width-len(gutter)
	for _, c := range columns {
		c.width = min(c.natural, max(width, c.least(c == widest)))
		excess += c.width + len(gutter)
	}
	slack := func(c *textColumn) int {
		switch {
		case c.width <= c.least(c == widest):
			return 0
		case c == widest:
			return c.width
		case c.width <= c.usual+1:
			return c.width + 1
		}
		return 3 * c.width
	}
	for ; excess > 0 && len(columns) > 0; excess-- {
		if c := slices.MaxFunc(columns, func(a, b *textColumn) int { return cmp.Compare(slack(a), slack(b)) }); slack(c) > 0 {
			c.width--
		}
	}
}

// panels divides a table that cannot fit into several, one below another. Each has the
// columns that name the rows: the text that the table starts with, or else its last text.
func panels(columns []*textColumn, spare []string, width int) (all [][]*textColumn) {
	if fits(columns, width) {
		return [][]*textColumn{columns}
	}
	keys := columns[:max(slices.IndexFunc(columns, func(c *textColumn) bool { return !c.leading }), 0)]
	for _, c := range slices.Backward(columns) {
		if len(keys) == 0 && !c.numeric {
			keys = []*textColumn{c}
		}
	}
	with := func(others ...*textColumn) []*textColumn {
		return slices.DeleteFunc(slices.Clone(columns), func(c *textColumn) bool {
			return !slices.Contains(keys, c) && !slices.Contains(others, c)
		})
	}
	first := slices.DeleteFunc(slices.Clone(columns), func(c *textColumn) bool { return slices.Contains(keys, c) })
	var second []*textColumn
	for _, name := range spare {
		if fits(with(first...), width) {
			break
		}
		if i := slices.IndexFunc(first, func(c *textColumn) bool { return c.cells[0].Text == name }); i >= 0 {
			second = append(second, first[i])
			first = slices.Delete(first, i, i+1)
		}
	}
	for _, rest := range [][]*textColumn{first, second} {
		for len(rest) > 0 {
			count := 1
			for count < len(rest) && fits(with(rest[:count+1]...), width) {
				count++
			}
			all, rest = append(all, with(rest[:count]...)), rest[count:]
		}
	}
	if len(all) == 0 {
		return [][]*textColumn{columns}
	}
	return all
}

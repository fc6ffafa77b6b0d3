package render

import (
	"cmp"
	"math"
	"strconv"

	"github.com/proflens/proflens/internal/stream/words"
)

// A Cell is one value: text for people and, for a number, its exact value for
// CSV and for sorting.
type Cell struct {
	Text string
	// Full, unless it is empty, is Text with its names in full. CSV holds it.
	Full string
	// Value is NaN for a number that was not measured.
	Value   float64
	Numeric bool
	Tone    Tone
	// Ditto marks a leading cell that repeats the one above. Text and Markdown leave it blank.
	Ditto bool
}

// A Tone colours a cell. The text must carry the same meaning without it.
type Tone uint8

// The tones.
const (
	Plain Tone = iota
	Good
	Bad
)

// In returns the cell in a tone.
func (c Cell) In(tone Tone) Cell {
	c.Tone = tone
	return c
}

// Text is a cell of text.
func Text(text string) Cell { return Cell{Text: text} }

// Name is a cell that shows a short name, and carries the full one.
func Name(short, full string) Cell {
	if short == full {
		return Text(full)
	}
	return Cell{Text: short, Full: full}
}

// FullText is the text with its names in full.
func (c Cell) FullText() string { return cmp.Or(c.Full, c.Text) }

// NA is a number that was not measured.
func NA() Cell { return Cell{Text: "n/a", Numeric: true, Value: math.NaN()} }

// Number is a value with the text that stands for it. NaN and infinities are NA.
func Number(value float64, text string) Cell {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return NA()
	}
	return Cell{Text: text, Numeric: true, Value: value}
}

// Int is a count.
func Int[T ~int | ~int64 | ~uint64](n T) Cell { return Number(float64(n), words.Number(n)) }

// Float is a number with a fixed count of decimals.
func Float(value float64, decimals int) Cell {
	return Number(value, strconv.FormatFloat(value, 'f', decimals, 64))
}

// Percent shows a fraction of 1 as a percentage.
func Percent(fraction float64) Cell {
	return Number(fraction, strconv.FormatFloat(100*fraction, 'f', 2, 64)+"%")
}

// Change is Percent with a sign.
func Change(fraction float64) Cell { return Percent(fraction).Signed() }

// Signed puts a plus before a positive number.
func (c Cell) Signed() Cell {
	if c.Value > 0 {
		c.Text = "+" + c.Text
	}
	return c
}

// Optional is NA for nil, and otherwise the cell that show makes.
func Optional[T any](value *T, show func(T) Cell) Cell {
	if value == nil {
		return NA()
	}
	return show(*value)
}

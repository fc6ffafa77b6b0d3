// Package words puts numbers and lists into sentences.
package words

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Number writes n with commas between the thousands.
func Number[T ~int | ~int64 | ~uint64](n T) string {
	digits := fmt.Sprintf("%d", n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count writes "1 sample" or "2,000 samples", for a noun with a regular plural.
func Count[T ~int | ~int64 | ~uint64](n T, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "ch"), strings.HasSuffix(noun, "x"):
		noun += "es"
	case strings.HasSuffix(noun, "ry"), strings.HasSuffix(noun, "py"), strings.HasSuffix(noun, "dy"):
		noun = noun[:len(noun)-1] + "ies"
	default:
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Percent writes a fraction of 1 to a tenth of a percent. It never rounds a
// part to nothing or to the whole.
func Percent(fraction float64) string {
	switch {
	case fraction > 0 && fraction < 0.0005:
		return "<0.1%"
	case fraction < 1 && fraction >= 0.9995:
		return ">99.9%"
	}
	return strings.TrimSuffix(strconv.FormatFloat(100*fraction, 'f', 1, 64), ".0") + "%"
}

// List writes "a, b and c", or "a, b and 7 more" when there are more than most items.
func List(items []string, most int) string {
	if len(items) > most {
		return fmt.Sprintf("%s and %s more", strings.Join(items[:most], ", "), Number(len(items)-most))
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// AppendNew adds to a list the items that it lacks, so that nothing is said twice.
func AppendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

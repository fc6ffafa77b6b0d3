package render

import (
	"fmt"
	"io"
)

// A Format is a value of --format.
type Format string

// The formats.
const (
	FormatText     Format = "text"
	FormatJSON     Format = "json"
	FormatMarkdown Format = "markdown"
	FormatCSV      Format = "csv"
	FormatHTML     Format = "html"
)

// A Style says how much of a report text and Markdown show.
type Style struct {
	// FullNames neither shortens names nor fits tables to a width.
	FullNames bool
	// Verbose lists every diagnostic.
	Verbose bool
}

// Write writes the report to w. Text is fitted and coloured to suit w.
func Write(w io.Writer, format Format, report Report) error {
	switch format {
	case FormatText:
		return writeText(w, report.printed(), screenOf(w, report.FullNames))
	case FormatJSON:
		return writeJSON(w, report)
	case FormatMarkdown:
		return writeMarkdown(w, report)
	case FormatCSV:
		return writeCSV(w, report.Document())
	case FormatHTML:
		return writeHTML(w, report.DescribePage()(), report.spoken())
	default:
		return fmt.Errorf("no such format: %s", format)
	}
}

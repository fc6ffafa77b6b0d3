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

// Write writes the report to w. Text is coloured when w is a terminal.
func Write(w io.Writer, format Format, report Report) error {
	switch format {
	case FormatText:
		return writeText(w, report.Document(), wantsColour(w))
	case FormatJSON:
		return writeJSON(w, report)
	case FormatMarkdown:
		return writeMarkdown(w, report.Document(), report.Diagnostics.Messages())
	case FormatCSV:
		return writeCSV(w, report.Document())
	case FormatHTML:
		return writeHTML(w, report.Document(), report.Diagnostics.Messages())
	default:
		return fmt.Errorf("no such format: %s", format)
	}
}

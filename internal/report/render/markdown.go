package render

import (
	"fmt"
	"html"
	"io"
	"slices"
	"strings"
)

func writeMarkdown(w io.Writer, report Report) error {
	doc := report.printed()
	// A pull request shows no stderr, so the warnings travel with the result. It has no --verbose either.
	said, rest := report.warnings()
	if len(said) > 0 {
		doc.Add(Heading("Warnings"), List(said))
	}
	text := markdownDocument(doc, "##")
	if rest != "" {
		text += fmt.Sprintf("\n<details><summary>%s</summary>\n\n%s\n</details>\n",
			markdownText(rest), markdownBlock(mapped(List(report.spoken().Messages()), report.readable), ""))
	}
	_, err := io.WriteString(w, text)
	return err
}

// markdownDocument starts the title with marker, and deeper headings with longer ones.
func markdownDocument(doc Document, marker string) string {
	var parts []string
	if doc.Title != "" {
		parts = append(parts, marker+" "+markdownText(doc.Title)+"\n")
	}
	for _, block := range shown(doc.Blocks, false) {
		parts = append(parts, markdownBlock(block, marker+"#"))
	}
	return strings.Join(parts, "\n")
}

func markdownBlock(block Block, marker string) string {
	var out strings.Builder
	switch block := block.(type) {
	case Section:
		return markdownDocument(Document(block), marker)
	case Heading:
		fmt.Fprintf(&out, "%s %s\n", marker, markdownText(string(block)))
	case Paragraph:
		fmt.Fprintf(&out, "%s\n", markdownLine(string(block)))
	case List:
		for _, item := range block {
			fmt.Fprintf(&out, "- %s\n", markdownLine(item))
		}
	case Code:
		fence := "```"
		for strings.Contains(strings.Join(block, "\n"), fence) {
			fence += "`"
		}
		fmt.Fprintln(&out, strings.Join(slices.Concat([]string{fence}, printableAll(block), []string{fence}), "\n"))
	case Facts:
		for _, fact := range block {
			fmt.Fprintf(&out, "- **%s:** %s\n", markdownText(fact.Name), markdownText(fact.Value.Text))
		}
	case *Table:
		markdownTable(&out, block)
	}
	return out.String()
}

func markdownTable(out *strings.Builder, table *Table) {
	if table.Title != "" {
		fmt.Fprintf(out, "**%s**\n\n", markdownText(table.Title))
	}
	rule := "|"
	for i, name := range table.Columns {
		fmt.Fprintf(out, "| %s ", markdownText(name))
		if table.numeric(i) {
			rule += "--:|"
		} else {
			rule += "---|"
		}
	}
	fmt.Fprintf(out, "|\n%s\n", rule)
	for _, row := range table.Rows {
		for _, cell := range row {
			fmt.Fprintf(out, "| %s ", markdownText(cell.Text))
		}
		out.WriteString("|\n")
	}
}

// markdownLine is markdownText for the start of a line, where more is markup.
func markdownLine(text string) string {
	text = markdownText(strings.TrimSpace(text))
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") || strings.HasPrefix(text, "=") {
		return `\` + text
	}
	return text
}

func markdownText(text string) string {
	text = Printable(text)
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == '<' || r == '>' || r == '&':
			out.WriteString(html.EscapeString(string(r)))
		case r == '_' && i > 0 && i+1 < len(text) && alphanumeric(text[i-1]) && alphanumeric(text[i+1]):
			out.WriteRune(r) // within a word it is never emphasis
		case strings.ContainsRune("\\`*_[]|~#$", r):
			out.WriteByte('\\')
			out.WriteRune(r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func alphanumeric(b byte) bool {
	return '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

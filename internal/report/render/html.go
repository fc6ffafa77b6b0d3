package render

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/proflens/proflens/internal/report/render/page"
	"github.com/proflens/proflens/internal/stream/words"
)

// An htmlWriter writes prose and the first rows of tables as markup, so that
// they can be read where scripts do not run. The page's script adds the rest.
type htmlWriter struct {
	strings.Builder
	contents []headingLink
	err      error
}

type headingLink struct {
	level int
	title string
}

func writeHTML(w io.Writer, doc Document, warnings []string) error {
	out := &htmlWriter{}
	out.blocks(doc.Blocks, 2)
	if out.err != nil {
		return out.err
	}
	title := htmlText(cmp.Or(strings.TrimSpace(doc.Title), "proflens"))
	return page.Write(w, page.Parts{Title: title, Contents: out.tableOfContents(), Main: htmlWarnings(warnings) + out.String()})
}

func htmlText(text string) string { return html.EscapeString(Printable(text)) }

// htmlWarnings come first, since a page has no stderr. Many would bury the
// result, so they then start folded.
func htmlWarnings(warnings []string) string {
	const mostUnfolded = 3
	if len(warnings) == 0 {
		return ""
	}
	var out htmlWriter
	out.WriteString(`<aside class="warnings" aria-label="Warnings">`)
	out.element("strong", words.Count(len(warnings), "warning"))
	out.list(warnings[:min(len(warnings), mostUnfolded)])
	if len(warnings) > mostUnfolded {
		out.WriteString("<details>")
		out.element("summary", words.Number(len(warnings)-mostUnfolded)+" more")
		out.list(warnings[mostUnfolded:])
		out.WriteString("</details>")
	}
	return out.String() + "</aside>\n"
}

func (w *htmlWriter) element(tag, text string) {
	fmt.Fprintf(w, "<%s>%s</%[1]s>\n", tag, htmlText(text))
}

func (w *htmlWriter) heading(title string, level int) {
	if title != "" {
		w.contents = append(w.contents, headingLink{level, title})
		fmt.Fprintf(w, "<h%d id=\"part-%d\">%s</h%[1]d>\n", min(level, 6), len(w.contents), htmlText(title))
	}
}

// tableOfContents lists the two highest levels, or one if that would be long.
func (w *htmlWriter) tableOfContents() string {
	const fewest, most = 3, 24
	deepest := 3
	if len(w.contents) < fewest {
		return ""
	} else if len(w.contents) > most {
		deepest = 2
	}
	var out strings.Builder
	for i, link := range w.contents {
		if link.level <= deepest {
			fmt.Fprintf(&out, "<a class=\"level-%d\" href=\"#part-%d\">%s</a>\n", link.level, i+1, htmlText(link.title))
		}
	}
	return "<nav aria-label=\"Contents\">\n" + out.String() + "</nav>\n"
}

func (w *htmlWriter) blocks(blocks []Block, level int) {
	for _, block := range shown(blocks, true) {
		switch block := block.(type) {
		case Section:
			w.WriteString("<section>\n")
			w.heading(block.Title, level)
			w.blocks(block.Blocks, level+1)
			w.WriteString("</section>\n")
		case Heading:
			w.heading(string(block), level)
		case Paragraph:
			w.element("p", string(block))
		case List:
			w.list(block)
		case Code:
			fmt.Fprintf(w, "<pre>%s</pre>\n", html.EscapeString(strings.Join(printableAll(block), "\n")))
		case Facts:
			w.facts(block)
		case *Table:
			w.heading(block.Title, level)
			w.table(block)
		case Figure:
			w.heading(block.Title, level)
			fmt.Fprintf(w, "<figure data-draw=\"%s\"><noscript><p>This figure needs JavaScript.</p></noscript>\n", block.Plot.kind())
			w.data(block.Plot)
			w.element("figcaption", block.Caption)
			w.WriteString("</figure>\n")
		}
	}
}

func (w *htmlWriter) list(items List) {
	w.WriteString("<ul>\n")
	for _, item := range items {
		w.element("li", item)
	}
	w.WriteString("</ul>\n")
}

func (w *htmlWriter) facts(facts Facts) {
	w.WriteString("<dl>\n")
	for _, fact := range facts {
		w.element("dt", fact.Name)
		fmt.Fprintf(w, "<dd class=\"%s\">%s</dd>\n", fact.Value.Tone.class(), htmlText(fact.Value.Text))
	}
	w.WriteString("</dl>\n")
}

func (t Tone) class() string { return [...]string{Plain: "", Good: "good", Bad: "bad"}[t] }

func printableAll(texts []string) []string {
	printable := make([]string, len(texts))
	for i, text := range texts {
		printable[i] = Printable(text)
	}
	return printable
}

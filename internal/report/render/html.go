package render

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/report/render/page"
	"github.com/proflens/proflens/internal/stream/pattern"
	"github.com/proflens/proflens/internal/stream/words"
)

// An htmlWriter writes prose and the first rows of tables as markup, so that
// they can be read where scripts do not run. The page's script adds the rest.
type htmlWriter struct {
	strings.Builder
	mentions *mentions
	// contents links to the parts of the highest level.
	contents []Link
	// counts numbers the parts of each kind.
	counts map[string]int
	// parts precede what the Builder holds. Some are filled in by encoding.
	parts    []*string
	encoding errgroup.Group
}

// topLevel is that of the headings under the title.
const topLevel = 2

func writeHTML(w io.Writer, doc Document, warnings diagnostic.List) error {
	out := &htmlWriter{mentions: newMentions(doc), counts: map[string]int{}}
	blocks := shown(doc.Blocks, true)
	answer := slices.IndexFunc(append(slices.Clip(blocks), Heading("end")), hasHeading)
	out.blocks(blocks[:answer], topLevel)
	out.warnings(warnings)
	out.blocks(blocks[answer:], topLevel)
	out.hiddenData("names", out.mentions.data())
	main, err := out.finish()
	if err != nil {
		return err
	}
	title := htmlText(cmp.Or(strings.TrimSpace(doc.Title), "proflens"))
	return page.Write(w, page.Parts{Title: title, Contents: out.contentsBar(), Main: main})
}

// hasHeading is false for the blocks with which a page gives its answer.
func hasHeading(block Block) bool {
	switch block := block.(type) {
	case Heading, Section, Fold:
		return true
	case *Table:
		return block.Title != ""
	case Figure:
		return block.Title != ""
	}
	return false
}

func htmlText(text string) string { return html.EscapeString(Printable(text)) }

// warnings follow the answer, since a page has no stderr. Many would bury the evidence, so the whole list starts folded.
func (w *htmlWriter) warnings(all diagnostic.List) {
	if len(all) == 0 {
		return
	}
	foremost, _ := Foremost(all)
	w.WriteString(`<section class="warnings" aria-label="Warnings">`)
	w.list(mapped(foremost, symname.Abridge))
	if len(foremost) < len(all) {
		w.WriteString("<details>")
		w.element("summary", "All "+words.Count(len(all), "warning"))
		w.list(all.Messages())
		w.WriteString("</details>")
	}
	w.WriteString("</section>\n")
}

// prose links the functions in a text.
func (w *htmlWriter) prose(text string, functions ...string) string {
	return w.mentions.markup(w.mentions.mark(text, functions...))
}

func (w *htmlWriter) element(tag, text string) {
	fmt.Fprintf(w, "<%s>%s</%[1]s>\n", tag, w.prose(text))
}

// id names the next part of a kind, for the address bar.
func (w *htmlWriter) id(kind string) string {
	w.counts[kind]++
	return fmt.Sprintf("%s-%d", kind, w.counts[kind])
}

// aside is what the contents leave out of a title.
var aside = pattern.Lazy(` \(.*\)|: .*`)

func (w *htmlWriter) heading(title string, level int) {
	if title == "" {
		return
	}
	id := w.id("part")
	if level == topLevel {
		w.contents = append(w.contents, Link{aside().ReplaceAllString(title, ""), id})
	}
	fmt.Fprintf(w, "<h%d id=\"%s\">%s</h%[1]d>\n", min(level, 6), id, htmlText(title))
}

func (l Link) markup() string {
	return fmt.Sprintf("<a href=\"#%s\">%s</a>\n", htmlText(l.To), htmlText(l.Text))
}

func (w *htmlWriter) contentsBar() string {
	links := each(slices.Insert(w.contents, 0, Link{"Answer", "top"}), Link.markup)
	return "<nav aria-label=\"Contents\">\n" + strings.Join(links, "") + "</nav>\n"
}

func (w *htmlWriter) blocks(blocks []Block, level int) {
	for _, block := range shown(blocks, true) {
		switch block := block.(type) {
		case Section:
			w.section(block, level)
		case Fold:
			w.fold(block, level)
		case Cards:
			w.cards(block, level)
		case Heading:
			w.heading(string(block), level)
		case Verdict:
			fmt.Fprintf(w, "<p class=\"verdict %s\">%s</p>\n", block.Tone.class(), htmlText(block.Text))
		case Claim:
			w.claim(block)
		case Paragraph:
			w.element("p", string(block))
		case List:
			w.list(block)
		case Code:
			fmt.Fprintf(w, "<div class=\"command\"><pre>%s</pre></div>\n", html.EscapeString(strings.Join(printableAll(block), "\n")))
		case Facts:
			w.facts(block)
		case *Table:
			w.heading(block.Title, level)
			w.table(block)
		case Figure:
			w.heading(block.Title, level)
			w.figure(block)
		}
	}
}

func (w *htmlWriter) section(section Section, level int) {
	w.WriteString("<section>\n")
	w.heading(section.Title, level)
	w.blocks(section.Blocks, level+1)
	w.WriteString("</section>\n")
}

// cards are the answer itself, so the contents leave them out.
func (w *htmlWriter) cards(cards Cards, level int) {
	contents := w.contents
	w.WriteString("<div class=\"cards\">\n")
	for _, card := range cards {
		w.section(card, level)
	}
	w.WriteString("</div>\n")
	w.contents = contents
}

func (w *htmlWriter) fold(fold Fold, level int) {
	if level == topLevel {
		w.contents = append(w.contents, Link{fold.Title, fold.ID})
	}
	open := map[bool]string{true: " open data-open"}[fold.Open]
	fmt.Fprintf(w, "<details class=\"fold\" id=\"%s\"%s><summary><h%d>%s</h%[3]d> <span class=\"hint\">%[5]s</span></summary>\n",
		htmlText(fold.ID), open, min(level, 6), htmlText(fold.Title), htmlText(fold.Gist))
	w.blocks(fold.Blocks, level+1)
	w.WriteString("</details>\n")
}

func (w *htmlWriter) claim(claim Claim) {
	fmt.Fprintf(w, "<p class=\"claim\">%s <span class=\"evidence\">%s</span></p>\n",
		w.prose(claim.Text, claim.Functions...), strings.Join(each(claim.Evidence, Link.markup), ""))
}

func (w *htmlWriter) figure(figure Figure) {
	kind := figure.Plot.kind()
	fmt.Fprintf(w, "<figure id=\"%s\" data-draw=\"%s\"><noscript><p>This figure needs JavaScript.</p></noscript>\n", w.id(kind), kind)
	w.data(figure.Plot.data(w.mentions))
	if figure.Caption != "" {
		fmt.Fprintf(w, "<figcaption>%s</figcaption>\n", htmlText(figure.Caption))
	}
	w.WriteString("</figure>\n")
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
		fmt.Fprintf(w, "<dd class=\"%s\">%s</dd>\n", fact.Value.Tone.class(), w.prose(fact.Value.FullText()))
	}
	w.WriteString("</dl>\n")
}

func (t Tone) class() string { return [...]string{Plain: "", Good: "good", Bad: "bad"}[t] }

func printableAll(texts []string) []string { return each(texts, Printable) }

func each[From, To any](list []From, change func(From) To) []To {
	changed := make([]To, len(list))
	for i, item := range list {
		changed[i] = change(item)
	}
	return changed
}

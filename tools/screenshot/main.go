// Screenshot prints the top of an HTML report as a PDF of one page.
// scripts/screenshot runs it.
package main

import (
	"context"
	"log"
	"os"

	"github.com/chromedp/chromedp"

	"github.com/proflens/proflens/internal/testing/browser"
)

const width, pixelsPerInch = 1200, 96

// keepTop removes all that follows the first flame graph, and the slivers within
// it that would swell the file. It returns the height of the rest.
const keepTop = `{
	const figure = document.querySelector("[data-draw=flame]");
	for (let part = figure; part !== document.body; part = part.parentElement) {
		while (part.nextElementSibling) part.nextElementSibling.remove();
	}
	figure.querySelectorAll(".narrow.blank").forEach((sliver) => sliver.remove());
	document.documentElement.style.colorScheme = "light";
	figure.getBoundingClientRect().bottom + 30;
}`

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: screenshot REPORT.html OUTPUT.pdf")
	}
	if err := printTop(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func printTop(report, output string) error {
	tab, cancel := browser.Start(context.Background())
	defer cancel()
	if err := chromedp.Do(tab, chromedp.EmulateViewport(width, 1000)); err != nil {
		return err
	}
	if err := browser.Open(tab, report); err != nil {
		return err
	}
	height, err := chromedp.Run(tab, chromedp.Evaluate[float64](keepTop))
	if err != nil {
		return err
	}
	paper := chromedp.PaperSize{Width: float64(width) / pixelsPerInch, Height: height / pixelsPerInch}
	pdf, err := chromedp.Run(tab,
		chromedp.PrintToPDF(chromedp.PDFPaper(paper), chromedp.PDFMargin(0), chromedp.PDFPrintBackground(), chromedp.PDFPageRanges("1")))
	if err != nil {
		return err
	}
	return os.WriteFile(output, pdf, 0o644)
}

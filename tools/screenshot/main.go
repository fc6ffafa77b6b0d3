// Screenshot prints the first screen of an investigation's report as a PDF of one page.
// scripts/screenshot runs it.
package main

import (
	"context"
	"log"
	"os"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/proflens/proflens/internal/testing/browser"
)

const width, pixelsPerInch = 1280, 96

// keepTop opens the place of the first function that the answer names, right under the
// answer, and removes all that it would cover. It returns the height of the two.
const keepTop = `{
	const answer = Array.from(document.querySelectorAll(".cards")).at(-1), root = document.documentElement;
	while (answer.nextElementSibling) answer.nextElementSibling.remove();
	document.querySelector("footer").remove();
	document.querySelector(".cards a.name").click();
	root.style.setProperty("--place", "25rem");
	Object.assign(document.querySelector(".place").style, { position: "static", boxShadow: "none" });
	document.querySelector(".place-body").style.overflow = "hidden";
	// Dots and gradients would double the file's size.
	document.querySelectorAll("a.name").forEach((name) => (name.style.textDecoration = "underline solid #aaa"));
	document.querySelectorAll(".filled").forEach((cell) => cell.classList.remove("filled"));
	document.querySelector(".place").getBoundingClientRect().bottom;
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
	if _, err := chromedp.Call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "screen"}); err != nil {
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

// Package browser opens HTML reports in headless Chromium or Firefox, for
// tests, benchmarks and the README's picture.
package browser

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/chromedp/chromedp"
)

// Start returns a tab of a new browser, which cancel ends. It is the chromium on PATH.
func Start(ctx context.Context) (tab context.Context, cancel func()) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(2*time.Minute))
	allocator, end := chromedp.NewExecAllocator(ctx, options...)
	tab, closeTab := chromedp.NewContext(allocator)
	return tab, func() {
		closeTab()
		end()
	}
}

// ready finds the body of a report that has been drawn.
const ready = "body.ready"

func fileURL(path string) (string, error) {
	path, err := filepath.Abs(path)
	return (&url.URL{Scheme: "file", Path: path}).String(), err
}

// Open loads a report, and waits until its tables and figures are painted.
func Open(tab context.Context, path string) error {
	address, err := fileURL(path)
	if err != nil {
		return err
	}
	if err := chromedp.Do(tab, chromedp.Navigate(address), chromedp.WaitReady(chromedp.CSS(ready))); err != nil {
		return err
	}
	return Settle(tab)
}

// Settle waits for what a change of size makes the page draw again.
func Settle(tab context.Context) error {
	const frames = `(async () => { for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame); return true; })()`
	_, err := chromedp.Run(tab, chromedp.Evaluate[bool](frames, chromedp.EvalAwaitPromise))
	return err
}

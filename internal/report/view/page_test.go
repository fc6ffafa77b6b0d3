package view

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/testing/browser"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// A tab is a browser that a test drives.
type tab struct {
	*testing.T
	ctx context.Context
}

// newTab fails the test if a page throws, breaks its policy, or asks for anything.
func newTab(t *testing.T) tab {
	testenv.Tool(t, "chromium")
	t.Setenv("HOME", t.TempDir())
	limited, stop := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, cancel := browser.Start(limited)
	var faults sync.Map
	t.Cleanup(func() {
		cancel()
		stop()
		for fault := range faults.Range {
			t.Error(fault)
		}
	})
	err := chromedp.Listen(ctx, func(event any) {
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			faults.Store("the page threw "+event.ExceptionDetails.Exception.Description, nil)
		case *log.EventEntryAdded:
			if event.Entry.Source == "security" {
				faults.Store(event.Entry.Text, nil)
			}
		case *network.EventRequestWillBeSent:
			if url := event.Request.URL; !strings.HasSuffix(url, "/report.html") && url != "data:," {
				faults.Store("the page asked for "+url, nil)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return tab{t, ctx}
}

func written(t *testing.T, format render.Format, report render.Report) string {
	t.Helper()
	var out bytes.Buffer
	if err := render.Write(&out, format, report); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// run opens a report in a wide window, for a subtest.
func (b tab) run(name string, report render.Report, test func(tab)) {
	b.Run(name, func(t *testing.T) {
		b := tab{t, b.ctx}
		b.do(chromedp.EmulateViewport(1300, 900))
		if err := browser.Open(b.ctx, testenv.WriteFile(t, t.TempDir(), "report.html", written(t, render.FormatHTML, report))); err != nil {
			t.Fatal(err)
		}
		b.shows(".failure")
		test(b)
	})
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func evaluate[T any](b tab, format string, args ...any) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	if err != nil {
		b.Fatal(err)
	}
	return value
}

func (b tab) texts(selector string) []string {
	b.Helper()
	return evaluate[[]string](b, `Array.from(document.querySelectorAll(%q), (e) => e.textContent)`, selector)
}

// shows checks the text of every element that a selector finds.
func (b tab) shows(selector string, want ...string) {
	b.Helper()
	if diff := cmp.Diff(append([]string{}, want...), b.texts(selector)); diff != "" {
		b.Errorf("%s (-want +got):\n%s", selector, diff)
	}
}

// click moves the mouse to the first element that a selector finds with a text, and presses it.
func (b tab) click(selector, text string) {
	b.Helper()
	at := evaluate[[2]float64](b, `{
		const e = Array.from(document.querySelectorAll(%q)).find((e) => e.textContent.includes(%q));
		e.scrollIntoView({ block: "center" });
		const box = e.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2];
	}`, selector, text)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (b tab) press(selector, keys string) {
	b.Helper()
	b.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}

func (b tab) fitsNarrowWindow() {
	b.Helper()
	b.do(chromedp.EmulateViewport(360, 700))
	if err := browser.Settle(b.ctx); err != nil {
		b.Fatal(err)
	}
	if excess := evaluate[int](b, `document.documentElement.scrollWidth - innerWidth`); excess > 0 {
		b.Errorf("the page is %d pixels wider than the window", excess)
	}
}

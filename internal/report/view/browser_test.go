package view

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/testing/browser"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// A tab is a browser that a test drives.
type tab struct {
	*testing.T
	ctx context.Context
	// byKeyboard makes use and typeIn do without the mouse.
	byKeyboard bool
}

// newTab fails the test if a page throws, breaks its policy, or asks for anything.
func newTab(t *testing.T) tab {
	testenv.Tool(t, "chromium")
	t.Setenv("HOME", t.TempDir())
	limited, stop := context.WithTimeout(context.Background(), 15*time.Minute)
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
	return tab{T: t, ctx: ctx}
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
		b := tab{t, b.ctx, b.byKeyboard}
		b.do(chromedp.EmulateViewport(1280, 720))
		b.must(browser.Open(b.ctx, pageFile(t, report)))
		test(b)
		b.shows(".failure")
	})
}

// bothWays is run by mouse, and then by keyboard.
func (b tab) bothWays(name string, report render.Report, test func(tab)) {
	b.run(name+" by mouse", report, test)
	b.byKeyboard = true
	b.run(name+" by keyboard", report, test)
}

func pageFile(t *testing.T, report render.Report) string {
	return testenv.WriteFile(t, t.TempDir(), "report.html", written(t, render.FormatHTML, report))
}

func (b tab) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// reopen loads the page afresh from what the address bar holds, as a colleague would.
func (b tab) reopen() {
	b.Helper()
	address := evaluate[string](b, `location.href`)
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address), chromedp.WaitReady(chromedp.CSS("body.ready")))
	b.must(browser.Settle(b.ctx))
}

func (b tab) resize(width, height int64) {
	b.Helper()
	b.do(chromedp.EmulateViewport(width, height))
	b.must(browser.Settle(b.ctx))
}

func (b tab) prefer(scheme string) {
	b.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	b.must(errors.Join(err, browser.Settle(b.ctx)))
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	b.must(chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b tab, format string, args ...any) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	b.must(err)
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

// elementWith is a script for the first element that a selector finds with a text.
func elementWith(selector, text string) string {
	return fmt.Sprintf(`(Array.from(document.querySelectorAll(%q)).find((e) => e.checkVisibility() && e.textContent.includes(%q)) ??
		(() => { throw new Error(%q); })())`, selector, text, "no "+selector+" has the text "+text)
}

// middle scrolls to an element, if it must, and returns a point on it.
func (b tab) middle(selector, text string) (x, y float64) {
	b.Helper()
	at := evaluate[[2]float64](b, `{
		const e = %s;
		e.scrollIntoView({ block: "nearest", inline: "nearest" });
		const box = e.getClientRects()[0];
		[box.x + box.width / 2, box.y + box.height / 2];
	}`, elementWith(selector, text))
	return at[0], at[1]
}

func (b tab) click(selector, text string) {
	b.Helper()
	b.do(chromedp.MouseClickXY(b.middle(selector, text)))
}

func (b tab) hover(selector, text string) {
	b.Helper()
	x, y := b.middle(selector, text)
	_, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: "mouseMoved", X: x, Y: y})
	b.must(err)
}

// tabTo gets to an element by the Tab key, from just before it.
func (b tab) tabTo(selector, text string) {
	b.Helper()
	element := elementWith(selector, text)
	if evaluate[bool](b, `{
		const e = %s, there = e === document.activeElement, stop = document.createElement("span");
		stop.tabIndex = 0;
		stop.onblur = () => setTimeout(() => stop.remove());
		if (!there) e.before(stop);
		stop.focus();
		there;
	}`, element) {
		return
	}
	b.keys(kb.Tab)
	if !evaluate[bool](b, `%s === document.activeElement`, element) {
		b.Fatalf("Tab does not reach %s %q", selector, text)
	}
}

// keys types text, and then presses the named keys that follow it.
func (b tab) keys(keys string) {
	b.Helper()
	text := strings.TrimRightFunc(keys, func(r rune) bool { return r < ' ' || r > '~' })
	if text != "" {
		_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
		b.must(err)
	}
	for _, key := range keys[len(text):] {
		// As from a keyboard, the character comes with the press, so it cannot land where the press has moved the focus.
		events := kb.Encode(key)
		events[0].Text = events[1].Text
		for _, event := range []*input.DispatchKeyEventParams{events[0], events[len(events)-1]} {
			_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, *event)
			b.must(err)
		}
	}
}

func (b tab) press(selector, keys string) {
	b.Helper()
	b.tabTo(selector, "")
	b.keys(keys)
}

// use follows a link or presses a button.
func (b tab) use(selector, text string) {
	b.Helper()
	if !b.byKeyboard {
		b.click(selector, text)
		return
	}
	b.tabTo(selector, text)
	b.keys(kb.Enter)
}

func (b tab) typeIn(selector, keys string) {
	b.Helper()
	if b.byKeyboard {
		b.tabTo(selector, "")
	} else {
		b.click(selector, "")
	}
	b.keys(keys)
}

// sees checks that an element is on the screen from corner to corner, and under no other.
func (b tab) sees(selector, text string) {
	b.Helper()
	if hidden := evaluate[string](b, `{
		const e = %s, boxes = Array.from(e.getClientRects()).filter((box) => box.width > 0);
		const corners = boxes.flatMap((box) => [[box.left + 3, box.top + 3], [box.right - 3, box.bottom - 3]]);
		const corner = corners.find(([x, y]) => !e.contains(document.elementFromPoint(x, y)));
		!boxes.length ? "it has no size" : corner ? corner + " shows " + document.elementFromPoint(...corner)?.outerHTML.slice(0, 80) : "";
	}`, elementWith(selector, text)); hidden != "" {
		b.Errorf("%s %q is out of view: %s", selector, text, hidden)
	}
}

func (b tab) fitsNarrowWindow() {
	b.Helper()
	b.resize(360, 700)
	if excess := evaluate[int](b, `document.documentElement.scrollWidth - innerWidth`); excess > 0 {
		b.Errorf("the page is %d pixels wider than the window", excess)
	}
}

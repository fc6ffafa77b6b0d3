// Package progress draws a one-line progress bar on a terminal.
package progress

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/proflens/proflens/internal/report/render"
)

const (
	// quietStart keeps quick commands from flashing a bar.
	quietStart = 300 * time.Millisecond
	redraw     = 100 * time.Millisecond
	barWidth   = 24
	labelWidth = 44
)

// A Bar shows how far a task has come. A nil Bar shows nothing.
type Bar struct {
	mu    sync.Mutex
	w     io.Writer
	next  time.Time
	drawn bool
}

// New returns a bar that draws on w, or nil if w is no terminal.
func New(w io.Writer) *Bar {
	if !render.IsTerminal(w) {
		return nil
	}
	return &Bar{w: w, next: time.Now().Add(quietStart)}
}

// Update shows that done of total is finished. With a total of 0 it shows the label alone.
func (b *Bar) Update(label string, done, total int64) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	if now.Before(b.next) {
		return
	}
	b.next, b.drawn = now.Add(redraw), true
	line := fmt.Sprintf("%.*s", labelWidth, render.Printable(label))
	if total > 0 {
		fraction := min(max(float64(done)/float64(total), 0), 1)
		line += fmt.Sprintf(" [%-*s] %3.0f%%", barWidth, strings.Repeat("=", int(fraction*barWidth)), 100*fraction)
	}
	_, _ = fmt.Fprintf(b.w, "\r%s\x1b[K", line)
}

// Clear erases the bar. A later Update draws it again.
func (b *Bar) Clear() {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.drawn {
		_, _ = io.WriteString(b.w, "\r\x1b[K")
		b.drawn = false
	}
}

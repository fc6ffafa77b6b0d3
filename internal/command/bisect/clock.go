package bisect

import (
	"fmt"
	"time"
)

// A clock shows progress, and guesses the time left from the trials so far.
type clock struct {
	start time.Time
	show  func(label string, done, total int64)
	// paid counts the trials that were not replayed, and left guesses those to come.
	trials, paid, left int
}

// instant is less than any trial that built or ran something of size takes.
const instant = 20 * time.Millisecond

// count notes that a trial which began at a time has ended.
func (c *clock) count(began time.Time) {
	c.trials++
	if time.Since(began) > instant {
		c.paid++
	}
}

func (c *clock) say(doing string) {
	if c.show == nil {
		return
	}
	label := fmt.Sprintf("trial %d: %s", c.trials+1, doing)
	if c.paid == 0 || c.left == 0 {
		c.show(label, 0, 0)
		return
	}
	left := time.Since(c.start) / time.Duration(c.paid) * time.Duration(c.left)
	c.show(fmt.Sprintf("%s, about %v left", label, left.Round(time.Second)), int64(c.trials), int64(c.trials+c.left))
}

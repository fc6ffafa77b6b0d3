package bench

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	layoutParam = "layout"
	// LayoutMark stands for the number of a layout.
	LayoutMark = "{" + layoutParam + "}"
	maxLayouts = 10_000
)

func (o *Options) validateLayouts() error {
	switch limit := cmp.Or(o.Runs, o.MaxRounds); {
	case o.Layouts == 0:
		return nil
	case o.Layouts < 2 || o.Layouts > maxLayouts:
		return fmt.Errorf("--layouts %d: give from 2 to %d, since the layouts are what the test counts", o.Layouts, maxLayouts)
	case slices.ContainsFunc(o.Params, func(p Param) bool { return p.Name == layoutParam }):
		return errors.New("--layouts and --param layout would both fill {layout}")
	case !slices.ContainsFunc(o.Commands, Command.hasLayouts):
		return errors.New("--layouts: no command has {layout} in it")
	case limit > 0 && limit < o.Layouts:
		return fmt.Errorf("--layouts %d needs a round for each layout, and only %d are allowed", o.Layouts, limit)
	}
	return nil
}

func (c Command) hasLayouts() bool { return namesLayout(c.Args) || namesLayout(c.Prepare) }

func namesLayout(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, LayoutMark) })
}

// pass is the number of rounds that visit every layout: a block for each, if
// the budget allows so many. Without layouts it is one block.
func (o *Options) pass() int {
	if limit := cmp.Or(o.Runs, o.MaxRounds); limit > 0 && limit < 2*o.Layouts {
		return o.Layouts
	}
	return 2 * max(1, o.Layouts)
}

// layoutOf is the layout of a round, counted from 1, or 0 if there are none.
func (o *Options) layoutOf(round int) int {
	if o.Layouts == 0 {
		return 0
	}
	return round%o.pass()*o.Layouts/o.pass() + 1
}

// plan is the number of timed rounds. It gives all layouts the same number where the bounds allow that.
func (o *Options) plan(each time.Duration) int {
	rounds, pass := o.rounds(each), o.pass()
	if o.Layouts == 0 || o.Runs > 0 {
		return rounds
	}
	whole := o.Budget
	whole.MinRounds = (rounds + pass - 1) / pass * pass
	if rounds = whole.rounds(each); rounds > pass && rounds-rounds%pass >= o.MinRounds {
		rounds -= rounds % pass
	}
	return rounds
}

// withLayout also fills {layout}, unless layout is 0.
func (c configuration) withLayout(layout int) configuration {
	if layout > 0 {
		c.params = maps.Clone(c.params)
		c.params[layoutParam] = strconv.Itoa(layout)
	}
	return c
}

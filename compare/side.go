package compare

import (
	"fmt"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// A SideSummary says what was read for one side.
type SideSummary struct {
	Name  string `json:"name"`
	Event string `json:"event"`
	Unit  string `json:"unit"`
	Runs  int    `json:"runs"`
	// Samples is the sum over the runs, or nil where there are only weights.
	Samples *int64 `json:"samples"`
	// Total is the mean value of a run.
	Total float64 `json:"total"`
	// Stacks knows no share unless the stacks were read, as they are for Options.Stacks.
	*Stacks
}

// A selectedSide is a side's runs after the filter.
type selectedSide struct {
	name string
	runs []*selection
}

func (s *selectedSide) event() profile.Event { return s.runs[0].event }

func (s *selectedSide) summary() SideSummary {
	summary := SideSummary{Name: s.name, Event: s.event().Name, Unit: s.event().Unit, Runs: len(s.runs)}
	var count int64
	for _, run := range s.runs {
		count += run.count
		summary.Total += run.whole() / float64(len(s.runs))
	}
	summary.Samples, summary.Stacks = s.runs[0].counted(count), new(stacksOf(s.runs...))
	return summary
}

// A comparison is sides that are ready to be compared, with what is odd about them.
type comparison struct {
	opts        Options
	sides       []*selectedSide
	diagnostics diagnostic.List
}

func newComparison(sides []Side, opts Options) (*comparison, error) {
	c := &comparison{opts: opts.withDefaults()}
	if err := c.opts.By.check(); err != nil {
		return nil, err
	}
	if t := c.opts.Threshold; !(t > 0 && t < 1) {
		return nil, fmt.Errorf("the threshold must lie between 0 and 1, not at %g", t)
	}
	for _, side := range sides {
		if err := c.add(side); err != nil {
			return nil, fmt.Errorf("%s: %w", side.Name, err)
		}
	}
	return c, nil
}

func (c *comparison) add(side Side) error {
	if len(side.Runs) == 0 {
		return fmt.Errorf("there is no profile")
	}
	selected := &selectedSide{name: side.Name}
	c.sides = append(c.sides, selected)
	var ofRuns diagnostic.List
	for _, run := range side.Runs {
		s, err := c.selectRun(run)
		if err != nil {
			return err
		}
		if len(selected.runs) > 0 && (onAnyCore(s.event) != onAnyCore(selected.event()) || s.event.Weighted != selected.event().Weighted) {
			return fmt.Errorf("repeated runs must hold one event, but these hold %s and %s", selected.event().Name, s.event.Name)
		}
		selected.runs = append(selected.runs, s)
		ofRuns = append(ofRuns, warn.Unsaid(append(warn.Of(run.Warnings, run.Diagnostics), s.ofCores...), ofRuns)...)
	}
	if len(side.Runs) > 1 && warn.BrokenStacks.In(ofRuns) {
		// One run's share would contradict the share of them all.
		ofRuns = append(warn.BrokenStacks.Without(ofRuns), stackEnds(selected.runs).Diagnostics()...)
	}
	c.diagnostics.Add(warn.About(side.Name, append(ofRuns, selected.runs[0].caveats(c.opts.By)...)...)...)
	if first := c.sides[0]; first.event().Name != selected.event().Name {
		c.diagnostics.Add(warn.SidesEventsDiffer.New(first.event().Name, first.name, selected.event().Name, warn.Subject(side.Name)))
	}
	return nil
}

// onAnyCore names an event without its kind of core, which may differ from run to run.
func onAnyCore(event profile.Event) string {
	if _, name := event.Core(); name != "" {
		return name
	}
	return event.Name
}

// selectRun prefers the first side's event, where the user named none.
func (c *comparison) selectRun(run *profile.Profile) (*selection, error) {
	if first := c.sides[0]; c.opts.Event == "" && len(first.runs) > 0 {
		same := c.opts.Filter
		same.Event = onAnyCore(first.event())
		if s, err := selectSamples(same, run); err == nil && s.total > 0 {
			return s, s.comparable()
		}
	}
	s, err := selectSamples(c.opts.Filter, run)
	if err != nil {
		return nil, err
	}
	return s, s.comparable()
}

func (s *selection) comparable() error {
	if slices.ContainsFunc(s.samples, func(sample *profile.Sample) bool { return sample.Value < 0 }) {
		return fmt.Errorf("event %s has negative values, so it is a difference already; compare the profiles that it was made from",
			s.event.Name)
	}
	if s.total == 0 {
		return fmt.Errorf("nothing to compare: %s", s.whyEmpty().Message)
	}
	return nil
}

// branches compares two sides' decisions, or is nil if one has none.
func (c *comparison) branches(base, test Side) *BranchResult {
	if base.Decisions == nil || test.Decisions == nil {
		return nil
	}
	result := Branches(base.Decisions, test.Decisions, c.opts)
	c.diagnostics.Add(result.Diagnostics...)
	return result
}

func (c *comparison) runs() (all []*selection) {
	for _, side := range c.sides {
		all = append(all, side.runs...)
	}
	return all
}

func (c *comparison) hasInlineFrames() bool {
	return !slices.ContainsFunc(c.sides, func(s *selectedSide) bool {
		return slices.ContainsFunc(s.runs, func(run *selection) bool { return !run.hasInlineFrames() })
	})
}

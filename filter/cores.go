package filter

import (
	"slices"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// A Choice is the event that a filter chooses. A hybrid CPU records it once for each
// kind of core, and those count as one unless the filter names a kind.
type Choice struct {
	// Event has no kind of core in its name if several have samples.
	Event profile.Event
	// Indexes are in Profile.Events. The first is that of [Filter.EventIndex].
	Indexes []int
	// Diagnostics say which kinds of core are summed, or left out.
	Diagnostics diagnostic.List
}

// Has reports whether the samples of an event are chosen.
func (c *Choice) Has(event int) bool { return slices.Contains(c.Indexes, event) }

// Choose returns the filter's event, on every kind of core.
func (f Filter) Choose(p *profile.Profile) (*Choice, error) {
	first, err := f.EventIndex(p)
	if err != nil {
		return nil, err
	}
	c := &Choice{Event: p.Events[first], Indexes: []int{first}}
	core, name := c.Event.Core()
	if core == "" || strings.HasPrefix(f.Event, core) {
		return c, nil
	}
	totals := make([]float64, len(p.Events))
	for i := range p.Samples {
		totals[p.Samples[i].Event] += float64(p.Samples[i].Value)
	}
	// A listing's shares do not say how much ran on each kind.
	if c.Event.Unit != "parts per million" {
		c.Indexes = append(c.Indexes, p.OnOtherCores(first)...)
	}
	c.sum(p, name, totals)
	c.findLeftOut(p, totals)
	return c, nil
}

func (c *Choice) sum(p *profile.Profile, name string, totals []float64) {
	sampled := slices.DeleteFunc(slices.Clone(c.Indexes), func(i int) bool { return totals[i] == 0 })
	if len(sampled) < 2 {
		return
	}
	var whole float64
	var omitted profile.Omitted
	for _, i := range sampled {
		whole += totals[i]
		if own := p.Events[i].Omitted; own != nil {
			omitted.Value, omitted.Ceiling = omitted.Value+own.Value, omitted.Ceiling+own.Ceiling
			c.Event.Omitted = &omitted
		}
	}
	var shares []string
	for _, i := range sampled {
		core, _ := p.Events[i].Core()
		shares = append(shares, words.Percent(totals[i]/whole)+" on "+core)
	}
	c.Event.Name = name
	c.Diagnostics.Add(warn.CoresSummed.New(warn.Subject(name), strings.Join(shares, ", ")))
}

func (c *Choice) findLeftOut(p *profile.Profile, totals []float64) {
	covered := []string{""}
	for _, i := range c.Indexes {
		core, _ := p.Events[i].Core()
		covered = append(covered, core)
	}
	var others []string
	for i, event := range p.Events {
		if core, _ := event.Core(); totals[i] != 0 && !slices.Contains(covered, core) {
			others = append(others, event.Name)
		}
	}
	if others != nil {
		c.Diagnostics.Add(warn.CoresLeftOut.New(warn.Subject(c.Event.Name), words.List(others, 5)))
	}
}

// Join makes one event of the chosen ones, whose index it returns, and gives p the diagnostics.
func (c *Choice) Join(p *profile.Profile) int {
	for i := range p.Samples {
		if s := &p.Samples[i]; c.Has(s.Event) {
			s.Event = c.Indexes[0]
		}
	}
	if event := &p.Events[c.Indexes[0]]; len(c.Indexes) > 1 {
		_, name := event.Core()
		*event = c.Event
		event.Name = name
	}
	p.Warn(c.Diagnostics...)
	return c.Indexes[0]
}

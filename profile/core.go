package profile

import (
	"strings"

	"github.com/proflens/proflens/internal/stream/pattern"
)

// onCore matches an event of the PMU of one kind of core: Intel's, Arm's or Apple's.
var onCore = pattern.Lazy(`^(cpu_[a-z]+|armv\d_\w+|apple_\w+_pmu)/([^/]+)/:?(\w*)$`)

// Core splits a name such as "cpu_atom/cycles/u" into the kind of core and the
// event's name on any core, "cycles:u". Both are empty if it names no kind.
func (e Event) Core() (core, name string) {
	parts := onCore().FindStringSubmatch(e.Name)
	switch {
	case parts == nil:
		return "", ""
	case parts[3] == "" || strings.Contains(parts[2], ":"):
		return parts[1], parts[2] + parts[3]
	}
	return parts[1], parts[2] + ":" + parts[3]
}

// OnOtherCores returns the indexes of the events that are the given one on a hybrid CPU's other kinds of core.
func (p *Profile) OnOtherCores(event int) (others []int) {
	core, name := p.Events[event].Core()
	seen := map[string]bool{"": true, core: true}
	for i, e := range p.Events {
		if itsCore, itsName := e.Core(); !seen[itsCore] && itsName == name && e.Unit == p.Events[event].Unit {
			seen[itsCore], others = true, append(others, i)
		}
	}
	return others
}

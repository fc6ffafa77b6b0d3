package pmu

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// extendedTypeShift is where a generic event's config names its unit.
const extendedTypeShift = 32

// OnEachCore returns a hardware event once for each kind of core of a hybrid
// CPU, where the kernel would count it on one kind only. Otherwise it returns
// the event alone.
func (m Machine) OnEachCore(event Event) []Event {
	var events []Event
	if cores := m.Cores(); len(cores) > 1 && !event.unitChosen && event.onCore(cores) {
		name, terms, modifiers, _ := splitEvent(event.text)
		for _, core := range cores {
			if own, err := m.parseEvent(core.Name + "/" + strings.TrimSuffix(name+","+terms, ",") + "/" + modifiers); err == nil {
				events = append(events, own)
			}
		}
	}
	if events == nil {
		return []Event{event}
	}
	return events
}

func (e *Event) onCore(cores []Core) bool {
	return isHardware(e.Attr.Type) || slices.ContainsFunc(cores, func(core Core) bool { return core.Type == e.Attr.Type })
}

func isHardware(kind uint32) bool {
	return kind == unix.PERF_TYPE_HARDWARE || kind == unix.PERF_TYPE_HW_CACHE || kind == unix.PERF_TYPE_RAW
}

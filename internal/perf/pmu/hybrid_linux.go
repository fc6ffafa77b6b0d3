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
// the event alone. That of a kind that lacks the event cannot be opened.
func (m Machine) OnEachCore(event Event) []Event {
	cores := m.Cores()
	if len(cores) < 2 || event.unitChosen || !event.onCore(cores) {
		return []Event{event}
	}
	var events []Event
	name, terms, modifiers, _ := splitEvent(event.text)
	for _, core := range cores {
		own, err := m.parseEvent(core.Name + "/" + strings.TrimSuffix(name+","+terms, ",") + "/" + modifiers)
		if own.Name != own.text { // readers go by the kind of core in a name
			own.Name = core.Name + "/" + own.Name + "/"
		}
		own.Family, own.Group, own.lacking = event.text, event.Group, err != nil
		events = append(events, own)
	}
	return events
}

func (e *Event) onCore(cores []Core) bool {
	return isHardware(e.Attr.Type) || slices.ContainsFunc(cores, func(core Core) bool { return core.Type == e.Attr.Type })
}

func isHardware(kind uint32) bool {
	return kind == unix.PERF_TYPE_HARDWARE || kind == unix.PERF_TYPE_HW_CACHE || kind == unix.PERF_TYPE_RAW
}

// armNames are the names in sysfs of what Arm's driver takes the generic events for.
var armNames = map[uint64]string{
	unix.PERF_COUNT_HW_CPU_CYCLES:              "cpu_cycles",
	unix.PERF_COUNT_HW_INSTRUCTIONS:            "inst_retired",
	unix.PERF_COUNT_HW_CACHE_REFERENCES:        "l1d_cache",
	unix.PERF_COUNT_HW_CACHE_MISSES:            "l1d_cache_refill",
	unix.PERF_COUNT_HW_BRANCH_INSTRUCTIONS:     "br_retired",
	unix.PERF_COUNT_HW_BRANCH_MISSES:           "br_mis_pred",
	unix.PERF_COUNT_HW_BUS_CYCLES:              "bus_cycles",
	unix.PERF_COUNT_HW_STALLED_CYCLES_FRONTEND: "stall_frontend",
	unix.PERF_COUNT_HW_STALLED_CYCLES_BACKEND:  "stall_backend",
}

// An encoding is an attribute's type and config.
type encoding struct {
	kind   uint32
	config uint64
}

// extend makes a generic event that of one kind of core, whose type the event has so far.
func (m Machine) extend(event *Event, unit string, kind uint32, config uint64) {
	if name := armNames[config]; kind == unix.PERF_TYPE_HARDWARE && name != "" {
		var own Event
		if terms := m.Read(devices, unit, "events", name); terms != "" && m.applyTerms(&own, unit, terms, false) == nil {
			event.native = &encoding{event.Attr.Type, own.Attr.Config}
		}
	}
	event.Attr.Type, event.Attr.Config = kind, config|uint64(event.Attr.Type)<<extendedTypeShift
}

// withoutExtendedType returns the event as Arm's driver takes it before Linux 6.6, if it can. On one CPU a plain generic
// event finds that CPU's unit. On any CPU it would go to the first unit, so it needs the unit's own code.
func (e Event) withoutExtendedType(cpu int) (_ Event, ok bool) {
	switch {
	case e.Attr.Type != unix.PERF_TYPE_HARDWARE && e.Attr.Type != unix.PERF_TYPE_HW_CACHE, e.Attr.Config>>extendedTypeShift == 0:
		return e, false
	case slices.Contains(e.CPUs, cpu):
		e.Attr.Config &= 1<<extendedTypeShift - 1
	case e.native != nil:
		e.Attr.Type, e.Attr.Config = e.native.kind, e.native.config
	default:
		return e, false
	}
	return e, true
}

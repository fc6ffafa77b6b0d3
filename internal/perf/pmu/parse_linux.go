package pmu

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// An Event is something to count or sample.
type Event struct {
	// Name is as perf would print it.
	Name string
	Attr unix.PerfEventAttr
	// CPUs is nil if the event exists on them all.
	CPUs []int
	// Group numbers the pairs of braces in a list from 1. It is 0 outside them.
	Group int
	// Family is the same for the forms that one event takes on the kinds of core, and else empty.
	Family string

	// text is what was parsed, and unitChosen is set if that names a PMU.
	text       string
	unitChosen bool
	// levelsChosen is set when the name says which privilege levels to count.
	levelsChosen bool
	// anyPrecision lets Open lower the precision until the kernel agrees.
	anyPrecision bool
	// guestsAdded is set while Open tries without exclude_guest.
	guestsAdded bool
	// lacking is set when the event's kind of core has no event of its name.
	lacking bool
	// native is the unit's own code for a generic event, if that is known.
	native *encoding
}

const (
	preciseShift = 15
	preciseMask  = unix.PerfBitPreciseIPBit1 | unix.PerfBitPreciseIPBit2
	levelMask    = unix.PerfBitExcludeUser | unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv
)

// Parse reads a list of events in perf's syntax, such as
// "cycles:u,L1-dcache-load-misses,r20c4,cpu/event=0xc4,umask=0x20/pp,{branches,branch-misses}:u".
func (m Machine) Parse(list string) ([]Event, error) {
	var events []Event
	groups := 0
	for _, item := range splitEvents(list) {
		texts, group := []string{strings.TrimSpace(item)}, 0
		if members := groupMembers(texts[0]); members != nil {
			groups++
			texts, group = members, groups
		}
		for _, text := range texts {
			event, err := m.parseEvent(text)
			if err != nil {
				return nil, fmt.Errorf("event %q: %w", text, err)
			}
			event.Group = group
			events = append(events, event)
		}
	}
	return events, nil
}

// groupMembers returns the events of "{a,b}:modifiers", each with the modifiers, or nil if the text is no group.
func groupMembers(text string) []string {
	inside, modifiers, closed := strings.Cut(text, "}")
	if !closed || !strings.HasPrefix(text, "{") || modifiers != "" && modifiers[0] != ':' {
		return nil
	}
	members, modifiers := splitEvents(inside[1:]), strings.TrimPrefix(modifiers, ":")
	for i, member := range members {
		if member = strings.TrimSpace(member); modifiers != "" && !strings.ContainsAny(member, ":/") {
			member += ":"
		}
		members[i] = member + modifiers
		modifiers = strings.ReplaceAll(modifiers, "D", "") // only a leader can be pinned
	}
	return members
}

// splitEvents cuts at the commas that are not between slashes or braces.
func splitEvents(list string) []string {
	var texts []string
	start, inTerms, inGroup := 0, false, false
	for i, c := range list {
		switch {
		case c == '/':
			inTerms = !inTerms
		case c == '{', c == '}':
			inGroup = c == '{'
		case c == ',' && !inTerms && !inGroup:
			texts, start = append(texts, list[start:i]), i+1
		}
	}
	return append(texts, list[start:])
}

// splitEvent takes apart "name:modifiers" or "name/terms/modifiers".
func splitEvent(text string) (name, terms, modifiers string, err error) {
	parts := strings.Split(text, "/")
	switch {
	case strings.ContainsAny(text, "{}"):
		err = errors.New("groups go in one pair of braces, as in {cycles,instructions}:u")
	case len(parts) == 1:
		name, modifiers, _ = strings.Cut(text, ":")
	case len(parts) == 3:
		name, terms, modifiers = parts[0], parts[1], strings.TrimPrefix(parts[2], ":")
	default:
		err = errors.New("terms go between two slashes, as in cpu/event=0xc4/")
	}
	return name, terms, modifiers, err
}

func (m Machine) parseEvent(text string) (Event, error) {
	event := Event{Name: text, text: text}
	name, terms, modifiers, err := splitEvent(text)
	if err != nil {
		return event, err
	}
	unit, err := m.resolve(&event, name)
	if err == nil {
		err = m.applyTerms(&event, unit, terms, true)
	}
	if err == nil {
		err = event.applyModifiers(modifiers)
	}
	return event, err
}

// resolve sets the event's type from the word before its terms and modifiers.
// It returns the unit, if any, that gives the terms their meaning.
func (m Machine) resolve(event *Event, name string) (unit string, err error) {
	if kind, config, ok := generic(name); ok {
		event.Attr.Type, event.Attr.Config = kind, config
		return "", nil
	}
	if config, ok := rawCode(name); ok {
		event.Attr.Type, event.Attr.Config = unix.PERF_TYPE_RAW, config
		return "", nil
	}
	if strings.Contains(event.Name, "/") && m.useUnit(event, name) {
		event.unitChosen = true
		return name, nil
	}
	for _, unit := range m.units() {
		if terms := m.namedTerms(unit, name); terms != "" && m.useUnit(event, unit) {
			return unit, m.applyTerms(event, unit, terms, false)
		}
	}
	if strings.Contains(event.Name, "/") {
		return "", fmt.Errorf("this machine has no PMU named %q; /%s lists them", name, devices)
	}
	return "", errors.New("unknown name; use a generic event (cycles, instructions, branch-misses, cpu-clock, page-faults…), " +
		"a raw code (r20c4) or a PMU's terms (cpu/event=0xc4,umask=0x20/); tracepoints are not supported")
}

func rawCode(name string) (uint64, bool) {
	digits, isRaw := strings.CutPrefix(name, "r")
	config, err := strconv.ParseUint(strings.TrimPrefix(digits, "0x"), 16, 64)
	return config, isRaw && err == nil
}

func (m Machine) useUnit(event *Event, unit string) (ok bool) {
	event.Attr.Type, ok = m.unitType(unit)
	event.CPUs = parseCPUs(cmp.Or(m.Read(devices, unit, "cpus"), m.Read(devices, unit, "cpumask")))
	return ok
}

func (e *Event) applyModifiers(modifiers string) error {
	var counted, precision uint64
	for _, modifier := range modifiers {
		switch modifier {
		case 'u':
			counted |= unix.PerfBitExcludeUser
		case 'k':
			counted |= unix.PerfBitExcludeKernel
		case 'h':
			counted |= unix.PerfBitExcludeHv
		case 'p':
			precision++
		case 'P':
			e.anyPrecision = true
		case 'I':
			e.Attr.Bits |= unix.PerfBitExcludeIdle
		case 'D':
			e.Attr.Bits |= unix.PerfBitPinned
		case 'H', 'G':
		default:
			return fmt.Errorf("unknown modifier %q; choose from u, k, h, p, P, I, D, G and H", modifier)
		}
	}
	if precision > 3 {
		return errors.New("the highest precision is ppp")
	}
	if e.anyPrecision {
		precision = 3
	}
	e.Attr.Bits |= precision << preciseShift
	e.levelsChosen = counted != 0
	if e.levelsChosen {
		e.Attr.Bits |= levelMask &^ counted
	}
	guest, host := strings.Contains(modifiers, "G"), strings.Contains(modifiers, "H")
	switch {
	case !guest:
		e.Attr.Bits |= unix.PerfBitExcludeGuest
	case !host:
		e.Attr.Bits |= unix.PerfBitExcludeHost
	}
	return nil
}

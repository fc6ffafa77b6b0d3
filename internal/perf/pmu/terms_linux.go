package pmu

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// namedTerms returns the terms that a unit's own name for an event stands for, or "".
func (m Machine) namedTerms(unit, name string) string {
	name = strings.ToLower(name)
	if terms := m.Read(devices, unit, "events", name); terms != "" {
		return terms
	}
	if taken := m.takenBranches(unit); taken.name == name {
		return taken.terms
	}
	return ""
}

// applyTerms applies a list such as "event=0xc4,umask=0x20,period=100003".
func (m Machine) applyTerms(event *Event, unit, terms string, allowNames bool) error {
	if terms == "" {
		return nil
	}
	for term := range strings.SplitSeq(terms, ",") {
		key, value, _ := strings.Cut(strings.TrimSpace(term), "=")
		var err error
		if key == "name" {
			event.Name = strings.Trim(value, `'"`)
		} else if value != "" || !allowNames || unit == "" {
			err = m.setTerm(event, unit, key, value)
		} else {
			err = m.setWord(event, unit, key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// setWord applies a term that has no value: an event's name, or a flag.
func (m Machine) setWord(event *Event, unit, word string) error {
	if terms := m.namedTerms(unit, word); terms != "" {
		return m.applyTerms(event, unit, terms, false)
	}
	if config, ok := rawCode(word); ok {
		event.Attr.Config = config
		return nil
	}
	if kind, config, ok := generic(word); ok && kind != unix.PERF_TYPE_SOFTWARE {
		if len(m.Cores()) > 1 {
			m.extend(event, unit, kind, config)
		} else {
			event.Attr.Type, event.Attr.Config = kind, config
		}
		return nil
	}
	return m.setTerm(event, unit, word, "")
}

func (m Machine) setTerm(event *Event, unit, key, text string) error {
	value, err := strconv.ParseUint(cmp.Or(text, "1"), 0, 64)
	if err != nil {
		return fmt.Errorf("the term %q needs a number, not %q", key, text)
	}
	attr := &event.Attr
	switch key {
	case "period":
		attr.Sample, attr.Bits = value, attr.Bits&^unix.PerfBitFreq
		return nil
	case "freq":
		attr.Sample, attr.Bits = value, attr.Bits|unix.PerfBitFreq
		return nil
	}
	words := map[string]*uint64{"config": &attr.Config, "config1": &attr.Ext1, "config2": &attr.Ext2}
	if word := words[key]; word != nil {
		*word = value
		return nil
	}
	// A format such as "config:0-7,32-35" says where the value's bits go, lowest first.
	field, ranges, _ := strings.Cut(m.Read(devices, unit, "format", key), ":")
	word := words[field]
	if word == nil {
		return fmt.Errorf("unknown term %q; a PMU's terms are in /%s/*/format and its events in /%[2]s/*/events", key, devices)
	}
	for part := range strings.SplitSeq(ranges, ",") {
		first, last, ok := ParseRange(part)
		for bit := first; ok && bit <= last; bit++ {
			*word = *word&^(1<<bit) | value&1<<bit
			value >>= 1
		}
	}
	if value != 0 {
		return fmt.Errorf("%s=%s does not fit in bits %s", key, text, ranges)
	}
	return nil
}

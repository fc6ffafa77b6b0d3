package perffile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/proflens/proflens/internal/perf/perfevent"
)

// nameEvents names the events that the file did not, as perf would.
func (f *File) nameEvents() {
	for i := range f.Events {
		if event := &f.Events[i]; event.Name == "" {
			attr := &event.Attr
			event.Name = cmp.Or(genericName(attr), f.names[eventKind{attr.Type, attr.Config}], numberedName(attr)) + modifiers(attr)
		}
	}
}

func genericName(attr *perfevent.Attr) string {
	pick := func(n uint64, names string) string {
		if list := strings.Fields(names); n < uint64(len(list)) {
			return list[n]
		}
		return ""
	}
	switch attr.Type {
	case perfevent.EventHardware:
		// The upper half names a PMU, on processors with two kinds of core.
		return pick(uint64(uint32(attr.Config)), "cycles instructions cache-references cache-misses branches branch-misses "+
			"bus-cycles stalled-cycles-frontend stalled-cycles-backend ref-cycles")
	case perfevent.EventSoftware:
		return pick(attr.Config, "cpu-clock task-clock page-faults context-switches cpu-migrations minor-faults major-faults "+
			"alignment-faults emulation-faults dummy bpf-output cgroup-switches")
	case perfevent.EventCache:
		cache := pick(attr.Config&0xff, "L1-dcache L1-icache LLC dTLB iTLB branch node")
		access := pick(attr.Config>>8&0xff, "loads stores prefetches")
		if attr.Config>>16&0xff != 0 {
			access = pick(attr.Config>>8&0xff, "load-misses store-misses prefetch-misses")
		}
		if cache != "" && access != "" {
			return cache + "-" + access
		}
	}
	return ""
}

func numberedName(attr *perfevent.Attr) string {
	if attr.Type == perfevent.EventRaw {
		return fmt.Sprintf("r%x", attr.Config)
	}
	return fmt.Sprintf("%d/config=%#x/", attr.Type, attr.Config)
}

func modifiers(attr *perfevent.Attr) string {
	letters := strings.Repeat("p", attr.Precise())
	switch attr.Flags & (perfevent.FlagExcludeKernel | perfevent.FlagExcludeUser) {
	case perfevent.FlagExcludeKernel:
		letters = "u" + letters
	case perfevent.FlagExcludeUser:
		letters = "k" + letters
	}
	if letters == "" || attr.Type == perfevent.EventTracepoint {
		return ""
	}
	return ":" + letters
}

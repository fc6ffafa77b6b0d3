package pmu

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// BranchLevels are the bits of a branch filter that choose privilege levels.
const BranchLevels = unix.PERF_SAMPLE_BRANCH_USER | unix.PERF_SAMPLE_BRANCH_KERNEL | unix.PERF_SAMPLE_BRANCH_HV

// branchFilters are the words of perf's -j, in the order of their bits.
var branchFilters = []string{
	"u", "k", "hv", "any", "any_call", "any_ret", "ind_call", "abort_tx", "in_tx", "no_tx", "cond",
	"stack", "ind_jmp", "call", "no_flags", "no_cycles", "save_type", "hw_index", "priv",
}

// ParseBranchFilter reads the argument of perf's -j, such as "any_call,u".
func ParseBranchFilter(list string) (uint64, error) {
	var filter uint64
	for word := range strings.SplitSeq(list, ",") {
		bit := slices.Index(branchFilters, strings.ToLower(strings.TrimSpace(word)))
		if bit < 0 {
			return 0, fmt.Errorf("unknown branch filter %q; choose from %s", word, strings.Join(branchFilters, ", "))
		}
		filter |= 1 << bit
	}
	if filter&^BranchLevels == 0 {
		filter |= unix.PERF_SAMPLE_BRANCH_ANY
	}
	return filter, nil
}

// A takenEvent is a unit's name and terms for the event that counts taken branches.
type takenEvent struct{ name, terms string }

// takenBranches returns nothing for a CPU that it does not know, since a wrong
// code would count something else without complaint.
func (m Machine) takenBranches(unit string) takenEvent {
	// AMD's BRS, then Arm's architected events.
	for _, name := range []string{"branch-brs", "pc_write_retired", "br_retired"} {
		if terms := m.Read(devices, unit, "events", name); terms != "" {
			return takenEvent{name, terms}
		}
	}
	if unit != "cpu" && !strings.HasPrefix(unit, "cpu_") {
		return takenEvent{}
	}
	family, _ := strconv.Atoi(m.Field("proc/cpuinfo", "cpu family"))
	model, _ := strconv.Atoi(m.Field("proc/cpuinfo", "model"))
	vendor := m.Field("proc/cpuinfo", "vendor_id")
	switch {
	case vendor == "AuthenticAMD" && family >= 0x17:
		return takenEvent{"ex_ret_brn_tkn", "event=0xc4"}
	case vendor == "GenuineIntel" && family == 6:
		return intelTakenBranches(unit, model)
	case vendor == "GenuineIntel" && family == 18 && (model == 1 || model == 3): // Nova Lake
		return sincePantherLake
	}
	return takenEvent{}
}

// sincePantherLake is the same on both kinds of core. On earlier efficient ones, its code counts indirect calls.
var sincePantherLake = takenEvent{"br_inst_retired.near_taken", "event=0xc4,umask=0xfb"}

func intelTakenBranches(unit string, model int) takenEvent {
	performance := takenEvent{"br_inst_retired.near_taken", "event=0xc4,umask=0x20"}
	efficient := takenEvent{"br_inst_retired.near_taken", "event=0xc4,umask=0xc0"}
	switch model {
	case 0x1a, 0x1e, 0x1f, 0x2e, 0x25, 0x2c, 0x2f: // Nehalem, Westmere
		return takenEvent{"br_inst_exec.taken", "event=0x88,umask=0x40"}
	case 0x5c, 0x5f, 0x7a: // Goldmont
		return takenEvent{"br_inst_retired.all_taken_branches", "event=0xc4,umask=0x80"}
	case 0x2a, 0x2d, 0x3a, 0x3e, 0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56, // Sandy Bridge to Broadwell
		0x4e, 0x5e, 0x55, 0x8e, 0x9e, 0xa5, 0xa6, // Skylake to Comet Lake
		0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7, // Ice Lake to Rocket Lake
		0x8f, 0xcf, 0xad, 0xae: // Sapphire, Emerald and Granite Rapids
		return performance
	case 0xbe, 0xaf, 0xb6: // Alder Lake N, Sierra Forest, Grand Ridge
		return efficient
	case 0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xaa, 0xac, 0xb5, 0xbd, 0xc5, 0xc6: // Alder Lake to Arrow Lake
		if unit == "cpu" || unit == "cpu_core" {
			return performance
		}
		return efficient
	case 0xcc, 0xd5, 0xe5, 0xdd: // Panther Lake, Wildcat Lake, Clearwater Forest
		return sincePantherLake
	}
	return takenEvent{}
}

// Periods for branch stacks. Each gives a few thousand samples a second, and as a prime falls in with no loop.
const (
	branchesPeriod = 400_009
	cyclesPeriod   = 1_000_003
)

// BranchPeriod returns a fixed period at which to sample branch stacks on an event, or 0 if its
// rate cannot be guessed. Under a frequency, tools that count each stack once favour slow code.
func (m Machine) BranchPeriod(event Event) uint64 {
	if event.Attr.Type == unix.PERF_TYPE_HARDWARE {
		return map[uint32]uint64{
			unix.PERF_COUNT_HW_CPU_CYCLES: cyclesPeriod, unix.PERF_COUNT_HW_INSTRUCTIONS: cyclesPeriod,
			unix.PERF_COUNT_HW_BRANCH_INSTRUCTIONS: branchesPeriod,
		}[uint32(event.Attr.Config)]
	}
	events, taken := m.BranchEvents()
	for _, own := range events {
		if taken && own.Attr.Config == event.Attr.Config && (own.Attr.Type == event.Attr.Type || event.Attr.Type == unix.PERF_TYPE_RAW) {
			return branchesPeriod
		}
	}
	return 0
}

// BranchEvents returns the event on which to sample branch stacks, for each
// kind of core. It is the taken-branch event, which favours no slow code, or
// cycles where that is not known.
func (m Machine) BranchEvents() (events []Event, taken bool) {
	for _, core := range m.Cores() {
		name := m.takenBranches(core.Name).name
		event, err := m.parseEvent(core.Name + "/" + name + "/")
		if name == "" || err != nil {
			cycles, _ := m.parseEvent("cycles") // a generic name always parses
			return m.OnEachCore(cycles), false
		}
		if name == "branch-brs" { // it takes no frequency
			event.Attr.Sample = branchesPeriod
		}
		if strings.HasPrefix(name, "br_inst_retired.") {
			event.anyPrecision = true
			event.Attr.Bits |= 2 << preciseShift
		}
		event.Family = "taken branches"
		events = append(events, event)
	}
	return events, len(events) > 0
}

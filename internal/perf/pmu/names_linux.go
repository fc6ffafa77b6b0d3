package pmu

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// The spellings of each generic event, at the index that is its number.
var (
	hardwareNames = []string{
		unix.PERF_COUNT_HW_CPU_CYCLES:              "cycles cpu-cycles",
		unix.PERF_COUNT_HW_INSTRUCTIONS:            "instructions",
		unix.PERF_COUNT_HW_CACHE_REFERENCES:        "cache-references",
		unix.PERF_COUNT_HW_CACHE_MISSES:            "cache-misses",
		unix.PERF_COUNT_HW_BRANCH_INSTRUCTIONS:     "branches branch-instructions",
		unix.PERF_COUNT_HW_BRANCH_MISSES:           "branch-misses",
		unix.PERF_COUNT_HW_BUS_CYCLES:              "bus-cycles",
		unix.PERF_COUNT_HW_STALLED_CYCLES_FRONTEND: "stalled-cycles-frontend idle-cycles-frontend",
		unix.PERF_COUNT_HW_STALLED_CYCLES_BACKEND:  "stalled-cycles-backend idle-cycles-backend",
		unix.PERF_COUNT_HW_REF_CPU_CYCLES:          "ref-cycles",
	}
	softwareNames = []string{
		unix.PERF_COUNT_SW_CPU_CLOCK:        "cpu-clock",
		unix.PERF_COUNT_SW_TASK_CLOCK:       "task-clock",
		unix.PERF_COUNT_SW_PAGE_FAULTS:      "page-faults faults",
		unix.PERF_COUNT_SW_CONTEXT_SWITCHES: "context-switches cs",
		unix.PERF_COUNT_SW_CPU_MIGRATIONS:   "cpu-migrations migrations",
		unix.PERF_COUNT_SW_PAGE_FAULTS_MIN:  "minor-faults",
		unix.PERF_COUNT_SW_PAGE_FAULTS_MAJ:  "major-faults",
		unix.PERF_COUNT_SW_ALIGNMENT_FAULTS: "alignment-faults",
		unix.PERF_COUNT_SW_EMULATION_FAULTS: "emulation-faults",
		unix.PERF_COUNT_SW_DUMMY:            "dummy",
	}
	cacheNames = []string{
		unix.PERF_COUNT_HW_CACHE_L1D:  "l1-dcache l1-d l1d l1-data",
		unix.PERF_COUNT_HW_CACHE_L1I:  "l1-icache l1-i l1i l1-instruction",
		unix.PERF_COUNT_HW_CACHE_LL:   "llc l2",
		unix.PERF_COUNT_HW_CACHE_DTLB: "dtlb d-tlb data-tlb",
		unix.PERF_COUNT_HW_CACHE_ITLB: "itlb i-tlb instruction-tlb",
		unix.PERF_COUNT_HW_CACHE_BPU:  "branch bpu btb bpc",
		unix.PERF_COUNT_HW_CACHE_NODE: "node",
	}
	cacheOperations = []string{
		unix.PERF_COUNT_HW_CACHE_OP_READ:     "load loads read",
		unix.PERF_COUNT_HW_CACHE_OP_WRITE:    "store stores write",
		unix.PERF_COUNT_HW_CACHE_OP_PREFETCH: "prefetch prefetches",
	}
	cacheResults = []string{
		unix.PERF_COUNT_HW_CACHE_RESULT_ACCESS: "refs reference ops access",
		unix.PERF_COUNT_HW_CACHE_RESULT_MISS:   "misses miss",
	}
)

func indexOf(spellings []string, name string) int {
	return slices.IndexFunc(spellings, func(names string) bool { return slices.Contains(strings.Fields(names), name) })
}

// generic looks up an event that has the same name on every CPU.
func generic(name string) (kind uint32, config uint64, ok bool) {
	name = strings.ToLower(name)
	if i := indexOf(hardwareNames, name); i >= 0 {
		return unix.PERF_TYPE_HARDWARE, uint64(i), true
	}
	if i := indexOf(softwareNames, name); i >= 0 {
		return unix.PERF_TYPE_SOFTWARE, uint64(i), true
	}
	result, name := cutSuffix(cacheResults, name)
	operation, name := cutSuffix(cacheOperations, name)
	cache := indexOf(cacheNames, name)
	return unix.PERF_TYPE_HW_CACHE, uint64(cache | operation<<8 | result<<16), cache >= 0
}

// cutSuffix removes a last "-word" if it is one of the spellings. The first is the default.
func cutSuffix(spellings []string, name string) (index int, rest string) {
	if dash := strings.LastIndexByte(name, '-'); dash >= 0 {
		if i := indexOf(spellings, name[dash+1:]); i >= 0 {
			return i, name[:dash]
		}
	}
	return 0, name
}

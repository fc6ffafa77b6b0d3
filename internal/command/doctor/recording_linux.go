package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/perf/proc"
	"github.com/proflens/proflens/internal/record"
	"github.com/proflens/proflens/internal/record/soft"
)

const pmuCure = "use a physical machine, or a virtual one that exposes the PMU; " +
	"until then record samples cpu-clock, and bench has no hardware counters"

func recording(machine pmu.Machine) []Check {
	return []Check{
		tried("perf events", "your own programs can be sampled", probe(machine, "cpu-clock:u", 0, 0)),
		paranoid(machine),
		hardware(machine),
		branchRecords(machine),
		tracing(machine),
		tried("kernel samples", "time in the kernel can be sampled", probe(machine, "cpu-clock:k", 0, 0)),
		kernelSymbols(machine),
		tried("whole machine", "record -a is allowed", probe(machine, "cpu-clock:u", -1, 0)),
		sampleRate(machine),
		cache(buildcache.Default()),
	}
}

// probe opens a sampling event that never starts.
func probe(machine pmu.Machine, name string, pid int, branchFilter uint64) error {
	events, err := machine.Parse(name)
	if err != nil {
		return err
	}
	for _, event := range machine.OnEachCore(events[0]) {
		event.Attr.Bits |= unix.PerfBitDisabled
		event.Attr.Sample, event.Attr.Branch_sample_type = 1_000_003, branchFilter
		if branchFilter != 0 {
			event.Attr.Sample_type = unix.PERF_SAMPLE_BRANCH_STACK
		}
		cpus := append(event.CPUs, machine.OnlineCPUs()...)
		fd, err := event.Open(pid, append(cpus, 0)[0])
		if err != nil {
			return err
		}
		_ = unix.Close(fd)
	}
	return nil
}

func tried(name, success string, err error) Check {
	if err == nil {
		return passed(name, "%s", success)
	}
	check := Check{Name: name, Status: Unavailable, Detail: err.Error()}
	if refusal, ok := errors.AsType[*pmu.Refusal](err); ok {
		check.Detail, check.Cure = refusal.Cause, refusal.Cure
	}
	return check
}

func paranoid(machine pmu.Machine) Check {
	level, ok := machine.Sysctl("kernel.perf_event_paranoid")
	if !ok {
		return Check{Name: "paranoid level", Status: Unknown, Detail: "there is no kernel.perf_event_paranoid"}
	}
	allowed := []string{
		"everything", "their own programs, with the kernel", "their own programs' user code", "nothing on Debian and Ubuntu",
	}
	check := passed("paranoid level", "%d: unprivileged users may sample %s", level, allowed[min(max(level, 0), 3)])
	if level > 2 {
		check.Status, check.Cure = Limited, "run 'sudo sysctl kernel.perf_event_paranoid=2'"
	}
	return check
}

func hardware(machine pmu.Machine) Check {
	var names []string
	for _, core := range machine.Cores() {
		names = append(names, core.Name)
	}
	if names == nil {
		return Check{Name: "PMU", Status: Unavailable, Detail: "no hardware counters, as in most virtual machines", Cure: pmuCure}
	}
	return tried("PMU", "cycles can be sampled on "+strings.Join(names, " and "), probe(machine, "cycles:u", 0, 0))
}

func branchRecords(machine pmu.Machine) Check {
	depth := 0
	for _, core := range machine.Cores() {
		depth = max(depth, core.Branches)
	}
	if depth == 0 {
		return Check{
			Name: "LBR", Status: Unavailable, Detail: "no hardware branch records",
			Cure: "use a physical Intel, AMD Zen 4 or Armv9.2 machine; until then record -b uses the software sampler",
		}
	}
	events, _ := machine.BranchEvents()
	return tried("LBR", fmt.Sprintf("%d branches deep, sampled on %s", depth, events[0].Name),
		probe(machine, events[0].Name, 0, unix.PERF_SAMPLE_BRANCH_ANY|unix.PERF_SAMPLE_BRANCH_USER))
}

func tracing(machine pmu.Machine) Check {
	check := tried("ptrace", "the software sampler can start and attach to programs", soft.Check())
	scope, _ := machine.Sysctl("kernel.yama.ptrace_scope")
	switch {
	case check.Status != OK:
		check.Cure = "the software sampler needs x86-64 or arm64, and ptrace: " +
			"allow it in the container, or set kernel.yama.ptrace_scope to 1 or less"
	case scope > 0 && os.Geteuid() != 0:
		check.Status, check.Cure = Limited, "for -p, run 'sudo sysctl kernel.yama.ptrace_scope=0'"
		check.Detail = fmt.Sprintf("the software sampler can start programs, but Yama's scope %d keeps it from attaching", scope)
	}
	return check
}

func kernelSymbols(machine pmu.Machine) Check {
	if proc.FindKernelSymbol(filepath.Join(string(machine), "proc/kallsyms"), proc.TextStart...).Address != 0 {
		return passed("kernel symbols", "/proc/kallsyms shows addresses")
	}
	return Check{
		Name: "kernel symbols", Status: Unavailable, Detail: "/proc/kallsyms hides its addresses",
		Cure: "record as root, or run 'sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1'",
	}
}

func sampleRate(machine pmu.Machine) Check {
	limit, ok := machine.Sysctl("kernel.perf_event_max_sample_rate")
	if !ok {
		return Check{Name: "sample rate", Status: Unknown, Detail: "there is no kernel.perf_event_max_sample_rate"}
	}
	check := passed("sample rate", "up to %d Hz", limit)
	if limit < record.DefaultFrequency {
		check.Status, check.Cure = Limited, "run 'sudo sysctl kernel.perf_event_max_sample_rate=100000'"
	}
	return check
}

func cache(dir string) Check {
	existing := dir
	for existing != "" && existing != filepath.Dir(existing) && errors.Is(unix.Access(existing, unix.F_OK), unix.ENOENT) {
		existing = filepath.Dir(existing)
	}
	if unix.Access(existing, unix.W_OK|unix.X_OK) != nil {
		return Check{
			Name: "build-ID cache", Status: Unavailable, Detail: "cannot write to " + cmp.Or(dir, "$HOME, which is not set"),
			Cure: "give --buildid-dir, or a recording loses its names when the program is rebuilt",
		}
	}
	return passed("build-ID cache", "%s", dir)
}

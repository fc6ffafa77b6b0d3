package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/stream/words"
)

const cpuDir = "sys/devices/system/cpu"

// noise lists what makes timings vary. A setting that the machine does not show is unknown.
func noise(machine pmu.Machine) []Check {
	return []Check{governor(machine), turbo(machine), smt(machine), load(machine), hypervisor(machine), quota(machine)}
}

func noisy(name, detail, cure string) Check {
	return Check{Name: name, Status: Limited, Detail: detail, Cure: cure}
}

func hidden(name string) Check {
	return Check{Name: name, Status: Unknown, Detail: "this machine does not say"}
}

func governor(machine pmu.Machine) Check {
	var governors []string
	for _, cpu := range machine.OnlineCPUs() {
		if name := machine.Read(cpuDir, fmt.Sprint("cpu", cpu), "cpufreq/scaling_governor"); name != "" {
			governors = words.AppendNew(governors, name)
		}
	}
	list := words.List(governors, 3)
	switch list {
	case "":
		return hidden("CPU governor")
	case "performance":
		return passed("CPU governor", "performance")
	default:
		return noisy("CPU governor", list+", so the clock follows the load", "run 'sudo cpupower frequency-set -g performance'")
	}
}

func turbo(machine pmu.Machine) Check {
	for _, knob := range []struct{ path, off string }{{"intel_pstate/no_turbo", "1"}, {"cpufreq/boost", "0"}} {
		value := machine.Read(cpuDir, knob.path)
		if value == knob.off {
			return passed("turbo", "off")
		}
		if value != "" {
			return noisy("turbo", "on, so the clock follows the temperature",
				fmt.Sprintf("run 'echo %s | sudo tee /%s/%s'", knob.off, cpuDir, knob.path))
		}
	}
	return hidden("turbo")
}

func smt(machine pmu.Machine) Check {
	switch machine.Read(cpuDir, "smt/active") {
	case "":
		return hidden("SMT")
	case "0":
		return passed("SMT", "no two of these CPUs share a core")
	default:
		return noisy("SMT", "on, so two programs can share a core", "run 'echo off | sudo tee /"+cpuDir+"/smt/control'")
	}
}

func load(machine pmu.Machine) Check {
	var average float64
	if _, err := fmt.Sscan(machine.Read("proc/loadavg"), &average); err != nil {
		return hidden("load")
	}
	cpus := len(machine.OnlineCPUs())
	check := passed("load", "%.2f on %s in the last minute", average, words.Count(cpus, "CPU"))
	if average > max(0.5, float64(cpus)/4) {
		check.Status, check.Cure = Limited, "stop other work while you measure"
	}
	return check
}

func hypervisor(machine pmu.Machine) Check {
	flags := strings.Fields(machine.Field("proc/cpuinfo", "flags"))
	switch {
	case len(flags) == 0:
		return hidden("hypervisor")
	case slices.Contains(flags, "hypervisor"):
		return noisy("hypervisor", "a virtual machine, whose host may run other work",
			"compare builds with bench, which interleaves their runs, or use a physical machine")
	default:
		return passed("hypervisor", "none")
	}
}

// quota looks for a limit on this process's control group and those above it.
func quota(machine pmu.Machine) Check {
	_, group, unified := strings.Cut(machine.Read("proc/self/cgroup"), "0::")
	if !unified {
		return hidden("CPU quota")
	}
	for parts := strings.Split(strings.TrimSpace(group), "/"); len(parts) > 0; parts = parts[:len(parts)-1] {
		var allowed, period float64
		_, err := fmt.Sscan(machine.Read("sys/fs/cgroup", strings.Join(parts, "/"), "cpu.max"), &allowed, &period)
		if err == nil && period > 0 {
			return noisy("CPU quota", fmt.Sprintf("%g CPUs, beyond which programs are paused", allowed/period),
				"limit the container with --cpuset-cpus in place of --cpus")
		}
	}
	return passed("CPU quota", "none")
}

// Package pmutest makes the sys and proc trees of machines that have PMUs, and
// asks perf what it would open on them.
package pmutest

import (
	"fmt"
	"maps"
	"testing"

	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// Files maps paths to their text.
type Files map[string]string

// New returns a machine of four CPUs and no PMU, with more files or other ones.
func New(t testing.TB, more ...Files) pmu.Machine {
	t.Helper()
	files := Files{
		"sys/devices/system/cpu/online":              "0-3",
		"sys/bus/event_source/devices/software/type": "1",
		"proc/sys/kernel/perf_event_paranoid":        "2",
		"proc/sys/kernel/perf_event_max_sample_rate": "100000",
	}
	for _, set := range more {
		maps.Copy(files, set)
	}
	root := t.TempDir()
	for path, text := range files {
		testenv.WriteFile(t, root, path, text+"\n")
	}
	return pmu.Machine(root)
}

func unit(name string, files Files) Files {
	placed := Files{}
	for path, text := range files {
		placed["sys/bus/event_source/devices/"+name+"/"+path] = text
	}
	return placed
}

func x86Unit(name, number string) Files {
	return unit(name, Files{
		"type": number, "caps/branches": "32",
		"format/event": "config:0-7", "format/umask": "config:8-15", "format/inv": "config:23", "format/cmask": "config:24-31",
	})
}

func cpuinfo(vendor string, family, model int) Files {
	return Files{"proc/cpuinfo": fmt.Sprintf("processor\t: 0\nvendor_id\t: %s\ncpu family\t: %d\nmodel\t\t: %d\nmodel name\t: Test\n",
		vendor, family, model)}
}

// Intel has one kind of core.
func Intel(t testing.TB, model int) pmu.Machine {
	return New(t, cpuinfo("GenuineIntel", 6, model), x86Unit("cpu", "4"))
}

// Hybrid has two of Intel's performance cores and two efficient ones.
func Hybrid(t testing.TB, model int) pmu.Machine {
	return New(t, cpuinfo("GenuineIntel", 6, model), x86Unit("cpu_core", "4"), x86Unit("cpu_atom", "10"),
		unit("cpu_core", Files{"cpus": "0-1"}), unit("cpu_atom", Files{"cpus": "2-3"}))
}

// AMD is a Zen 4 with LbrExtV2, or a Zen 3 with BRS.
func AMD(t testing.TB, brs bool) pmu.Machine {
	model, files := 0x11, Files{"format/event": "config:0-7,32-35", "caps/branches": "16"}
	if brs {
		model, files["events/branch-brs"] = 0x01, "event=0xc4"
	}
	return New(t, cpuinfo("AuthenticAMD", 0x19, model), x86Unit("cpu", "4"), unit("cpu", files))
}

// BigLittle has two of Arm's Cortex-A55 and two Cortex-A76. Only those count stalls.
func BigLittle(t testing.TB) pmu.Machine {
	common := Files{"format/event": "config:0-15", "events/cpu_cycles": "event=0x0011"}
	return New(t, unit("armv8_cortex_a55", common), unit("armv8_cortex_a55", Files{"type": "8", "cpus": "0-1"}),
		unit("armv8_cortex_a76", common), unit("armv8_cortex_a76", Files{"type": "9", "cpus": "2-3", "events/stall": "event=0x003c"}))
}

// Arm has BRBE.
func Arm(t testing.TB) pmu.Machine {
	return New(t, unit("armv8_pmuv3_0", Files{
		"type": "8", "cpus": "0-3", "caps/branches": "64", "format/event": "config:0-15", "events/br_retired": "event=0x0021",
	}))
}

package doctor_test

import (
	"os"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/command/doctor"
	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/testing/pmutest"
	"github.com/proflens/proflens/internal/testing/testenv"
)

func expect(t *testing.T, machine pmu.Machine, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, check := range doctor.Examine(machine).Checks {
		got[check.Name] = string(check.Status) + ": " + check.Detail
		if (check.Status == doctor.Limited || check.Status == doctor.Unavailable) && check.Cure == "" {
			t.Errorf("no cure for %+v", check)
		}
	}
	for name, prefix := range want {
		if !strings.HasPrefix(got[name], prefix) {
			t.Errorf("%s: got %q, want %q", name, got[name], prefix)
		}
	}
}

func TestANoisyMachine(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("HOME", "")
	expect(t, pmutest.New(t, pmutest.Files{
		"sys/devices/system/cpu/cpu0/cpufreq/scaling_governor": "performance",
		"sys/devices/system/cpu/cpu3/cpufreq/scaling_governor": "powersave",
		"sys/devices/system/cpu/intel_pstate/no_turbo":         "0",
		"sys/devices/system/cpu/smt/active":                    "1",
		"sys/fs/cgroup/outer/cpu.max":                          "150000 100000",
		"sys/fs/cgroup/outer/inner/cpu.max":                    "max 100000",
		"proc/self/cgroup":                                     "0::/outer/inner",
		"proc/loadavg":                                         "3.50 1.00 1.00 2/100 7",
		"proc/cpuinfo":                                         "flags : fpu hypervisor",
		"proc/kallsyms":                                        "0000000000000000 T _text",
		"proc/sys/kernel/perf_event_paranoid":                  "4",
		"proc/sys/kernel/perf_event_max_sample_rate":           "750",
	}), map[string]string{
		"CPU governor": "limited: performance and powersave", "turbo": "limited", "SMT": "limited", "load": "limited: 3.50 on 4 CPUs",
		"hypervisor": "limited", "CPU quota": "limited: 1.5 CPUs", "paranoid level": "limited: 4", "sample rate": "limited",
		"PMU": "unavailable", "LBR": "unavailable", "kernel symbols": "unavailable", "perf": "unavailable", "build-ID cache": "unavailable",
	})
}

func TestAQuietMachine(t *testing.T) {
	tools := t.TempDir()
	if err := os.Chmod(testenv.WriteFile(t, tools, "llvm-symbolizer-17", ""), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", tools)
	t.Setenv("HOME", t.TempDir())
	expect(t, pmutest.New(t, pmutest.Files{
		"sys/devices/system/cpu/cpu0/cpufreq/scaling_governor": "performance",
		"sys/devices/system/cpu/cpufreq/boost":                 "0",
		"proc/loadavg":                                         "0.10 1.00 1.00 2/100 7",
		"proc/kallsyms":                                        "ffffffff81000000 T _text",
	}), map[string]string{
		"CPU governor": "ok", "turbo": "ok", "SMT": "unknown", "load": "ok", "paranoid level": "ok: 2", "kernel symbols": "ok",
		"llvm-symbolizer": "ok: " + tools, "build-ID cache": "ok",
	})
}

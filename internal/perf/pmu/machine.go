// Package pmu turns perf's event names into attributes, opens them, and says
// why when the kernel refuses. Start at [Machine.Parse] and [Event.Open].
package pmu

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A Machine is the directory that holds a computer's sys and proc.
type Machine string

// Host is the computer that this program runs on.
const Host Machine = "/"

const devices = "sys/bus/event_source/devices"

// Read returns a small file's text without its final newline, or "" if it is absent.
func (m Machine) Read(elem ...string) string {
	content, _ := os.ReadFile(filepath.Join(string(m), filepath.Join(elem...)))
	return strings.TrimSpace(string(content))
}

// Sysctl returns a setting by its dotted name, such as "kernel.kptr_restrict".
func (m Machine) Sysctl(name string) (value int, ok bool) {
	value, err := strconv.Atoi(m.Read("proc/sys", strings.ReplaceAll(name, ".", "/")))
	return value, err == nil
}

// Field returns the first value of a key in a file of "key: value" lines.
func (m Machine) Field(file, key string) string {
	for line := range strings.Lines(m.Read(file)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// OnlineCPUs returns the numbers of the CPUs that are running.
func (m Machine) OnlineCPUs() []int {
	if cpus := parseCPUs(m.Read("sys/devices/system/cpu/online")); cpus != nil {
		return cpus
	}
	// Some sandboxes mount no sysfs.
	var cpus []int
	for line := range strings.Lines(m.Read("proc/stat")) {
		name, _, _ := strings.Cut(line, " ")
		if cpu, err := strconv.Atoi(strings.TrimPrefix(name, "cpu")); err == nil {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

// parseCPUs reads a list such as "0-3,8".
func parseCPUs(list string) []int {
	var cpus []int
	for part := range strings.SplitSeq(list, ",") {
		first, last, ok := ParseRange(part)
		for cpu := first; ok && cpu <= last; cpu++ {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

// ParseRange reads "3" or "3-5".
func ParseRange(text string) (first, last int, ok bool) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	low, lowErr := strconv.ParseUint(from, 10, 16)
	high, highErr := strconv.ParseUint(to, 10, 16)
	return int(low), int(high), lowErr == nil && highErr == nil && low <= high
}

// A Core is the performance monitoring unit of one kind of CPU core.
type Core struct {
	Name string
	Type uint32
	// CPUs is nil if the unit serves them all.
	CPUs []int
	// Branches is how many branch records it keeps, or 0.
	Branches int
}

// Cores returns one unit on most machines, several on a hybrid one, and none
// in most virtual ones.
func (m Machine) Cores() []Core {
	var cores []Core
	for _, name := range m.units() {
		cpus := parseCPUs(m.Read(devices, name, "cpus"))
		if number, ok := m.unitType(name); ok && (name == "cpu" || cpus != nil) {
			branches, _ := strconv.Atoi(m.Read(devices, name, "caps/branches"))
			cores = append(cores, Core{Name: name, Type: number, CPUs: cpus, Branches: branches})
		}
	}
	return cores
}

func (m Machine) units() []string {
	entries, _ := os.ReadDir(filepath.Join(string(m), devices))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

func (m Machine) unitType(name string) (uint32, bool) {
	number, err := strconv.ParseUint(m.Read(devices, name, "type"), 10, 32)
	return uint32(number), err == nil
}

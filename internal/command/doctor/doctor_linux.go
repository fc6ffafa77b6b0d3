// Package doctor finds out what a machine lets proflens do, and how to get the rest.
package doctor

import (
	"fmt"
	"slices"

	"github.com/proflens/proflens/internal/binary/toolpath"
	"github.com/proflens/proflens/internal/perf/pmu"
)

// A Status sums up a check.
type Status string

// The statuses. Limited means that proflens works, but less well than it could.
const (
	OK          Status = "ok"
	Limited     Status = "limited"
	Unavailable Status = "unavailable"
	Unknown     Status = "unknown"
)

// A Check is one thing that was looked at.
type Check struct {
	// Area is "recording", "witnesses" or "noise".
	Area   string `json:"area"`
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	// Cure is empty where nothing needs doing.
	Cure string `json:"cure"`
}

// A Result lists the checks, area by area.
type Result struct {
	Checks []Check `json:"checks"`
}

// Examine tries what it can, and reads the machine's settings for the rest. It changes nothing.
func Examine(machine pmu.Machine) Result {
	return Result{slices.Concat(inArea("recording", recording(machine)), inArea("witnesses", witnesses()), inArea("noise", noise(machine)))}
}

func inArea(area string, checks []Check) []Check {
	for i := range checks {
		checks[i].Area = area
	}
	return checks
}

func passed(name, format string, args ...any) Check {
	return Check{Name: name, Status: OK, Detail: fmt.Sprintf(format, args...)}
}

func witnesses() []Check {
	var checks []Check
	for _, tool := range []struct{ name, cure string }{
		{"perf", "install linux-perf (Debian), linux-tools-generic (Ubuntu) or perf; crosscheck says unverifiable without it"},
		{"llvm-symbolizer", "install llvm"},
		{"addr2line", "install binutils"},
		{"nm", "install binutils"},
		{"pprof", "run 'go install github.com/google/pprof@latest'"},
	} {
		if path, ok := toolpath.Find(tool.name); ok {
			checks = append(checks, passed(tool.name, "%s", path))
		} else {
			checks = append(checks, Check{Name: tool.name, Status: Unavailable, Detail: "not on PATH", Cure: tool.cure})
		}
	}
	return checks
}

package investigate

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/command/bench"
	"github.com/proflens/proflens/internal/warn"
)

// planVersion changes only with a migration: users keep their report folders.
const planVersion = 1

// A plan says what is compared, and where in the folder each raw file is or will be.
type plan struct {
	Version   int        `json:"version"`
	Builds    []Build    `json:"builds"`
	Workloads []Workload `json:"workloads"`
	Field     string     `json:"field"`
	// Scores and Recordings have paths in the folder.
	Scores     []*measurement              `json:"scores"`
	Recordings []*measurement              `json:"recordings"`
	Profiles   []Given                     `json:"profiles"`
	Better     map[string]scores.Direction `json:"better,omitempty"`
	// The first release stored none of the rest.
	Surveys   []*survey `json:"surveys,omitempty"`
	Threshold float64   `json:"threshold,omitempty"`
	// Command is the one that made the plan, and MaxTime its budget.
	Command   []string      `json:"command,omitempty"`
	MaxTime   time.Duration `json:"max_time,omitempty"`
	Layouts   int           `json:"layouts,omitempty"`
	Bisection *bisection    `json:"bisection,omitempty"`
	// Complaints are the compiler's, of the profiles.
	Complaints diagnostic.List `json:"complaints,omitempty"`
}

// A bisection names the builds whose profiles were bisected, and the raw file of the result.
type bisection struct {
	Good        string          `json:"good"`
	Bad         string          `json:"bad"`
	Path        string          `json:"path"`
	Diagnostics diagnostic.List `json:"diagnostics,omitempty"`
}

// A Build is one side of an investigation.
type Build struct {
	Name string `json:"name"`
	// Binary is the file or directory that ran, and Copy a file's path in the report's folder.
	// Both are empty for a build that is known only by its measurements.
	Binary string `json:"binary,omitempty"`
	Copy   string `json:"copy,omitempty"`
	// Image is a digest of the code and data in that one file.
	Image string `json:"image,omitempty"`
}

// A Workload is a command that every build runs.
type Workload = bench.Workload

// A measurement is a raw file or directory, which may not have been made yet.
type measurement struct {
	Given
	// Origin is the path that the user gave, or empty if we make the file.
	Origin string `json:"origin,omitempty"`
	// Problem says why the file is absent or incomplete.
	Problem string `json:"problem,omitempty"`
	// Failures says, by build, how a timed run failed.
	Failures map[string]string `json:"failures,omitempty"`
	// Warnings come from making it. The first release stored them without Diagnostics.
	Warnings    []string        `json:"warnings,omitempty"`
	Diagnostics diagnostic.List `json:"diagnostics,omitempty"`
}

func (m *measurement) diagnostics() diagnostic.List { return warn.Of(m.Warnings, m.Diagnostics) }

func (m *measurement) setDiagnostics(list diagnostic.List) {
	m.Warnings, m.Diagnostics = list.Messages(), list
}

func (p *plan) build(name string) *Build {
	if i := slices.IndexFunc(p.Builds, func(b Build) bool { return b.Name == name }); i >= 0 {
		return &p.Builds[i]
	}
	return nil
}

func (p *plan) workload(name string) *Workload {
	if i := slices.IndexFunc(p.Workloads, func(w Workload) bool { return w.Name == name }); i >= 0 {
		return &p.Workloads[i]
	}
	return nil
}

func (p *plan) recording(build, workload string) *measurement {
	if i := slices.IndexFunc(p.Recordings, func(m *measurement) bool { return m.Build == build && m.Workload == workload }); i >= 0 {
		return p.Recordings[i]
	}
	return nil
}

func (p *plan) survey(build, workload string) *survey {
	if i := slices.IndexFunc(p.Surveys, func(s *survey) bool { return s.Build == build && s.Workload == workload }); i >= 0 {
		return p.Surveys[i]
	}
	return nil
}

// checkName keeps names fit for paths and for BUILD/WORKLOAD.
func checkName(flag, name string) error {
	if !regexp.MustCompile(`^[\pL\pN_][\pL\pN_.+ -]{0,63}$`).MatchString(name) {
		return fmt.Errorf("%s: %q is no good as a name; use up to 64 letters, digits, spaces and _ . + -", flag, name)
	}
	return nil
}

func (p *plan) profile(name string) *Given {
	if i := slices.IndexFunc(p.Profiles, func(g Given) bool { return g.Workload == name }); i >= 0 {
		return &p.Profiles[i]
	}
	return nil
}

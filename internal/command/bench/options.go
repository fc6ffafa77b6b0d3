// Package bench runs commands in interleaved blocks and compares them. Start at Run.
//
// A round runs each command once. A block is a round followed by its mirror
// image, ABBA, so that a steady drift falls on every command alike.
package bench

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/proflens/proflens/compare/scores"
)

// Options say what to run and how.
type Options struct {
	// Name is the benchmark's name in the result.
	Name string
	// Commands are the sides. The first is the base.
	Commands []Command
	// Setup runs once before each configuration of the parameters.
	Setup  [][]string
	Params []Param
	// Budget applies to each configuration.
	Budget
	// Counters are sets of events in perf's syntax, each counted in runs of its own.
	Counters []string
	// Score is a regular expression that finds the command's own score in its output.
	Score      string
	SameOutput bool
	SameFiles  []string
	// CPUs is a list such as "0,2-3" to which the commands are pinned.
	CPUs          string
	Timeout       time.Duration
	IgnoreFailure bool
	// NoPtrace gives up the exact peak RSS of programs smaller than this one.
	NoPtrace bool
	// RecordDir gets a directory for each command, with RecordRounds recordings.
	RecordDir    string
	RecordRounds int
	Compare      scores.Options
	// Progress, if set, is called between runs.
	Progress func(label string, done, total int64)
}

// A Command is one side.
type Command struct {
	Name string
	Args []string
	// Prepare runs before each run, and is not timed.
	Prepare []string
}

// A Result is the comparison, with the raw runs and what else was found.
type Result struct {
	*scores.Result
	// Interrupted is set if the context ended before the planned rounds did.
	Interrupted bool `json:"interrupted"`
	// Compared names the outputs that were compared across the commands.
	Compared   []string    `json:"outputs_compared"`
	Mismatches []Mismatch  `json:"mismatches"`
	Recordings []Recording `json:"recordings"`
}

// A Mismatch is an output that differs from that of the first run.
type Mismatch struct {
	Benchmark string `json:"benchmark"`
	// Output is "stdout" or a path.
	Output string `json:"output"`
	Label  string `json:"label"`
	// Reference is the label of the first run.
	Reference string `json:"reference"`
	// Offset counts the bytes before the first difference.
	Offset int64 `json:"offset"`
}

// A Recording is a directory of one command's profiles.
type Recording struct {
	Benchmark string `json:"benchmark"`
	Label     string `json:"label"`
	Dir       string `json:"dir"`
	Files     int    `json:"files"`
}

func (o *Options) validate() error {
	if len(o.Commands) == 0 {
		return errors.New("there is no command to run")
	}
	for i, command := range o.Commands {
		if len(command.Args) == 0 {
			return fmt.Errorf("command %d is empty", i+1)
		}
	}
	switch {
	case o.Timeout < 0:
		return errors.New("--timeout is negative")
	case o.RecordDir != "" && o.RecordRounds < 1:
		return errors.New("--record-rounds must be at least 1")
	}
	return o.Budget.validate()
}

// labels names each command, and numbers those that share a name.
func labels(commands []Command) []string {
	var names []string
	for _, command := range commands {
		name := command.Name
		for n := 2; slices.Contains(names, name); n++ {
			name = fmt.Sprintf("%s #%d", command.Name, n)
		}
		names = append(names, name)
	}
	return names
}

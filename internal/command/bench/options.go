// Package bench runs commands in interleaved blocks and compares them. Start at Run.
//
// A round runs each command once. A block is a round followed by its mirror
// image, ABBA, so that a steady drift falls on every command alike.
package bench

import (
	"cmp"
	"errors"
	"fmt"
	"io"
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
	// Slice, unless 0, is the length of the turns in which the commands share one CPU.
	// The metric cpu then decides, and wall is not measured.
	Slice time.Duration
	// Layouts, unless 0, fills "{layout}" with 1…Layouts, and makes the layout the unit of the test.
	Layouts int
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
	// Output, if set, is called after every run, also one that warms up or fails, on one goroutine.
	// stdout can be read until it returns. failure is empty for a run that ended well.
	Output func(label string, stdout io.Reader, failure string)
}

// The length of a turn. Shorter ones follow the machine more closely, and longer ones lose less of the caches.
const (
	DefaultSlice       = 4 * time.Millisecond
	minSlice, maxSlice = time.Millisecond, 10 * time.Second
)

// deciding names the metric that the stopping rule watches.
func (o *Options) deciding() string {
	switch {
	case len(o.Compare.Metrics) > 0 && o.Compare.Metrics[0] != "":
		return o.Compare.Metrics[0]
	case o.Score != "":
		return "score"
	case o.Slice > 0:
		return "cpu"
	}
	return "wall"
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
	// Slice is the length of a turn in seconds, or 0 if the runs were whole.
	Slice float64 `json:"slice,omitempty"`
	// Stops has one entry for each configuration whose timing was not interrupted.
	Stops []Stop `json:"stops"`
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
	case o.Slice != 0 && (o.Slice < minSlice || o.Slice > maxSlice):
		return fmt.Errorf("--slice=%v: a turn lasts from %v to %v", o.Slice, minSlice, maxSlice)
	case o.Slice > 0 && o.Score != "":
		return errors.New("--score cannot go with --slice: a program's own clock runs on during the others' turns; drop one of them")
	case o.Slice > 0 && len(o.SameFiles) > 0:
		return errors.New("--same-file cannot go with --slice: the commands would write the file at once; try --same-output")
	}
	return cmp.Or(o.Budget.validate(), o.validateLayouts())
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

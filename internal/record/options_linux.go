package record

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/proflens/proflens/internal/perf/pmu"
)

// A BranchSource says where branch stacks come from.
type BranchSource string

// The sources. Auto is Hardware where there is any, and Software elsewhere.
const (
	Auto     BranchSource = "auto"
	Hardware BranchSource = "hardware"
	Software BranchSource = "software"
)

// DefaultFrequency is perf's, in hertz.
const DefaultFrequency = 4000

// Options say what to record, and how. Only Output and a target are required.
type Options struct {
	// Command is the program to record. Beside PIDs or AllCPUs it only sets
	// how long the recording lasts.
	Command []string
	PIDs    []int
	AllCPUs bool

	// These are the command's, as in exec.Cmd.
	Dir            string
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Signals carries the signals that ask the recording to end. They are
	// passed on to the command.
	Signals <-chan os.Signal

	Output string
	// BuildIDDir is where sampled binaries are kept, ~/.debug by default.
	BuildIDDir string
	NoCache    bool
	// CommandLine is stored in the file, to say how it was made.
	CommandLine []string

	// Events are lists in perf's syntax. The default is cycles.
	Events     []string
	Frequency  int
	Period     uint64
	CallChains bool
	// BufferPages is the size of each CPU's buffer of samples.
	BufferPages int

	Branches bool
	// BranchFilter is the argument of perf's -j. It implies Branches.
	BranchFilter string
	BranchSource BranchSource
	// Overhead is the fraction of its time that the software sampler may cost the program.
	Overhead float64
}

func (o *Options) check() error {
	switch {
	case len(o.Command) == 0 && !o.attaches():
		return errors.New("nothing to record; give a command after --, or -p PID, or -a")
	case o.AllCPUs && len(o.PIDs) > 0:
		return errors.New("-a already covers every process; give -a or -p, not both")
	case o.Frequency != 0 && o.Period != 0:
		return errors.New("-F and -c both set the rate of samples; give one of them")
	case o.Frequency < 0 || o.Period >= 1<<63:
		return errors.New("the frequency or period is out of range")
	case !(o.Overhead >= 0 && o.Overhead < 1):
		return errors.New("--overhead is a percentage above 0 and below 100")
	case o.BufferPages < 0 || o.BufferPages > maxBufferPages || o.BufferPages&(o.BufferPages-1) != 0:
		return fmt.Errorf("--mmap-pages must be a power of two, at most %d", maxBufferPages)
	case o.AllCPUs && o.BranchSource == Software:
		return errors.New("the software sampler follows single programs; give a command or -p PID in place of -a")
	}
	return nil
}

// attaches reports whether the target is already running.
func (o *Options) attaches() bool { return o.AllCPUs || len(o.PIDs) > 0 }

// branchFilter returns the attribute's branch_sample_type, or 0 for no branches.
func (o *Options) branchFilter() (uint64, error) {
	switch {
	case o.BranchFilter != "":
		return pmu.ParseBranchFilter(o.BranchFilter)
	case o.Branches, o.BranchSource == Hardware, o.BranchSource == Software:
		return pmu.ParseBranchFilter("any")
	}
	return 0, nil
}

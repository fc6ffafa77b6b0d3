package record

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/proflens/proflens/internal/binary/unwind"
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

// A CallGraph is a way to find a thread's callers.
type CallGraph string

// The ways. DWARF goes by each function's unwind tables, and by its frame
// pointer where it has none, or where the copy of the stack has ended.
const (
	FramePointers CallGraph = "fp"
	DWARF         CallGraph = "dwarf"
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
	Events    []string
	Frequency int
	Period    uint64
	// CallChains chooses a CallGraph: DWARF wherever this machine allows it.
	CallChains bool
	CallGraph  CallGraph
	// StackSize is how many bytes of each stack the kernel copies for DWARF, or 0 to choose.
	StackSize int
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
	case o.StackSize < 0 || o.StackSize > maxStackSize:
		return fmt.Errorf("the kernel copies at most %d bytes of a stack", maxStackSize)
	case o.CallGraph == DWARF && hostArch() == nil:
		return errors.New("only x86-64 and arm64 can be unwound; give --call-graph fp")
	case o.AllCPUs && o.BranchSource == Software:
		return errors.New("the software sampler follows single programs; give a command or -p PID in place of -a")
	}
	return nil
}

// chooseCallGraph returns "" for no call chains.
func (o *Options) chooseCallGraph() CallGraph {
	switch {
	case o.CallGraph != "" || !o.CallChains:
		return o.CallGraph
	case hostArch() == nil:
		return FramePointers
	}
	return DWARF
}

func hostArch() *unwind.Arch { return unwind.ArchOf(runtime.GOARCH) }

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

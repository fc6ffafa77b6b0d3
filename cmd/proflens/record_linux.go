package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/internal/record"
	"github.com/proflens/proflens/internal/report/view"
)

func init() { commands = append(commands, newRecordCommand) }

// recordFlags are the recorder's options, and what the command does around it.
type recordFlags struct {
	record.Options
	summary  *output
	overhead percent
	repeat   int
	quiet    bool
}

func newRecordCommand() *cobra.Command {
	f := &recordFlags{Options: record.Options{BranchSource: record.Auto}}
	cmd := &cobra.Command{
		Use:   "record [flags] -- COMMAND [ARG...]",
		Short: "Sample a program into a perf.data file",
		Long: `Record samples a command with its threads and children, running processes (-p)
or the whole machine (-a). It writes a perf.data file that perf reads too, and
copies the sampled binaries to the build-ID cache, so they can be rebuilt.

The command keeps its standard streams and its exit status; the summary goes to
stderr. With -p or -a, a command only sets how long the recording lasts.`,
		Example: `  proflens record -g -o base.data -- ./prog input.txt
  proflens record -b -o branches.data -- ./prog input.txt
  proflens record --repeat 5 -o base/ -- ./prog input.txt
  proflens record -p 1234 -- sleep 10`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // what follows the command's name is the command's
	flags.StringVarP(&f.Output, "output", "o", "perf.data", "write the recording to `FILE`, a directory with --repeat")
	flags.StringArrayVarP(&f.Events, "event", "e", nil,
		"sample these `EVENTS`, in perf's syntax (default cycles, or cpu-clock without a PMU)")
	flags.IntVarP(&f.Frequency, "freq", "F", 0,
		fmt.Sprintf("take `HZ` samples per second of CPU time (default %d)", record.DefaultFrequency))
	flags.Uint64VarP(&f.Period, "count", "c", 0, "take a sample every `N` events")
	flags.BoolVarP(&f.CallChains, "call-chains", "g", false, "record call chains, in the way that each function needs")
	flags.Var(callGraph{&f.Options}, "call-graph", "record call chains by one `METHOD`: fp, dwarf, or dwarf,BYTES for less stack")
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("call-graph", cobra.FixedCompletions([]string{"fp", "dwarf"}, cobra.ShellCompDirectiveNoFileComp))
	flags.IntSliceVarP(&f.PIDs, "pid", "p", nil, "record the running processes with these `PIDS`")
	flags.BoolVarP(&f.AllCPUs, "all-cpus", "a", false, "record everything on every CPU")
	flags.BoolVarP(&f.Branches, "branch-any", "b", false, "record stacks of taken branches")
	flags.StringVarP(&f.BranchFilter, "branch-filter", "j", "", "record the branches that pass perf's `FILTER`, such as any_call,u")
	choiceFlag(cmd, &f.BranchSource, "branch-source", "where branches come from", record.Auto, record.Hardware, record.Software)
	flags.Var(&f.overhead, "overhead", "let the software branch sampler slow the program by `PERCENT` (default 2%)")
	flags.IntVar(&f.repeat, "repeat", 0, "make `N` recordings, for diff to measure the noise between runs")
	flags.IntVarP(&f.BufferPages, "mmap-pages", "m", 0,
		"give each CPU a buffer of `N` pages, a power of two (default 512 KiB, more with -g)")
	flags.StringVar(&f.BuildIDDir, "buildid-dir", "", "keep sampled binaries in `DIR` (default ~/.debug)")
	flags.BoolVarP(&f.NoCache, "no-buildid-cache", "N", false, "keep no copies of binaries")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print warnings only")
	f.summary = formatFlag(cmd)
	flags.StringVar(&f.summary.path, "summary", "", "write the summary to `FILE` instead of stderr")
	return cmd
}

func (f *recordFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(cmd); err != nil {
		return usageError(cmd, err)
	}
	f.Command, f.CommandLine = args, os.Args
	if f.overhead.fraction != nil {
		f.Overhead = *f.overhead.fraction
	}
	f.Stdin, f.Stdout, f.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	defer signal.Stop(signals)
	f.Signals = signals

	var result record.Result
	var err error
	if cmd.Flags().Changed("repeat") {
		result, err = record.Repeat(cmd.Context(), f.Options, f.repeat)
	} else {
		result, err = record.Run(cmd.Context(), f.Options)
	}
	if err != nil {
		return err
	}
	if f.summary.path == "" {
		cmd.SetOut(cmd.ErrOrStderr())
	}
	if f.quiet && f.summary.path == "" {
		f.summary.tell(cmd, view.Record(result).Diagnostics...)
	} else if err := f.summary.emit(cmd, view.Record(result)); err != nil {
		return err
	}
	if result.ExitStatus != 0 {
		return exitStatus(result.ExitStatus)
	}
	return nil
}

// check refuses, before the command runs, what Options cannot tell from a default.
func (f *recordFlags) check(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	switch {
	case given("freq") && f.Frequency <= 0, given("count") && f.Period == 0, given("overhead") && *f.overhead.fraction == 0:
		return errors.New("-F, -c and --overhead must be above 0")
	case given("repeat") && !given("output"):
		return errors.New("--repeat needs -o DIR")
	case f.summary.path == "" || f.summary.path == "-":
		return nil
	case given("repeat") && resolved(filepath.Dir(f.summary.path)) == resolved(f.Output) && filepath.Ext(f.summary.path) == ".data":
		return fmt.Errorf("the summary %s would overwrite a recording, or pass for one", f.summary.path)
	}
	dir := filepath.Dir(f.summary.path)
	if _, err := os.Stat(dir); err != nil && (!given("repeat") || dir != filepath.Clean(f.Output)) {
		return fmt.Errorf("cannot write %s: there is no directory %s", f.summary.path, dir)
	}
	return nil
}

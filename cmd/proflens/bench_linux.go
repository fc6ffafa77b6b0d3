package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/internal/command/bench"
	"github.com/proflens/proflens/internal/report/progress"
	"github.com/proflens/proflens/internal/report/view"
	"github.com/proflens/proflens/internal/warn"
)

func init() { commands = append(commands, newBenchCommand) }

type benchFlags struct {
	bench.Options
	verdict                       *verdictFlags
	names, setup, prepare, params []string
	shell                         bool
	precision                     percent
}

func newBenchCommand() *cobra.Command {
	f := &benchFlags{}
	cmd := &cobra.Command{
		Use:   "bench 'COMMAND'...",
		Short: "Time commands in interleaved blocks, and test whether they differ",
		Long: `Bench runs the commands in ABBA blocks, so that a machine's drift falls on each
alike, and compares every command with the first. A round runs each command once,
and a block is two rounds. The number of rounds is planned from the warm-up.
A configuration is one choice of --param values; without --param there is one.

With --slice the commands run at once on one CPU, in turns of a few milliseconds,
and their CPU time decides. On a noisy machine that shows far smaller gaps.

A failed run exits 2. Outputs that differ, or a regression, exit 1. Ctrl-C reports
the finished blocks and exits 130.`,
		Example: `  proflens bench './old input' './new input'
  proflens bench --same-output --fail-on-regression 2% -o summary.md ./old ./new
  proflens bench --slice --layouts 8 ./old-{layout} ./new-{layout}
  proflens bench --param size=1,2,4 --format csv './old {size}' './new {size}'`,
		Args: argsBetween(1, -1),
		RunE: f.run,
	}
	f.verdict = addVerdictFlags(cmd, view.RowPerRun)
	flags := cmd.Flags()
	flags.DurationVar(&f.WarmupTime, "warmup-time", time.Second, "warm up for `TIME` first, without counting it")
	flags.DurationVar(&f.MinTime, "min-time", 0,
		fmt.Sprintf("plan to time each configuration for at least `TIME` (default %v)", bench.DefaultMinTime))
	flags.DurationVar(&f.MaxTime, "max-time", 0,
		fmt.Sprintf("time each configuration for at most `TIME` (default %v)", bench.DefaultMaxTime))
	flags.IntVar(&f.MinRounds, "min-rounds", 0, fmt.Sprintf("run each command at least `N` times (default %d)", bench.DefaultMinRounds))
	flags.IntVar(&f.MaxRounds, "max-rounds", 0, fmt.Sprintf("run each command at most `N` times (default %d)", bench.DefaultMaxRounds))
	flags.IntVar(&f.Runs, "runs", 0, "run each command exactly `N` times")
	flags.Var(&f.precision, "precision", "go on until every 95% interval is within `PERCENT` each way, or --max-time is up")
	flags.BoolVar(&f.Decisive, "decisive", false, "stop early once a gap is beyond doubt and known to a fifth of its size")
	sliceFlag(cmd, &f.Slice)
	flags.IntVar(&f.Layouts, "layouts", 0, "fill {layout} with 1 to `N`, each a link of the same code, and test across them")
	flags.StringArrayVar(&f.Counters, "counters", nil, "count these `EVENTS` in runs of their own (repeatable)")
	flags.StringArrayVar(&f.params, "param", nil, "fill {NAME} with each value of `NAME=A,B,...` (repeatable)")
	flags.BoolVar(&f.SameOutput, "same-output", false, "exit 1 unless every run prints the same")
	flags.StringArrayVar(&f.SameFiles, "same-file", nil, "exit 1 unless every run writes the same to `FILE` (repeatable)")
	flags.StringVar(&f.Score, "score", "", "read a score from the output: the first group of `REGEX`")
	flags.StringArrayVar(&f.setup, "setup", nil, "run `COMMAND` once before each configuration (repeatable)")
	flags.StringArrayVar(&f.prepare, "prepare", nil, "run `COMMAND` before each run; give one, or one for each command")
	flags.StringArrayVar(&f.names, "name", nil, "call a command `NAME`; give one for each command, in order")
	flags.StringVar(&f.CPUs, "cpu", "", "pin the commands to the CPUs in `LIST`, such as 0,2-3")
	flags.DurationVar(&f.Timeout, "timeout", 0, "kill a run that takes longer than `TIME`, and count it as failed")
	flags.BoolVar(&f.shell, "shell", false, "run every command through /bin/sh")
	flags.BoolVar(&f.IgnoreFailure, "ignore-failure", false, "count failed runs and leave them out")
	flags.BoolVar(&f.NoPtrace, "no-ptrace", false, "never trace a command; the peak RSS of a small one becomes an upper bound")
	flags.StringVar(&f.RecordDir, "record", "", "also profile each command into `DIR`, in rounds that are not timed")
	flags.IntVar(&f.RecordRounds, "record-rounds", 5, "make `N` recordings of each command")
	return cmd
}

func (f *benchFlags) run(cmd *cobra.Command, lines []string) error {
	if err := f.parse(cmd, lines); err != nil {
		return err
	}
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), signals...)
	bar := progress.New(cmd.ErrOrStderr())
	f.Progress = bar.Update
	result, err := bench.Run(ctx, f.Options)
	stop()
	bar.Clear()
	if err != nil {
		return err
	}
	switch err := f.verdict.conclude(cmd, result.Result, view.Bench(result, f.verdict.rows)); {
	case err != nil && !errors.Is(err, exitBadInput):
		return err
	case len(result.Mismatches) > 0:
		return exitFinding
	case result.Interrupted:
		return exitStatus(128 + syscall.SIGINT)
	default:
		return err
	}
}

func (f *benchFlags) parse(cmd *cobra.Command, lines []string) (err error) {
	for _, name := range []string{"runs", "max-rounds", "max-time"} {
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == flag.DefValue {
			return fmt.Errorf("--%s must be more than 0", name)
		}
	}
	if len(f.names) > len(lines) || len(f.prepare) > 1 && len(f.prepare) != len(lines) {
		return fmt.Errorf("--name and --prepare go with the commands in order, and there are %d of those", len(lines))
	}
	decisive := "wall"
	if f.Score != "" {
		decisive = "score"
	} else if f.Slice > 0 {
		decisive = "cpu"
	}
	if f.precision.fraction != nil {
		if f.Precision = *f.precision.fraction; f.Precision == 0 {
			return errors.New("--precision must be more than 0")
		}
	}
	if f.Compare, err = f.verdict.options(decisive); err != nil {
		return err
	}
	for _, text := range f.params {
		param, err := bench.ParseParam(text)
		if err != nil {
			return err
		}
		f.Params = append(f.Params, param)
	}
	var all [3][][]string
	for i, group := range [][]string{lines, f.prepare, f.setup} {
		if all[i], err = f.split(cmd, group); err != nil {
			return err
		}
	}
	args, prepare := all[0], all[1]
	f.Setup = all[2]
	for i, name := range append(f.names, lines[len(f.names):]...) {
		f.Commands = append(f.Commands, bench.Command{Name: name, Args: args[i]})
		if len(prepare) > 0 {
			f.Commands[i].Prepare = prepare[i%len(prepare)]
		}
	}
	return nil
}

func (f *benchFlags) split(cmd *cobra.Command, lines []string) ([][]string, error) {
	var all [][]string
	for _, line := range lines {
		if f.shell {
			all = append(all, []string{"/bin/sh", "-c", line})
			continue
		}
		args, special, err := bench.Split(line)
		if err != nil {
			return nil, err
		}
		if special != 0 {
			tell(cmd, warn.NoShell.New(special, line))
		}
		all = append(all, args)
	}
	return all, nil
}

package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/internal/command/investigate"
	"github.com/proflens/proflens/internal/command/investigate/judge"
	"github.com/proflens/proflens/internal/report/progress"
	"github.com/proflens/proflens/internal/report/view"
)

func init() { commands = append(commands, newInvestigateCommand) }

func newInvestigateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "investigate --build NAME=BINARY... --workload NAME='{} ARGS'... -o DIR",
		Short: "Find out why builds score differently, and write a report",
		Long: `Investigate times every build on every workload, and asks whether they do the same job,
whether the gap is on the CPU, and whether the code changed or only its place. It then
divides the gap among the functions, checks the symbols, compares the code size, and
judges whether the benchmark stands for the field. The first build is the base. A build
is a program, a wrapper script or a directory, with all that it loads.

With --compile it makes a build from each --profile. If they differ, it bisects the
profiles, writes a repaired one, and proves it in fresh runs.

It writes report.html, report.md and report.json, and keeps the raw files beside them.
The same command again resumes. With -o alone it rebuilds the report and runs nothing.`,
		Example: `  proflens investigate --build field=./a --build benchmark=./b \
      --workload benchmark='{} benchmark.js' --workload field='{} field.js' -o report/
  proflens investigate --profile field=field.afdo --profile benchmark=benchmark.afdo \
      --compile 'clang -O2 -g -fprofile-sample-use={profile} app.c -o {out}' \
      --workload benchmark='{} benchmark.js' --workload field='{} field.js' --slice
  proflens investigate --scores device.csv -o report/ \
      --recording old/benchmark=old.data --recording new/benchmark=new.data`,
		Args: argsBetween(0, 0),
	}
	var o investigate.Options
	var better []string
	flags := cmd.Flags()
	flags.Var((*namedList)(&o.Builds), "build", "a build, as `NAME=BINARY` or NAME=DIR (repeatable)")
	flags.Var((*namedList)(&o.Workloads), "workload", "a workload, as `NAME=COMMAND` with {} for the build (repeatable)")
	flags.Var((*namedList)(&o.Profiles), "profile", "a compiler profile, as `NAME=FILE` (repeatable)")
	flags.Var((*givenList)(&o.Recordings), "recording",
		"a recording made elsewhere, or a directory of them, as `BUILD/WORKLOAD=PROFILE` (repeatable)")
	flags.Var((*givenList)(&o.Scores), "scores", "scores made elsewhere, as `[BUILD][/WORKLOAD]=FILE` or just FILE (repeatable)")
	flags.StringVar(&o.Field, "field", "", "the workload or profile `NAME` that stands for real use (default field)")
	flags.StringVar(&o.Score, "score", "", "read a score from a workload's output: the first group of `REGEX`")
	flags.StringArrayVar(&better, "better", nil, "which way is better, as `[METRIC=]lower|higher` (repeatable)")
	flags.BoolVarP(&o.CallChains, "call-chains", "g", true, "record call chains, for the flame graph")
	flags.StringVar(&o.IgnoreOutput, "ignore-output", "", "let the builds' outputs differ in what matches `REGEX`")
	flags.StringVar(&o.Compile, "compile", "", "a shell `COMMAND` that builds {out} with {profile}; a gap is then bisected and repaired")
	flags.IntVarP(&o.Jobs, "jobs", "j", 1, "run `N` builds at once, but none while timing")
	sliceFlag(cmd, &o.Slice)
	flags.IntVar(&o.Layouts, "layouts", 0, "time `N` links of each build, filling {layout} with 1 to N")
	var threshold percent
	flags.Var(&threshold, "threshold", "call builds the same if any gap is below `PERCENT` (default 2%)")
	var failOn judge.Verdict
	choiceFlag(cmd, &failOn, "fail-on", "exit 1 on this verdict or a worse one", judge.Regression, judge.Inconclusive)
	flags.DurationVar(&o.MaxTime, "max-time", investigate.DefaultMaxTime, "take about `TIME` in all; with --compile the default is 30m")
	flags.StringVarP(&o.Dir, "output", "o", "proflens-report", "write the report and the raw files to `DIR`")
	out, symbols := formatFlag(cmd), symbolFlags(cmd)
	filterFlags(cmd, &o.Filter)
	o.Quote = sourceFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if o.MaxTime <= 0 {
			return errors.New("--max-time must be more than 0")
		}
		if o.Compile != "" && !flags.Changed("max-time") {
			o.MaxTime = investigate.DefaultCompileTime
		}
		unnamed := ""
		if o.Score != "" {
			unnamed = "score"
		}
		if o.Better, err = parseBetter(better, unnamed); err != nil {
			return err
		}
		o.Symbols, o.NoDemangle = symbols.options(""), symbols.noDemangle
		if threshold.fraction != nil {
			o.Threshold = *threshold.fraction
		}
		result, err := runInvestigation(cmd, o, out)
		if result == nil {
			return err
		}
		if err == nil && failOn != "" && result.Fails(failOn) {
			err = exitStatus(1)
		}
		return errors.Join(out.emit(cmd, view.InvestigationSummary(result, filepath.Join(o.Dir, "report.html"))), err)
	}
	return cmd
}

// runInvestigation writes the reports. It returns a result along with the exit
// status of an interruption.
func runInvestigation(cmd *cobra.Command, options investigate.Options, out *output) (*investigate.Result, error) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	bar := progress.New(cmd.ErrOrStderr())
	options.Progress = bar.Update
	options.Report = func(result *investigate.Result) error {
		return out.writeReports(filepath.Join(options.Dir, "report"), view.Investigation(result))
	}
	result, err := investigate.Run(ctx, options)
	bar.Clear()
	if err != nil {
		return nil, err
	}
	switch {
	case ctx.Err() != nil:
		return result, exitStatus(128 + syscall.SIGINT)
	case result.Empty():
		return result, fmt.Errorf("nothing could be compared; %s: %s", result.NotRun[0].Step, result.NotRun[0].Reason)
	}
	return result, nil
}

// A namedList is a NAME=VALUE flag that repeats.
type namedList []investigate.Named

func (l *namedList) String() string { return "" }

func (l *namedList) GetSlice() (values []string) {
	for _, named := range *l {
		values = append(values, named.Value)
	}
	return values
}

func (l *namedList) Type() string { return "NAME=VALUE" }

func (l *namedList) Set(text string) error {
	name, value, _ := strings.Cut(text, "=")
	if name == "" || value == "" {
		return errors.New("start it with a name and an equals sign")
	}
	*l = append(*l, investigate.Named{Name: name, Value: value})
	return nil
}

// A givenList is a BUILD/WORKLOAD=PATH flag that repeats.
type givenList []investigate.Given

func (l *givenList) String() string { return "" }

func (l *givenList) GetSlice() (paths []string) {
	for _, given := range *l {
		paths = append(paths, given.Path)
	}
	return paths
}

func (l *givenList) Type() string { return "PATH" }

func (l *givenList) Set(text string) error {
	given := investigate.Given{Path: text}
	if _, err := os.Stat(text); err != nil && strings.Contains(text, "=") {
		var names string
		names, given.Path, _ = strings.Cut(text, "=")
		given.Build, given.Workload, _ = strings.Cut(names, "/")
	}
	*l = append(*l, given)
	return nil
}

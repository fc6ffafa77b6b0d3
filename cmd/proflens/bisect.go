package main

import (
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/internal/command/bench"
	"github.com/proflens/proflens/internal/command/bisect"
	"github.com/proflens/proflens/internal/report/progress"
	"github.com/proflens/proflens/internal/report/view"
)

func init() { commands = append(commands, newBisectCommand) }

func newBisectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bisect --good PROFILE --bad PROFILE (--compile CMD --workload NAME=CMD... | --decider CMD) -o DIR",
		Short: "Find the records of a profile that cause a gap, and repair it",
		Long: `Bisect gives the bad profile some of the good one's records, builds, and measures,
until it knows which functions' records cause the gap. It then writes the profile
closest to the bad one that closes the gap, and checks it in fresh runs.

The first workload is the one that regressed, and the others are guarded. A decider
judges in their place: it exits 0 for good, 1 for bad, 125 to skip and 127 to stop.
The same command again resumes.`,
		Example: `  proflens bisect --good benchmark.afdo --bad field.afdo --slice -o bisect/ \
      --compile 'clang -O2 -g -fprofile-sample-use={profile} app.c -o {out}' \
      --workload benchmark='{} benchmark.js' --workload field='{} field.js'
  proflens bisect --good old.afdo --bad new.afdo --decider ./is_good.sh -o bisect/`,
		Args: argsBetween(0, 0),
	}
	var o bisect.Options
	var workloads namedList
	least := percent{new(bisect.DefaultMinGap)}
	flags := cmd.Flags()
	flags.StringVar(&o.Good, "good", "", "the `PROFILE` whose build is fast, or works")
	flags.StringVar(&o.Bad, "bad", "", "the `PROFILE` whose build is slow, or fails")
	flags.StringVar(&o.Compile, "compile", "", "a shell `COMMAND` that builds {out} with {profile}")
	flags.Var(&workloads, "workload", "a workload, as `NAME=COMMAND` with {} for the build (repeatable)")
	flags.StringVar(&o.Decider, "decider", "", "a shell `COMMAND` that judges {profile}, or else its last argument")
	sliceFlag(cmd, &o.Slice)
	flags.IntVar(&o.Layouts, "layouts", 0, "build each trial `N` times, with {layout} from 1 to N, and test across them")
	flags.Var(&least, "min-gap", "bisect only a gap of `PERCENT` or more")
	flags.IntVarP(&o.Jobs, "jobs", "j", 1, "run `N` builds at once, but none while timing")
	flags.DurationVar(&o.MaxTime, "max-time", 0, "stop after `TIME`, with what is proved by then")
	flags.StringVarP(&o.Dir, "output", "o", "", "keep the trials, the report and the repaired profile in `DIR`")
	out, binaries := formatFlag(cmd), namingFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if o.MinGap = *least.fraction; o.MinGap == 0 || o.Jobs < 1 {
			return usageError(cmd, errors.New("--min-gap and --jobs must be more than 0"))
		}
		for _, workload := range workloads {
			o.Workloads = append(o.Workloads, bench.Workload{Name: workload.Name, Command: workload.Value})
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		bar := progress.New(cmd.ErrOrStderr())
		o.Progress, o.Binaries = bar.Update, *binaries
		result, err := bisect.Run(ctx, o)
		bar.Clear()
		if err != nil {
			return err
		}
		report := view.Bisect(result)
		if err := out.writeReports(filepath.Join(o.Dir, "bisect"), report); err != nil {
			return err
		}
		if err := out.emit(cmd, report); err != nil || result.Status != bisect.Interrupted {
			return err
		}
		return exitStatus(128 + syscall.SIGINT)
	}
	return cmd
}

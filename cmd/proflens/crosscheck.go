package main

import (
	"github.com/spf13/cobra"

	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/report/view"
	"github.com/proflens/proflens/symbolize/crosscheck"
)

func init() { commands = append(commands, newCrosscheckCommand) }

func newCrosscheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "crosscheck RECORDING",
		Short: "Check whether perf and other tools name a recording's samples rightly",
		Long: `Crosscheck compares perf's name for every sampled address with ours, and asks
llvm-symbolizer, addr2line, nm and pprof about the hottest and the disputed ones.
It explains a wrong answer by finding the known fault that reproduces it.

It exits 1 if a name or a line is wrong. A name that perf merely lacks is a
finding, but no disagreement. Without perf or --report, the verdict is unverifiable.`,
		Example: `  proflens crosscheck perf.data
  proflens crosscheck perf.data --symfs image/
  proflens crosscheck perf.data --report old-perf-report.txt --fail-on unverifiable`,
		Args: argsBetween(1, 1),
	}
	symbols, samples, out := symbolFlags(cmd), profileFlags(cmd), outputFlags(cmd, render.FormatHTML)
	report := cmd.Flags().String("report", "", "check the output of perf report saved in `FILE`, instead of running perf")
	limit, failOn := 20, crosscheck.Disagree
	limitFlag(cmd, &limit)
	choiceFlag(cmd, &failOn, "fail-on", "exit 1 on this verdict or a worse one", crosscheck.Disagree, crosscheck.Unverifiable)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		symbolizer := symbols.open()
		defer symbolizer.Close()
		result, err := crosscheck.Run(cmd.Context(), args[0], crosscheck.Options{
			Symbolizer: symbolizer, NoDemangle: symbols.noDemangle, Report: *report,
			Stdin: cmd.InOrStdin(), Time: samples.time, Select: samples.filter.Keep,
		})
		if err != nil {
			return err
		}
		if err := out.emit(cmd, view.Crosscheck(result, limit)); err != nil {
			return err
		}
		if result.Verdict == crosscheck.Disagree || result.Verdict == failOn {
			return exitFinding
		}
		return nil
	}
	return cmd
}

package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/report/view"
)

func init() { commands = append(commands, newOverfitCommand) }

func newOverfitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "overfit --field PROFILE --benchmark PROFILE",
		Short: "Judge whether a benchmark's profile stands for the field's",
		Long: `Overfit says how much of the field's hot code a benchmark exercises, names what it
misses and overweights, and suggests weights for a merged profile. It sees through
inlining where the profiles allow it. Several benchmarks are ranked and mixed.
The --base- flags apply to the field, and the --test- flags to the benchmarks.`,
		Example: `  proflens overfit --field fleet.afdo --benchmark speedometer.afdo
  proflens overfit --field field/ --benchmark a.data --benchmark b.data`,
		Args: argsBetween(0, 0),
	}
	field := cmd.Flags().String("field", "", "the `PROFILE` of real use, or a directory of them")
	benchmarks := cmd.Flags().StringArray("benchmark", nil, "a benchmark's `PROFILE`, or a directory of them (repeatable)")
	comparison := comparisonFlags(cmd, compare.Options{Limit: 10, Threshold: compare.DefaultFitThreshold})
	out := outputFlags(cmd, render.FormatHTML)
	var failOn compare.Fit
	choiceFlag(cmd, &failOn, "fail-on", "exit 1 on this verdict or a worse one",
		compare.FitOverfit, compare.FitDrifted, compare.FitInconclusive)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *field == "" || len(*benchmarks) == 0 {
			return usageError(cmd, errors.New("give both --field and --benchmark"))
		}
		comparison.opts.Pictures, comparison.opts.Stacks = out.wantsPictures(cmd), out.chosen(cmd) == render.FormatJSON
		sides, opts, err := comparison.read(cmd, append([]string{*field}, *benchmarks...))
		if err != nil {
			return err
		}
		result, err := compare.Overfit(sides[0], sides[1:], opts)
		if err != nil {
			return err
		}
		if err := out.emit(cmd, view.Overfit(result)); err != nil {
			return err
		}
		severity := map[compare.Fit]int{compare.FitInconclusive: 1, compare.FitDrifted: 2, compare.FitOverfit: 3}
		if failOn != "" && severity[result.Verdict] >= severity[failOn] {
			return exitFinding
		}
		return nil
	}
	return cmd
}

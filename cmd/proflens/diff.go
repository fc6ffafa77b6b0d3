package main

import (
	"github.com/spf13/cobra"

	"github.com/proflens/proflens/cmd/proflens/internal/hugeheap"
	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/report/view"
)

func init() { commands = append(commands, newDiffCommand) }

func newDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff BASE TEST [MORE...]",
		Short: "Show where the time moved between two profiles",
		Long: `Diff gives the distance between two profiles, says whether it is more than noise,
and lists the rows that moved most. Each side is a file, or a directory of repeated
recordings, which shows the noise better. With more sides it gives a matrix of distances.`,
		Example: `  proflens diff before.data after.data
  proflens diff before/ after/ --by inline --fail-on different
  proflens diff march.afdo april.afdo may.afdo`,
		Args: argsBetween(2, -1),
	}
	comparison := comparisonFlags(cmd, compare.Options{By: compare.ByFunction, Limit: 20, Threshold: compare.DefaultThreshold})
	out := outputFlags(cmd, render.FormatHTML)
	var failOn compare.Verdict
	choiceFlag(cmd, &failOn, "fail-on", "exit 1 on this verdict or a worse one", compare.Different, compare.Inconclusive)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		comparison.opts.Pictures = out.wantsPictures(cmd) && len(args) == 2
		hugeheap.Advise()
		sides, opts, err := comparison.read(cmd, args)
		if err != nil {
			return err
		}
		report, verdict, err := diffSides(sides, opts)
		if err != nil {
			return err
		}
		if err := out.emit(cmd, report); err != nil {
			return err
		}
		if failOn != "" && (verdict == failOn || verdict == compare.Different) {
			return exitFinding
		}
		return nil
	}
	return cmd
}

func diffSides(sides []compare.Side, opts compare.Options) (render.Report, compare.Verdict, error) {
	if len(sides) > 2 {
		matrix, err := compare.Matrix(sides, opts)
		if err != nil {
			return render.Report{}, "", err
		}
		return view.Matrix(matrix), matrix.Verdict, nil
	}
	diff, err := compare.Diff(sides[0], sides[1], opts)
	if err != nil {
		return render.Report{}, "", err
	}
	return view.Diff(diff), diff.Verdict, nil
}

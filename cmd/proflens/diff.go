package main

import (
	"errors"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/cmd/proflens/internal/heap"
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
recordings, which shows the noise better. With more sides it gives a matrix of distances.

For two builds it also lists the causes: the time that each function lost, what the
compiler did differently there, and how hot each build's own profile made it.`,
		Example: `  proflens diff before.data after.data
  proflens diff before/ after/ --by inline --fail-on different
  proflens diff before/ after/ --base-profile old.prof --test-profile new.prof
  proflens diff march.afdo april.afdo may.afdo`,
		Args: argsBetween(2, -1),
	}
	comparison := comparisonFlags(cmd, compare.Options{By: compare.ByFunction, Limit: 20, Threshold: compare.DefaultThreshold})
	out := outputFlags(cmd, render.FormatHTML)
	var failOn compare.Verdict
	choiceFlag(cmd, &failOn, "fail-on", "exit 1 on this verdict or a worse one", compare.Different, compare.Inconclusive)
	var compiledWith [2]string
	cmd.Flags().StringVar(&compiledWith[0], "base-profile", "", "the `PROFILE` that the base was compiled with; shows the causes")
	cmd.Flags().StringVar(&compiledWith[1], "test-profile", "", "the `PROFILE` that the test was compiled with; shows the causes")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		comparison.opts.Pictures = out.wantsPictures(cmd) && len(args) == 2
		comparison.opts.Stacks = out.chosen(cmd) == render.FormatJSON
		heap.UseHugePages()
		if len(args) > 2 && compiledWith != [2]string{} {
			return usageError(cmd, errors.New("--base-profile and --test-profile need exactly two sides"))
		}
		reader, sources, opts, err := comparison.open(cmd, args)
		if err != nil {
			return err
		}
		defer reader.Symbolizer.Close()
		sources[0].CompiledWith, sources[1].CompiledWith = compiledWith[0], compiledWith[1]
		report, verdict, err := diffSources(reader, sources, opts)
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

func diffSources(reader *proflens.Reader, sources []proflens.Source, opts compare.Options) (render.Report, compare.Verdict, error) {
	sides, err := reader.Sides(opts, sources...)
	if err != nil {
		return render.Report{}, "", err
	}
	if len(sides) > 2 {
		matrix, err := compare.Matrix(sides, opts)
		if err != nil {
			return render.Report{}, "", err
		}
		return view.Matrix(matrix), matrix.Verdict, nil
	}
	var causes *proflens.Causes
	var noCauses error
	var aside sync.WaitGroup
	aside.Go(func() { causes, noCauses = reader.Causes(sources[0], sources[1], sides, opts) })
	diff, err := compare.Diff(sides[0], sides[1], opts)
	aside.Wait()
	if err != nil {
		return render.Report{}, "", err
	}
	asked := sources[0].CompiledWith != "" || sources[1].CompiledWith != ""
	if asked && noCauses != nil {
		return render.Report{}, "", fmt.Errorf("cannot find the causes: %w", noCauses)
	}
	return view.DiffWithCauses(diff, causes, asked, opts.Limit), diff.Verdict, nil
}

package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/cmd/proflens/internal/heap"
	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/report/view"
)

func init() { commands = append(commands, newTopCommand) }

func newTopCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "top PROFILE",
		Short: "List where a profile's time goes",
		Long: `Top lists the hottest functions, lines, addresses, files or commands of a profile.
With call chains it also shows each row's share with its callees. With branch
stacks, --by branch lists the most frequent edges and loops. A directory of repeated
recordings counts as their sum.`,
		Example: `  proflens top perf.data
  proflens top runs/ --by line --comms renderer -n 50`,
		Args: argsBetween(1, 1),
	}
	opts := compare.Options{By: compare.ByFunction, Limit: 20, Quote: sourceFlag(cmd)}
	choiceFlag(cmd, &opts.By, "by", "what a row stands for", append(slices.Clone(groupings), compare.ByBranch)...)
	limitFlag(cmd, &opts.Limit)
	cumulative := cmd.Flags().Bool("cumulative", false, "rank the rows by their share with their callees")
	out, profiles, symbols := outputFlags(cmd, render.FormatHTML), profileFlags(cmd), symbolFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts.Filter, opts.NoDemangle, opts.Pictures = profiles.filter, symbols.noDemangle, out.wantsPictures(cmd)
		heap.UseHugePages()
		symbolizer := symbols.open()
		defer symbolizer.Close()
		report, err := top(profiles.reader(cmd, symbolizer), args[0], opts, *cumulative)
		if err != nil {
			return err
		}
		return out.emit(cmd, report)
	}
	return cmd
}

func top(reader *proflens.Reader, path string, opts compare.Options, cumulative bool) (render.Report, error) {
	if opts.By == compare.ByBranch {
		result, err := reader.TopBranches(path, opts)
		if err != nil {
			return render.Report{}, err
		}
		return view.TopBranches(result), nil
	}
	rank := reader.Top
	if cumulative {
		rank = reader.TopCumulative
	}
	result, err := rank(path, opts)
	if err != nil {
		return render.Report{}, err
	}
	return view.Top(result), nil
}

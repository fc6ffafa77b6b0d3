package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/hugeheap"
	"github.com/proflens/proflens/internal/input"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/report/view"
	"github.com/proflens/proflens/symbolize"
)

func init() { commands = append(commands, newTopCommand) }

func newTopCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "top PROFILE",
		Short: "List where a profile's time goes",
		Long: `Top lists the hottest functions, lines, addresses, files or commands of a profile.
With call chains it also shows each row's share with its callees. With branch
stacks, --by branch lists the most frequent edges and loops.`,
		Example: `  proflens top perf.data
  proflens top perf.data --by line --comms renderer -n 50`,
		Args: argsBetween(1, 1),
	}
	opts := compare.Options{By: compare.ByFunction, Limit: 20, Quote: sourceFlag(cmd)}
	choiceFlag(cmd, &opts.By, "by", "what a row stands for", append(slices.Clone(groupings), compare.ByBranch)...)
	limitFlag(cmd, &opts.Limit)
	cumulative := cmd.Flags().Bool("cumulative", false, "rank the rows by their share with their callees")
	out, profiles, symbols := outputFlags(cmd, render.FormatHTML), profileFlags(cmd), symbolFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if opts.By == compare.ByBranch {
			report, err := topBranches(cmd, args[0], profiles, symbols, opts.Limit)
			if err != nil {
				return err
			}
			return out.emit(cmd, report)
		}
		opts.Filter, opts.NoDemangle, opts.Pictures = profiles.filter, symbols.noDemangle, out.wantsPictures(cmd)
		hugeheap.Advise()
		reader, symbolizer := profiles.reader(cmd), symbolize.New(symbols.options(""))
		defer symbolizer.Close()
		reader.Options.Sampled = symbolizer.Prepare
		p, err := reader.File(args[0])
		if err != nil {
			return err
		}
		symbolizer.Resolve(p, input.DetailFor(opts))
		rank := compare.Top
		if *cumulative {
			rank = compare.TopCumulative
		}
		result, err := rank(p, opts)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		return out.emit(cmd, view.Top(result))
	}
	return cmd
}

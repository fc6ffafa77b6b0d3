package main

import (
	"cmp"
	"errors"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/compare/size"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/report/view"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/symbolize"
)

func init() { commands = append(commands, newSizeCommand) }

// sizeRowsInHTML is not every row, because each one is traced through the DWARF.
const sizeRowsInHTML = 200

func newSizeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "size BASE TEST",
		Short: "Compare the code size of two builds",
		Long: `Size compares two builds function by function. Each is an executable, a library, an
object file, an archive, or a directory of them. A file that is absent, stripped or
corrupt on one side is left out of both totals, and named. With DWARF, a change is
traced to the callees that were inlined differently.`,
		Example: `  proflens size old/prog new/prog --profile perf.data
  proflens size old/ new/ --metric instructions --fail-on-growth 1%
  proflens size --metrics-from base.csv --metrics-from test.csv`,
		Args: argsBetween(0, 3),
	}
	options := size.Options{Limit: 10}
	var figures, profiles []string
	var allowed percent
	out, symbols, filters := outputFlags(cmd, render.FormatHTML), symbolFlags(cmd, "base", "test"), profileFlags(cmd)
	limitFlag(cmd, &options.Limit)
	flags := cmd.Flags()
	flags.StringVar((*string)(&options.Metric), "metric", "",
		"compare the metric `NAME`: bytes, instructions, calls, inlined, or a column of --metrics-from (default bytes)")
	flags.StringSliceVar(&figures, "metrics-from", nil,
		"compare the figures in a CSV `FILE` for each side, or in one with columns base and test")
	flags.StringArrayVar(&profiles, "profile", nil, "rank by hotness in this `PROFILE`; a second one is for the test side")
	flags.Var(&allowed, "fail-on-growth", "exit 1 if the total grows by more than `PERCENT`, such as 1%")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sides, err := sizeSides(args, figures)
		if err == nil && len(profiles) > len(sides) {
			err = errors.New("--profile takes one profile, or one for each side")
		}
		if err != nil {
			return usageError(cmd, err)
		}
		symbolizer := symbols.open()
		defer symbolizer.Close()
		sides[0].Symbolizer, sides[1].Symbolizer = symbolizer.With(symbols.options("base")), symbolizer.With(symbols.options("test"))
		reader := filters.reader(cmd, symbolizer)
		reader.Options.LeafOnly = true
		for i, path := range profiles {
			reader.Symbolizer = sides[i].Symbolizer
			p, err := reader.Open(path, symbolize.Functions)
			if err != nil {
				return err
			}
			sides[i].Profile, sides[1].Profile = p, p
		}
		options.NoDemangle, options.Filter = symbols.noDemangle, filters.filter
		if out.wantsPictures(cmd) && !flags.Changed("rows") {
			options.Limit = sizeRowsInHTML
		}
		// Nearly all that is allocated stays in use, so collecting it often is wasted.
		defer debug.SetGCPercent(debug.SetGCPercent(400))
		result, err := size.Compare(sides[0], sides[1], options)
		if err != nil {
			return err
		}
		report := view.Size(result, cmp.Or(sides[0].Path, sides[0].Figures), cmp.Or(sides[1].Path, sides[1].Figures))
		if err := out.emit(cmd, report); err != nil || allowed.fraction == nil || !result.GrewBeyond(*allowed.fraction) {
			return err
		}
		tell(cmd, warn.GrewBeyond.New(allowed.String()))
		return exitFinding
	}
	return cmd
}

// sizeSides also takes "--metrics-from A B", where B arrives as an argument.
func sizeSides(args, figures []string) (sides [2]size.Side, err error) {
	if len(figures) == 1 && len(args)%2 == 1 {
		at := len(args) - 1
		if strings.HasSuffix(strings.ToLower(args[0]), ".csv") {
			at = 0
		}
		figures, args = append(figures, args[at]), slices.Delete(args, at, at+1)
	}
	switch {
	case len(figures) > len(sides):
		return sides, errors.New("--metrics-from takes one CSV file for each side")
	case len(args) == len(sides):
		sides[0].Path, sides[1].Path = args[0], args[1]
	case len(args) > 0 || len(figures) == 0:
		return sides, errors.New("usage: proflens size BASE TEST [flags]")
	}
	if len(figures) > 0 {
		sides[0].Figures, sides[1].Figures = figures[0], figures[len(figures)-1]
	}
	return sides, nil
}

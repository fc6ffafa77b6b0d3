package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/internal/command/info"
	"github.com/proflens/proflens/internal/report/view"
	"github.com/proflens/proflens/symbolize"
)

func init() { commands = append(commands, newInfoCommand) }

func newInfoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "info PROFILE",
		Short: "Say what a profile holds",
		Long: `Info prints a profile's format, its events with their samples, what was lost, the
recorded machine, and the sampled files with their build IDs. For a compiler's
profile it prints the number of functions and their totals, and with --binary
how much of it is stale: in functions that are gone, or whose lines no longer fit.`,
		Example: `  proflens info perf.data
  proflens info field.afdo --binary ./app
  ssh board cat perf.data.xz | proflens info - --format json`,
		Args: argsBetween(1, 1),
	}
	out, profiles, symbols := outputFlags(cmd), profileFlags(cmd), symbolFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		symbolizer, binaries := symbols.open(), symbols.options("").Binaries
		defer symbolizer.Close()
		reader := profiles.reader(cmd, symbolizer)
		reader.Options.LeafOnly = len(binaries) == 0 // staleness needs the callers
		p, err := reader.Read(args[0])
		if err != nil {
			return err
		}
		if len(profiles.filter.Symbols) > 0 {
			symbolizer.Resolve(p, symbolize.Functions)
		}
		result, err := info.Describe(p, profiles.filter)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		if len(binaries) > 0 {
			if err := result.AddStaleness(symbolizer, p, binaries[0]); err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
		}
		return out.emit(cmd, view.Info(result))
	}
	return cmd
}

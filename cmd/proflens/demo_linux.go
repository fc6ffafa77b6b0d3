package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/internal/command/demo"
	"github.com/proflens/proflens/internal/command/investigate"
	"github.com/proflens/proflens/internal/report/view"
	"github.com/proflens/proflens/internal/stream/words"
)

func init() { commands = append(commands, newDemoCommand) }

func newDemoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Build a small program with two profiles, and investigate the builds",
		Long: `Demo builds an embedded Go program, records it on a field workload and on a narrow
benchmark, and investigates the two -pgo builds, down to a repaired profile. It needs
nothing but Go, and reports what it measured on this machine, whatever that is.`,
		Example: `  proflens demo
  proflens demo -o /tmp/demo --max-time 20s`,
		Args: argsBetween(0, 0),
	}
	dir := cmd.Flags().StringP("output", "o", "proflens-demo", "put the program, its builds and the report in `DIR`")
	maxTime := cmd.Flags().Duration("max-time", 2*time.Minute, "investigate for about `TIME`")
	out, quote := formatFlag(cmd), sourceFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		announce := func(command string) { _, _ = fmt.Fprintln(cmd.ErrOrStderr(), "$", command) }
		announce(words.Shell("cd", *dir))
		options, err := demo.Prepare(cmd.Context(), *dir, announce)
		if err != nil {
			return err
		}
		options.MaxTime, options.Quote = *maxTime, quote
		announce(investigateCommand(options))
		result, err := runInvestigation(cmd, options, out)
		if result == nil {
			return err
		}
		return errors.Join(out.emit(cmd, view.Demo(result, filepath.Join(*dir, "report", "report.html"))), err)
	}
	return cmd
}

// investigateCommand is what a user in the demo's directory would type.
func investigateCommand(o investigate.Options) string {
	o.Compile, o.Profiles = demo.Compile, slices.Clone(o.Profiles)
	for i, profile := range o.Profiles {
		o.Profiles[i].Value = filepath.Base(profile.Value)
	}
	return words.Shell(append(o.CommandLine(), "--max-time", o.MaxTime.String(), "-o", filepath.Base(o.Dir))...)
}

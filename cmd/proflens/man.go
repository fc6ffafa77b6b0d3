package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/internal/report/manpage"
	"github.com/proflens/proflens/internal/stream/atomicfile"
)

func init() { commands = append(commands, newManCommand) }

func newManCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "man DIR",
		Short:             "Write the man pages to a directory",
		Long:              "Man writes proflens.1 and a page for each command, such as proflens-diff.1.",
		Example:           "  proflens man ~/.local/share/man/man1",
		Args:              argsBetween(1, 1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := os.MkdirAll(args[0], 0o755); err != nil {
				return err
			}
			for _, page := range manpage.All(cmd.Root(), versionName()) {
				if err := atomicfile.Write(filepath.Join(args[0], page.FileName()), page.Write); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func init() { commands = append(commands, newCompletionCommand) }

func newCompletionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print a shell's completion script",
		Long: `Completion prints a script that completes commands, flags and their values.
Bash needs the package bash-completion, and zsh needs compinit.`,
		Example: `  proflens completion bash > ~/.local/share/bash-completion/completions/proflens
  proflens completion zsh > "${fpath[1]}/_proflens"
  proflens completion fish > ~/.config/fish/completions/proflens.fish`,
		Args:      argsBetween(1, 1),
		ValidArgs: []string{"bash", "zsh", "fish"},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root, w := cmd.Root(), cmd.OutOrStdout(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(w, true)
			case "zsh":
				return root.GenZshCompletion(w)
			case "fish":
				return root.GenFishCompletion(w, true)
			}
			return fmt.Errorf("there is no completion for %s; choose from %s", args[0], strings.Join(cmd.ValidArgs, ", "))
		},
	}
}

// prepareCompletion derives each flag's completion from its help, when a shell
// asks. The other commands are spared the work.
func prepareCompletion(running *cobra.Command) {
	if running.Name() != cobra.ShellCompRequestCmd {
		return
	}
	for _, cmd := range running.Root().Commands() {
		if cmd.ValidArgsFunction == nil && cmd.ValidateArgs([]string{"file"}) != nil && cmd.ValidateArgs(nil) == nil {
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			// This fails for a choice, which keeps its own words.
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(nil, valueDirective(flag)))
			if strings.Contains(flag.Usage, "(repeatable)") {
				flag.Value = repeatable{flag.Value}
			}
		})
	}
}

// valueKind is the end of a flag's placeholder, such as the FILE of NAME=FILE.
func valueKind(flag *pflag.Flag) string {
	placeholder, _ := pflag.UnquoteUsage(flag)
	return placeholder[strings.LastIndexByte(placeholder, '=')+1:]
}

func valueDirective(flag *pflag.Flag) cobra.ShellCompDirective {
	kind := valueKind(flag)
	switch {
	case kind == "DIR":
		return cobra.ShellCompDirectiveFilterDirs
	case slices.Contains([]string{"FILE", "PROFILE", "BINARY", "COMMAND"}, kind):
		return cobra.ShellCompDirectiveDefault
	}
	return cobra.ShellCompDirectiveNoFileComp
}

// repeatable is a [cobra.SliceValue], whose flag is offered again once it is given.
type repeatable struct{ pflag.Value }

func (repeatable) GetSlice() []string { return nil }

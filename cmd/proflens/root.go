package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by scripts/release.
var version string

// groups list every command, in the order of the help.
var groups = []struct {
	title string
	names []string
}{
	{"Start here:", []string{"demo", "investigate", "bisect", "doctor"}},
	{"Record and read profiles:", []string{"record", "info", "top", "symbolize", "crosscheck"}},
	{"Compare builds:", []string{"bench", "scores", "diff", "overfit", "size"}},
	{"Make profiles for compilers:", []string{"convert", "merge"}},
	{"Set up:", []string{"completion", "man"}},
}

const linuxOnly = "Works only on Linux"

func newRoot(constructors []func() *cobra.Command) *cobra.Command {
	root := &cobra.Command{
		Use:   "proflens",
		Short: "Compare builds that were made with different optimization profiles",
		Long: `Proflens compares builds that were made with different optimization profiles.

Results go to stdout, and warnings to stderr. A command exits 0 when it is done,
1 on a finding that it was asked to fail on, and 2 on bad usage or input.`,
		Example: `  proflens demo
  proflens record -o perf.data -- ./prog input.txt
  proflens top perf.data`,
		Version:       versionLine(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, args []string) error {
			prepareCompletion(cmd)
			return refuseOverwriting(cmd, args)
		},
	}
	root.SetFlagErrorFunc(usageError)
	built := map[string]*cobra.Command{}
	for _, build := range constructors {
		cmd := build()
		built[cmd.Name()] = cmd
	}
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		root.SetHelpCommandGroupID(group.title)
		for _, name := range group.names {
			cmd := built[name]
			if cmd == nil {
				cmd = newLinuxOnlyCommand(name)
			}
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	return root
}

func init() { cobra.EnableCommandSorting = false }

// newLinuxOnlyCommand stands in for a command that this build lacks.
func newLinuxOnlyCommand(name string) *cobra.Command {
	return &cobra.Command{
		Use:                name,
		Short:              linuxOnly,
		DisableFlagParsing: true,
		RunE: func(*cobra.Command, []string) error {
			return fmt.Errorf("%s works only on Linux; run it there, and the other commands can read its files here", name)
		},
	}
}

func versionLine() string {
	return fmt.Sprintf("%s (%s, %s/%s)", versionName(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// versionName falls back on what go install knew: a tag, or a commit's date and hash.
func versionName() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

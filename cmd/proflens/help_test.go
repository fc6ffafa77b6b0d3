package main

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/proflens/proflens/internal/command/bench"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// everyCommand returns the root and the commands that this platform has.
func everyCommand() []*cobra.Command {
	root := newRoot(commands)
	all := append([]*cobra.Command{root}, root.Commands()...)
	return slices.DeleteFunc(all, func(cmd *cobra.Command) bool { return cmd.Short == linuxOnly })
}

func TestEveryCommandIsInAGroup(t *testing.T) {
	if listed := len(everyCommand()) - 1; listed != len(commands) {
		t.Errorf("the groups list %d of the %d commands", listed, len(commands))
	}
	if listed := len(newRoot(commands).Commands()); runtime.GOOS == "linux" && listed != len(commands) {
		t.Errorf("the groups list %d names for %d commands", listed, len(commands))
	}
}

func TestAMissingCommandSaysThatItNeedsLinux(t *testing.T) {
	root := newRoot(nil)
	root.SetArgs([]string{"record", "-b", "--", "./prog"})
	if err := root.Execute(); err == nil || !strings.Contains(err.Error(), "record works only on Linux") {
		t.Errorf("got %v", err)
	}
}

func TestEveryHelpHasAnExampleThatParses(t *testing.T) {
	for _, cmd := range everyCommand() {
		help := invoke(t, "", append(strings.Fields(cmd.CommandPath())[1:], "--help")...).stdout
		if !strings.Contains(cmd.Example, cmd.CommandPath()) || !strings.Contains(help, cmd.Example) {
			t.Errorf("%s shows no example of itself", cmd.Name())
		}
		for line := range strings.Lines(strings.ReplaceAll(cmd.Example, "\\\n", "")) {
			if err := parseExample(line); err != nil {
				t.Errorf("%s: %v", strings.TrimSpace(line), err)
			}
		}
	}
}

// parseExample checks a line's flags, their values and the number of arguments.
func parseExample(line string) error {
	_, line, _ = strings.Cut(line, "proflens ")
	args, _, err := bench.Split(line)
	if err != nil {
		return err
	}
	if end := slices.IndexFunc(args, func(arg string) bool { return strings.Trim(arg, "<>|") == "" }); end >= 0 {
		args = args[:end]
	}
	cmd, args, err := newRoot(commands).Find(args)
	if err != nil {
		return err
	}
	err = cmd.Flags().ParseAll(args, func(flag *pflag.Flag, value string) error {
		if _, mustExist := flag.Value.(*pathList); mustExist {
			return nil
		}
		return flag.Value.Set(value)
	})
	if err != nil {
		return err
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

// Completion goes by the placeholders, so each flag must name its own.
func TestFlagsAreDescribedAlike(t *testing.T) {
	for _, cmd := range everyCommand() {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			placeholder, usage := pflag.UnquoteUsage(flag)
			if placeholder != "" && !strings.ContainsFunc(placeholder, unicode.IsUpper) || placeholder == "stringArray" {
				t.Errorf("%s --%s shows the type %s; put a `PLACEHOLDER` in its usage", cmd.Name(), flag.Name, placeholder)
			}
			if !unicode.IsLower(rune(usage[0])) || strings.HasSuffix(usage, ".") {
				t.Errorf("%s --%s: write %q as a lower-case phrase", cmd.Name(), flag.Name, usage)
			}
		})
	}
}

func TestManPagesHoldTheWholeHelp(t *testing.T) {
	dir := t.TempDir()
	if got := invoke(t, "", "man", dir); got.status != 0 {
		t.Fatalf("%+v", got)
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, cmd := range everyCommand() {
		file := strings.ReplaceAll(cmd.CommandPath(), " ", "-") + ".1"
		if warnings := testenv.Run(t, dir, "sh", "-c", `groff -man -Tutf8 -ww -z "$0" 2>&1`, file); warnings != "" {
			t.Errorf("%s: %s", file, warnings)
		}
		page := squeeze(testenv.Run(t, dir, "groff", "-man", "-Tutf8", "-P-cbou", "-rLL=1000n", file))
		wanted := []string{cmd.Short, cmd.Long, cmd.Example}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			_, usage := pflag.UnquoteUsage(flag)
			wanted = append(wanted, "--"+flag.Name, usage)
		})
		for _, text := range wanted {
			if !strings.Contains(page, squeeze(text)) {
				t.Errorf("%s lacks %q", file, text)
			}
		}
	}
}

func TestVersion(t *testing.T) {
	for _, version = range []string{"v1.2.3", ""} {
		want := "proflens version " + versionName() + " (go"
		got := invoke(t, "", "--version")
		if !strings.HasPrefix(got.stdout, want) || !strings.Contains(got.stdout, version) || versionName() == "" {
			t.Errorf("with the version %q: %+v", version, got)
		}
	}
}

func TestPercentFlag(t *testing.T) {
	for text, want := range map[string]string{"2%": "2%", "2": "2%", "0.5%": "0.5%", "0": "0%", "0.5": "", "-1%": "", "NaN%": "", "%": ""} {
		var p percent
		if err := p.Set(text); p.String() != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v; want %q", text, p.String(), err, want)
		}
	}
}

package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/testing/release"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// helpFlag matches a flag's shorthand, name, placeholder and optional value in a help text.
var helpFlag = regexp.MustCompile(`(?m)^  (?:-(\w), |    )--([\w-]+)(?: (\S+?)(\[=\S*\])?)?  `)

// The release is asked through its help and its completion. Today's commands
// are looked at directly, because a hidden or deprecated flag still works.
func TestPromiseNoCommandOrFlagIsLost(t *testing.T) {
	release.ForEach(t, func(t *testing.T, r release.Release) {
		released := r.Binary(t)
		keepsFlags(t, released)
		for _, name := range completions(t, released) {
			keepsFlags(t, released, name)
		}
	})
}

func keepsFlags(t *testing.T, released string, command ...string) {
	root := newRoot(commands)
	root.InitDefaultHelpCmd()
	cmd, rest, err := root.Find(command)
	if err != nil || len(rest) > 0 {
		t.Errorf("the command %s is lost", command)
		return
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	_, help, _ := strings.Cut(testenv.Run(t, "", released, append(command, "--help")...), "\nFlags:")
	flags := helpFlag.FindAllStringSubmatch(help, -1)
	if listed := strings.Count(help, "\n  -") + strings.Count(help, "\n      --"); len(flags) != listed || listed == 0 {
		t.Fatalf("read %d of %d flags in:%s", len(flags), listed, help)
	}
	for _, was := range flags {
		shorthand, name, placeholder := was[1], was[2], was[3]
		standsAlone := placeholder == "" || was[4] != ""
		flag := cmd.Flag(name)
		switch {
		case flag == nil:
			t.Errorf("%s --%s is lost", cmd.CommandPath(), name)
		case shorthand != "" && flag.Shorthand != shorthand:
			t.Errorf("%s --%s lost its shorthand -%s", cmd.CommandPath(), name, shorthand)
		case standsAlone != (flag.NoOptDefVal != ""):
			t.Errorf("%s --%s changed whether it takes the next argument", cmd.CommandPath(), name)
		case placeholder == "WORD":
			for _, word := range completions(t, released, append(command, "--"+name)...) {
				if err := flag.Value.Set(word); err != nil {
					t.Errorf("%s --%s lost the choice %s: %v", cmd.CommandPath(), name, word, err)
				}
			}
		}
	}
}

// completions returns the words that a program offers after args.
func completions(t *testing.T, program string, args ...string) (words []string) {
	for line := range strings.Lines(testenv.Run(t, "", program, append(append([]string{"__complete"}, args...), "")...)) {
		if !strings.HasPrefix(line, ":") {
			words = append(words, strings.Fields(line)[0])
		}
	}
	if len(words) == 0 {
		t.Fatalf("%s offers nothing after %q", program, args)
	}
	return words
}

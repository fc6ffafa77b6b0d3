// Proflens compares builds that were made with different optimization profiles.
// Run "proflens help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/cmd/proflens/internal/heap"
	"github.com/proflens/proflens/internal/report/render"
)

func main() {
	heap.SetFloor()
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// commands holds each command's constructor. Each file adds its own, so that
// the ones that need Linux drop out of other builds.
var commands []func() *cobra.Command

// An exitStatus ends a command whose output already says why.
type exitStatus int

const (
	exitFinding  exitStatus = 1
	exitBadInput exitStatus = 2
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// run is the whole program as a function. It returns the exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot(commands)
	root.SetArgs(append([]string{}, args...))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
	for i, line := range lines {
		lines[i] = render.Printable(strings.ReplaceAll(line, "\t", "  "))
	}
	_, _ = fmt.Fprintf(stderr, "proflens: %s\n", strings.Join(lines, "\n"))
	return int(exitBadInput)
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
}

// argsBetween checks the number of arguments. A negative most sets no limit.
func argsBetween(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return usageError(cmd, fmt.Errorf("usage: %s", cmd.UseLine()))
		}
		return nil
	}
}

package bisect

import (
	"context"
	"fmt"

	"github.com/proflens/proflens/internal/command/bench"
	"github.com/proflens/proflens/internal/record"
)

var runBench = bench.Run

func recordRun(ctx context.Context, command []string, output string) error {
	result, err := record.Run(ctx, record.Options{Command: command, Output: output, NoCache: true})
	if err == nil && result.ExitStatus != 0 {
		err = fmt.Errorf("the command exited with status %d", result.ExitStatus)
	}
	return err
}

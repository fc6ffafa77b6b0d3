//go:build !linux

package bisect

import (
	"context"
	"errors"

	"github.com/proflens/proflens/internal/command/bench"
)

var errOnlyLinux = errors.New("only Linux can time and record programs; give --decider")

func runBench(context.Context, bench.Options) (*bench.Result, error) { return nil, errOnlyLinux }

func recordRun(context.Context, []string, string) error { return errOnlyLinux }

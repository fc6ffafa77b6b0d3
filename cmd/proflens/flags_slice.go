package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/internal/command/bench"
)

// sliceFlag adds --slice[=TIME]. Without the flag, turn is 0.
func sliceFlag(cmd *cobra.Command, turn *time.Duration) {
	cmd.Flags().DurationVar(turn, "slice", 0, "run the commands at once on one CPU, in turns of `TIME`, and compare their CPU time")
	cmd.Flag("slice").NoOptDefVal = bench.DefaultSlice.String()
}

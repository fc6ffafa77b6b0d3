package main

import (
	"encoding/csv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/report/progress"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// profileOptions say which samples of a profile a command uses.
type profileOptions struct {
	filter compare.Filter
	time   string
}

// profileFlags adds --event and the filters, spelled as perf spells them.
func profileFlags(cmd *cobra.Command) *profileOptions {
	o := &profileOptions{}
	filterFlags(cmd, &o.filter)
	cmd.Flags().StringVar(&o.time, "time", "", "keep the samples in this `SPAN`: START,STOP in seconds, 10%-30% or 10%/2")
	return o
}

func filterFlags(cmd *cobra.Command, filter *compare.Filter) {
	flags := cmd.Flags()
	flags.StringVar(&filter.Event, "event", "", "use this `EVENT` (default the first that has samples)")
	flags.StringSliceVar(&filter.DSOs, "dsos", nil, "keep the samples in these `DSOS`, executables or libraries")
	flags.StringSliceVar(&filter.Comms, "comms", nil, "keep the samples of these `COMMANDS`")
	flags.IntSliceVar(&filter.PIDs, "pid", nil, "keep the samples of these `PIDS`")
	flags.Var((*symbolList)(&filter.Symbols), "symbols", "keep the samples in these `FUNCTIONS`, names or globs")
}

func (o *profileOptions) reader(cmd *cobra.Command, symbolizer *symbolize.Symbolizer) *proflens.Reader {
	return &proflens.Reader{
		Symbolizer: symbolizer,
		Options:    profile.ReadOptions{Time: o.time},
		Stdin:      cmd.InOrStdin(),
		Progress:   progress.New(cmd.ErrOrStderr()),
	}
}

// A symbolList is a flag of names between commas, which may have commas of their own.
type symbolList []string

func (l *symbolList) String() string { return strings.Join(*l, ",") }

func (l *symbolList) Type() string { return "FUNCTIONS" }

func (l *symbolList) Set(text string) (err error) {
	names := symname.SplitList(text)
	if strings.HasPrefix(text, `"`) || strings.Contains(text, `,"`) {
		names, err = csv.NewReader(strings.NewReader(text)).Read() // quoted, as in the other lists
	}
	*l = append(*l, names...)
	return err
}

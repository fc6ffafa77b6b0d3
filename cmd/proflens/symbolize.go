package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/cmd/proflens/internal/heap"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/report/view"
)

func init() { commands = append(commands, newSymbolizeCommand) }

func newSymbolizeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "symbolize BINARY [ADDRESS...]",
		Short: "Name the functions and source lines at addresses of a binary",
		Long: `Symbolize names the function, the source line and the inlined calls at each
address, innermost first. Addresses are hexadecimal, with or without 0x, and as
linked: those that nm and objdump print.

Without addresses it reads them from standard input. In text, each answer ends
with an empty line and is written at once, so another program can hold a dialogue.`,
		Example: `  proflens symbolize ./prog 0x1139 0x11a4
  proflens symbolize --format json --debug-dir dbg/ ./prog < addresses.txt`,
		Args: argsBetween(1, -1),
	}
	out, symbols := outputFlags(cmd), symbolFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 {
			heap.UseHugePages()
		}
		symbolizer := symbols.open()
		defer symbolizer.Close()
		binary, err := symbolizer.Open(args[0])
		if err != nil {
			return err
		}
		answers := view.NewAnswers(!symbols.noDemangle)
		lookUp := func(batchDone func() error) error {
			return readAddresses(args[1:], cmd.InOrStdin(), func(addresses []uint64) error {
				locations, err := binary.Lookup(addresses...)
				if err != nil {
					return err
				}
				answers.Add(locations)
				return batchDone()
			})
		}
		if out.format == render.FormatText && (out.path == "" || out.path == "-" || cmd.Flags().Changed("format")) {
			return out.write(cmd, nil, func(w io.Writer) error {
				err := lookUp(func() error { return answers.Flush(w) })
				out.tell(cmd, answers.Diagnostics(binary.Diagnostics())...)
				return err
			})
		}
		if err := lookUp(func() error { return nil }); err != nil {
			return err
		}
		return out.emit(cmd, answers.Report(binary.Diagnostics()))
	}
	return cmd
}

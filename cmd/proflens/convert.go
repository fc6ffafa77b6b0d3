package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/internal/command/convert"
	"github.com/proflens/proflens/internal/report/view"
	"github.com/proflens/proflens/internal/stream/atomicfile"
)

func init() { commands = append(commands, newConvertCommand) }

func newConvertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert RECORDING... --binary FILE --to FORMAT -o FILE",
		Short: "Turn recordings into a profile for a compiler, BOLT or a viewer",
		Long: `Convert turns recordings into a profile of one binary:

  llvm, llvm-binary  for clang -fprofile-sample-use, and rustc
  gcc                for gcc -fauto-profile
  bolt, bolt-yaml    for llvm-bolt -data; YAML still fits after the source changes
  propeller          for clang -fbasic-block-sections=list=, with --order for the linker
  order              for the linker's --symbol-ordering-file
  mold               that order as objcopy's options, for objects that mold will link
  go                 for go build -pgo
  ranges             for merge, convert and llvm-profgen; needs no binary
  pprof, folded      for viewers; these cover every binary, and need no --binary

Recordings with branch stacks (record -b) give the best profiles. The summary
accounts for every sample, and says whether to record for longer.

For a fleet, reduce each recording --to ranges where it lies, add those up with
merge, and convert the sum. There --binary may be a name or a build ID, and is
by default the binary that ran the most.`,
		Example: `  proflens record -b -o perf.data -- ./app
  proflens convert perf.data --binary ./app --to llvm -o app.prof
  proflens convert monday.data tuesday.data --binary ./server --to go -o default.pgo`,
		Args: argsBetween(1, -1),
	}
	var options convert.Options
	var path, orderPath string
	choiceFlag(cmd, &options.To, "to", "the format to write", convert.Targets()...)
	cmd.Flags().StringVarP(&path, "output", "o", "", "write the profile to `FILE`; with -, the summary goes to stderr")
	cmd.Flags().IntVar(&options.GCOVVersion, "gcov-version", 0,
		"the `VERSION` of GCC's format: 1 up to GCC 11, 2 for 12 to 15, 3 for 16 (default that of the GCC that built the binary)")
	cmd.Flags().BoolVar(&options.Context, "context", false, "keep an LLVM profile's counts apart by calling context; record with -b -g")
	cmd.Flags().StringVar(&orderPath, "order", "", "with --to propeller, also write the linker's symbol order to `FILE`")
	out, profiles, symbols := formatFlag(cmd), profileFlags(cmd), symbolFlags(cmd)
	// For --to ranges it need not exist. Any other format says so if it does not.
	cmd.Flags().Lookup("binary").Value.(*pathList).kind = anyFile
	cmd.Flags().Lookup("binary").Usage = "the binary to make a profile for; further ones may be its debug file (repeatable)"
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case options.To == "" || path == "":
			return usageError(cmd, errors.New("--to FORMAT and -o FILE are required"))
		case cmd.Flags().Changed("gcov-version") && (options.GCOVVersion < 1 || options.GCOVVersion > 3):
			return usageError(cmd, errors.New("--gcov-version is 1, 2 or 3"))
		case options.Context && options.To != convert.LLVM && options.To != convert.LLVMBinary:
			return usageError(cmd, errors.New("--context goes with --to llvm or llvm-binary"))
		case orderPath != "" && options.To != convert.Propeller:
			return usageError(cmd, errors.New("--order goes with --to propeller; --to order writes a symbol order alone"))
		case orderPath == "-":
			return usageError(cmd, errors.New("--order needs a file of its own"))
		}
		symbolizer := symbols.open()
		defer symbolizer.Close()
		options.Recordings, options.Filter, options.Reader = args, profiles.filter, *profiles.reader(cmd, symbolizer)
		options.NoDemangle = symbols.noDemangle
		if binaries := symbols.options("").Binaries; len(binaries) > 0 {
			options.Binary = binaries[0]
		}
		result, err := convert.Run(options)
		if err != nil {
			return err
		}
		write := func(w io.Writer) error {
			if _, err := w.Write(result.Profile); err != nil || orderPath == "" {
				return err
			}
			return atomicfile.Write(orderPath, func(w io.Writer) error {
				_, err := w.Write(result.Order)
				return err
			})
		}
		if path == "-" {
			err = write(cmd.OutOrStdout())
			cmd.SetOut(cmd.ErrOrStderr())
		} else {
			err = atomicfile.Write(path, write)
		}
		if err != nil {
			return err
		}
		return out.emit(cmd, view.Convert(result))
	}
	return cmd
}

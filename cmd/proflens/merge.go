package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/internal/command/convert"
	"github.com/proflens/proflens/internal/instrumented/countfile"
	"github.com/proflens/proflens/internal/report/progress"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/report/view"
	"github.com/proflens/proflens/internal/stream/atomicfile"
	"github.com/proflens/proflens/profile/merge"
)

func init() { commands = append(commands, newMergeCommand) }

func newMergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge PROFILE[:WEIGHT]... -o FILE",
		Short: "Blend or splice LLVM, GCC, BOLT or pprof profiles",
		Long: `Merge blends profiles of one kind. Each weight, divided by the sum of the
weights, is that input's share of the result, whatever the inputs' sizes. A
weight is 1 unless given. With --raw the weights multiply the counts, as in
llvm-profdata merge, so the bigger input wins.

With --from and --take, the matching functions' records come from another
profile instead, scaled so that they are as hot as they were there.

Ranges files (convert --to ranges) of one build are added up as they are.`,
		Example: `  proflens merge field.afdo:75 benchmark.afdo:25 -o release.afdo
  proflens merge --input-files fleet.txt --raw --keep 20000 --drop-folded -o field.afdo
  proflens merge field.afdo --from benchmark.afdo --take 'v8::internal::Scanner::*' -o release.afdo`,
	}
	cmd.Annotations = map[string]string{replacesProfiles: "yes"}
	summary := formatFlag(cmd)
	var options merge.Options
	var path, list, from string
	flags := cmd.Flags()
	flags.StringVarP(&path, "output", "o", "", "write the merged profile to `FILE`")
	flags.StringVarP(&list, "input-files", "f", "", "also merge the profiles listed in `FILE`, one PROFILE[:WEIGHT] a line")
	flags.BoolVar(&options.Raw, "raw", false, "multiply the counts by the weights, as llvm-profdata does")
	choiceFlag(cmd, &options.To, "to", "the format to write, if not the first input's",
		merge.LLVMText, merge.LLVMBinary, merge.GCC, merge.BOLT, merge.Pprof, merge.Profdata, merge.Proftext, merge.Format(convert.Ranges))
	flags.IntVar(&options.GCOVVersion, "gcov-version", 0, "the `VERSION` of GCC's format (default the first input's)")
	flags.IntVar(&options.Keep, "keep", 0, "keep only the `N` hottest functions")
	flags.BoolVar(&options.StripTargets, "strip-indirect-calls", false, "remove the call targets")
	flags.IntVar(&options.FoldedCopies, "drop-folded", 0,
		"drop the bodies that `N` or more functions share, as identical code folding leaves them")
	flags.Lookup("drop-folded").NoOptDefVal = "100"
	flags.StringVar(&from, "from", "", "take the records that --take names from `PROFILE`")
	flags.StringArrayVar(&options.Take, "take", nil, "a function's name, or a `GLOB` for several (repeatable)")
	flags.BoolVar(&options.NoCopies, "no-copies", false, "take only the functions' own records, not their copies in others")
	binaries := namingFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case path == "" || len(args) == 0 && list == "":
			return usageError(cmd, fmt.Errorf("usage: %s", cmd.UseLine()))
		case options.Keep < 0 || options.FoldedCopies < 0 || options.FoldedCopies == 1:
			return usageError(cmd, errors.New("--keep needs 1 or more, and --drop-folded 2 or more"))
		case (from == "") != (len(options.Take) == 0) || options.NoCopies && from == "":
			return usageError(cmd, errors.New("a splice needs both --from PROFILE and --take GLOB"))
		case from != "":
			options.From = &merge.Input{Path: from, Binaries: *binaries}
		}
		inputs, err := mergeInputs(cmd, args, list)
		if err != nil {
			return err
		}
		bar := progress.New(cmd.ErrOrStderr())
		options.Progress = func(done, total int64) { bar.Update("merging", done, total) }
		result, err := mergeAny(inputs, options, path)
		bar.Clear()
		if err != nil {
			return err
		}
		save := atomicfile.Write
		if result.format == merge.GCDA {
			save = countfile.Save
		}
		if path == "-" || path == "/dev/stdout" {
			err = result.write(cmd.OutOrStdout())
			cmd.SetOut(cmd.ErrOrStderr()) // the summary must not end up in the profile
		} else {
			err = save(path, result.write)
		}
		if err != nil {
			return err
		}
		return summary.emit(cmd, result.report)
	}
	return cmd
}

type merged struct {
	format merge.Format
	write  func(io.Writer) error
	report render.Report
}

// mergeAny merges profiles or ranges.
func mergeAny(inputs []merge.Input, options merge.Options, output string) (*merged, error) {
	toRanges := options.To == merge.Format(convert.Ranges)
	switch {
	case !toRanges && !convert.IsRanges(inputs[0]):
		result, err := merge.Merge(inputs, options)
		if err != nil {
			return nil, err
		}
		return &merged{result.Format, result.Write, view.Merge(result, output)}, nil
	case !toRanges && options.To != "":
		return nil, fmt.Errorf("%s holds ranges; merge them --to ranges, and convert the sum --to %s", inputs[0].Path, options.To)
	case options.From != nil || options.Keep > 0 || options.StripTargets || options.FoldedCopies > 0:
		return nil, errors.New("ranges name no functions, so they cannot be trimmed or spliced; convert them first")
	}
	result, err := convert.MergeRanges(inputs, options.Progress)
	if err != nil {
		return nil, err
	}
	return &merged{merge.Format(result.Format), result.Write, view.MergedRanges(result, output)}, nil
}

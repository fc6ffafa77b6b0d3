package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/report/view"
)

func init() { commands = append(commands, newScoresCommand) }

type scoresFlags struct {
	scores.ReadOptions
	verdict *verdictFlags
	decimal string
}

func newScoresCommand() *cobra.Command {
	f := &scoresFlags{}
	cmd := &cobra.Command{
		Use:   "scores [LABEL=]FILE...",
		Short: "Test benchmark scores from any tool for differences",
		Long: `Scores reads tables, lists of numbers, and the results of the LLVM test-suite,
LNT, SPEC CPU, Go, Google Benchmark, JMH, Criterion, cargo bench, Catch2,
pytest-benchmark, BenchmarkDotNet, hyperfine, perf stat, time, crosperf, CrayPat
and proflens bench. Several files, or several labels in one, are the sides, and
the first is the base. Files that are given the same LABEL are pooled.

The test is paired where the data are, and otherwise Welch's.`,
		Example: `  proflens scores old.txt new.txt
  proflens scores --format crosperf results.csv
  proflens scores --fail-on-regression 2% -o summary.md main.json branch.json
  proflens scores --path-pattern 'app_c{cores}/exp_{set}.txt' --rows config --format csv app_*/exp_*.txt`,
		Args: argsBetween(1, -1),
		RunE: f.run,
	}
	f.verdict = addVerdictFlags(cmd, "")
	choiceFlag(cmd, &f.verdict.compare.Test, "test", "the test of significance",
		scores.Welch, scores.Student, scores.MannWhitney, scores.Paired)
	choiceFlag(cmd, &f.decimal, "decimal", "the decimal mark, where the numbers leave it open", "point", "comma")
	choiceFlag(cmd, &f.Columns, "columns", "what the numeric columns of a table without labels are", scores.Sides, scores.Metrics)
	flags := cmd.Flags()
	flags.StringToStringVar(&f.Roles, "column", nil,
		"give a column a role, as `NAME=ROLE`: benchmark, label, metric, unit, value, pair, status or ignore")
	flags.Lookup("column").DefValue = ""
	flags.StringVar(&f.verdict.compare.Base, "base", "", "take the side `LABEL` as the base")
	flags.StringVar(&f.PathPattern, "path-pattern", "", "take parameters, {label} and the counter {set} from each path, by `PATTERN`")
	flags.StringVar(&f.Format, "input-format", "",
		"read every file in the format `NAME`, such as table or jmh-csv; an unknown one lists them")
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("input-format", cobra.FixedCompletions(scores.Formats(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (f *scoresFlags) run(cmd *cobra.Command, args []string) error {
	options, err := f.verdict.options("")
	if err != nil {
		return err
	}
	f.Decimal = map[string]rune{"point": '.', "comma": ','}[f.decimal]
	inputs := make([]scores.Input, len(args))
	for i, arg := range args {
		inputs[i] = scoresInput(arg, cmd.InOrStdin())
	}
	data, err := scores.Read(inputs, f.ReadOptions)
	if err != nil {
		return err
	}
	rows := f.verdict.rows
	switch {
	case rows == "" && f.PathPattern != "":
		rows = view.RowPerRun
	case rows == "":
		rows = view.RowPerComparison
	case rows != view.RowPerComparison && data.Sweep == nil:
		return fmt.Errorf("--rows %s needs whole runs, which only CrayPat reports and the JSON of proflens bench have", rows)
	}
	result, err := scores.Compare(data, options)
	if err != nil {
		return err
	}
	return f.verdict.conclude(cmd, result, view.Scores(result, rows))
}

// scoresInput takes LABEL=FILE apart, unless a file has that whole name.
func scoresInput(arg string, stdin io.Reader) scores.Input {
	input := scores.Input{Path: arg}
	if _, err := os.Stat(arg); err != nil && strings.Contains(arg, "=") {
		input.Label, input.Path, _ = strings.Cut(arg, "=")
	}
	input.Reader = &lazyFile{path: input.Path}
	if input.Path == "-" {
		input.Path, input.Reader = "stdin", stdin
	}
	return input
}

// A lazyFile is open only while it is read, since a sweep may have thousands.
type lazyFile struct {
	path string
	file *os.File
	err  error
}

func (f *lazyFile) Read(buffer []byte) (n int, err error) {
	if f.file == nil && f.err == nil {
		f.file, f.err = os.Open(f.path)
	}
	if f.err == nil {
		if n, f.err = f.file.Read(buffer); f.err != nil {
			_ = f.file.Close()
		}
	}
	if pathErr, ok := errors.AsType[*os.PathError](f.err); ok {
		return n, pathErr.Err // the caller names the file
	}
	return n, f.err
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/stream/textin"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile/merge"
)

// mergeInputs turns the arguments and the lines of a list into inputs.
func mergeInputs(cmd *cobra.Command, args []string, list string) ([]merge.Input, error) {
	stdin := cmd.InOrStdin()
	// A merge may read an input twice, so what can be read only once is kept.
	readOnce := func(path string) (data []byte, err error) {
		if path != "-" {
			return os.ReadFile(path)
		}
		if stdin == nil {
			return nil, errors.New("the standard input can be read only once")
		}
		data, err = feedback.ReadAll(stdin)
		stdin = nil
		return data, err
	}
	if list != "" {
		text, err := readOnce(list)
		if err != nil {
			return nil, err
		}
		listed, err := listedInputs(strings.NewReader(string(text)))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", list, err)
		}
		args = append(args, listed...)
	}
	inputs := make([]merge.Input, len(args))
	var weighted, unweighted string
	for i, arg := range args {
		input, hasWeight, err := weightedInput(arg)
		if err != nil {
			return nil, err
		}
		if info, err := os.Stat(input.Path); input.Path == "-" || err == nil && info.Mode()&os.ModeNamedPipe != 0 {
			if input.Data, err = readOnce(input.Path); err != nil {
				return nil, fmt.Errorf("%s: %w", input.Path, err)
			}
		}
		inputs[i] = input
		if hasWeight {
			weighted = cmp.Or(weighted, input.Path)
		} else {
			unweighted = cmp.Or(unweighted, input.Path)
		}
	}
	if weighted != "" && unweighted != "" {
		tell(cmd, warn.DefaultWeight.New(weighted, unweighted))
	}
	return inputs, nil
}

func listedInputs(r io.Reader) (args []string, err error) {
	lines := textin.NewScanner(r)
	for lines.Scan() {
		line := strings.TrimSpace(lines.Text())
		if line == "" || line[0] == '#' {
			continue
		}
		// llvm-profdata's lists have "WEIGHT,PATH".
		weight, path, _ := strings.Cut(line, ",")
		if _, err := strconv.ParseUint(weight, 10, 64); err == nil && path != "" && !fileExists(line) {
			line = strings.TrimSpace(path) + ":" + weight
		}
		args = append(args, line)
	}
	if lines.Err() == nil && len(args) == 0 {
		return nil, errors.New("it lists no profile")
	}
	return args, lines.Err()
}

// weightedInput parses PATH[:WEIGHT]. A file's name may itself hold a colon.
func weightedInput(arg string) (input merge.Input, hasWeight bool, err error) {
	colon := strings.LastIndexByte(arg, ':')
	if colon < 0 || fileExists(arg) {
		return merge.Input{Path: arg, Weight: 1}, false, nil
	}
	weight, err := strconv.ParseFloat(strings.TrimSuffix(arg[colon+1:], "%"), 64)
	if err != nil {
		return input, false,
			fmt.Errorf("%s: there is no such file, and %q is no weight; write a number such as 75 or 0.75", arg, arg[colon+1:])
	}
	return merge.Input{Path: arg[:colon], Weight: weight}, true, nil
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

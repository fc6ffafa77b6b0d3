package main

import (
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/proflens/proflens/internal/command/bench"
)

// outputFlagNames are the flags that name what a command writes. Every argument
// is an input, and so is every other flag whose placeholder is a path or a command.
var outputFlagNames = []string{"output", "summary", "order"}

// replacesProfiles is the annotation of a command whose -o may be one of the profiles that it reads.
const replacesProfiles = "replaces-profiles"

// refuseOverwriting runs before every command, and fails if an output is an input or another output.
func refuseOverwriting(cmd *cobra.Command, args []string) error {
	inputs := inputsOf(cmd, args)
	written := map[string]string{}
	for _, name := range outputFlagNames {
		flag := cmd.Flags().Lookup(name)
		if flag == nil || flag.Value.String() == "" || flag.Value.String() == "-" {
			continue
		}
		path := flag.Value.String()
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
			continue
		}
		if other := written[resolved(path)]; other != "" {
			return fmt.Errorf("--%s would overwrite %s, which --%s writes", name, path, other)
		}
		written[resolved(path)] = name
		if err := inputs.refuse(path); err != nil {
			return fmt.Errorf("%w; give --%s another name", err, name)
		}
	}
	// The shell has emptied the file of a > already, but that of a >> can be saved.
	if info := statStream(cmd.OutOrStdout()); info != nil && info.Size() > 0 && inputs.files.hold(info) {
		return fmt.Errorf("the standard output is appended to an input; redirect it to another file")
	}
	return nil
}

type fileSet []os.FileInfo

func (s fileSet) hold(file os.FileInfo) bool {
	return slices.ContainsFunc(s, func(other os.FileInfo) bool { return os.SameFile(file, other) })
}

// inputs are what a command line gives a command to read.
type inputs struct {
	files fileSet
	// mentioned are the files that the words of a command to be run happen to name.
	mentioned fileSet
}

func inputsOf(cmd *cobra.Command, args []string) *inputs {
	in := &inputs{}
	argumentKind := "PROFILE"
	if strings.Contains(cmd.Use, "COMMAND") {
		argumentKind = "COMMAND"
	}
	replaces := cmd.Annotations[replacesProfiles] != ""
	add := func(kind string, values []string) {
		for _, value := range values {
			switch {
			case kind == "COMMAND" || kind == "CMD":
				in.addCommand(value)
			case kind == "FILE" || kind == "BINARY" || (kind == "PROFILE" || kind == "P") && !replaces:
				in.addPath(value)
			}
		}
	}
	add(argumentKind, args)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(outputFlagNames, flag.Name) {
			add(valueKind(flag), flagValues(flag))
		}
	})
	if info := statStream(cmd.InOrStdin()); info != nil && (!replaces || !slices.ContainsFunc(args, namesStdin)) {
		in.files = append(in.files, info)
	}
	return in
}

func namesStdin(arg string) bool { return arg == "-" || strings.HasPrefix(arg, "-:") }

func flagValues(flag *pflag.Flag) []string {
	if list, ok := flag.Value.(cobra.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}

// addPath takes [LABEL=]PATH, and with a directory all that is in it.
func (in *inputs) addPath(path string) {
	info, err := os.Stat(path)
	if err != nil {
		if _, rest, labelled := strings.Cut(path, "="); labelled {
			in.addPath(rest)
		}
		return
	}
	in.files = append(in.files, info)
	if !info.IsDir() {
		return
	}
	entries, _ := os.ReadDir(path) // the command reports a directory that it cannot read
	for _, entry := range entries {
		if info, err := os.Stat(filepath.Join(path, entry.Name())); err == nil && !info.IsDir() {
			in.files = append(in.files, info)
		}
	}
}

// addCommand takes each word for a path, and its parts too, as in --input=FILE and <FILE.
func (in *inputs) addCommand(line string) {
	words, _, _ := bench.Split(line)
	parts := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n=<;|&()'\"", r) })
	for _, word := range slices.Concat([]string{line}, words, parts) {
		if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() {
			in.mentioned = append(in.mentioned, info)
		}
	}
}

// refuse says why an output must not be written. Of a directory it checks the reports too.
func (in *inputs) refuse(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil //nolint:nilerr // nothing is there to lose
	// A recording is often named after a word of its command, and the one before it is kept.
	case in.files.hold(info), in.mentioned.hold(info) && !startsWith(path, "PERFILE2"):
		return fmt.Errorf("%s is an input", path)
	// Recordings and $PATH lead to binaries that no argument names.
	case info.Mode().IsRegular() && startsWith(path, elf.ELFMAG):
		return fmt.Errorf("%s is a binary, and may be an input", path)
	case info.IsDir():
		for _, extension := range []string{".txt", ".json", ".md", ".csv", ".html"} {
			if err := in.refuse(filepath.Join(path, "report"+extension)); err != nil {
				return err
			}
		}
	}
	return nil
}

func startsWith(path, magic string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, len(magic))
	_, err = io.ReadFull(file, head)
	return err == nil && string(head) == magic
}

// statStream returns the regular file behind a standard stream, or nil.
func statStream(stream any) os.FileInfo {
	if file, ok := stream.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return info
		}
	}
	return nil
}

// resolved is the one name of a path that need not exist yet.
func resolved(path string) string {
	path, _ = filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}

// Package demo makes the builds of the story that proflens exists for: one
// program, optimized once for the field and once for a benchmark.
package demo

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/internal/command/bench"
	"github.com/proflens/proflens/internal/command/compile"
	"github.com/proflens/proflens/internal/command/convert"
	"github.com/proflens/proflens/internal/command/investigate"
	"github.com/proflens/proflens/internal/record"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/symbolize"
)

//go:embed program/*.go
var source embed.FS

const (
	goMod = "module demo\n\ngo 1.22\n"
	// A run of timedRounds takes about a tenth of a second.
	timedRounds, trainingRounds = "100", "3000"
)

// Compile is the demo's compile command, for its own directory.
const Compile = "go build -pgo={profile} -o {out}"

// goEnv keeps the user's settings out of the builds.
var goEnv = []string{"CGO_ENABLED=0", "GOFLAGS=-buildvcs=false", "GOWORK=off", "GOOS=", "GOARCH="}

var workloads = []string{"field", "benchmark"}

// Prepare builds the program in dir, and makes a profile of each workload. It returns the
// investigation of those two, and tells announce of each step as the command that a user would type.
func Prepare(ctx context.Context, dir string, announce func(command string)) (investigate.Options, error) {
	dir, err := filepath.Abs(dir)
	options := investigate.Options{Dir: filepath.Join(dir, "report"), CallChains: true, Slice: bench.DefaultSlice}
	options.Compile = "cd " + words.Shell(dir) + " && " + strings.Join(goEnv, " ") + " " + Compile
	if err != nil {
		return options, err
	}
	if _, err := exec.LookPath("go"); err != nil {
		return options, errors.New("the demo builds a Go program, and there is no go on PATH; install Go 1.22 or later")
	}
	d := demo{ctx, dir, announce}
	if err := d.writeSource(); err != nil {
		return options, err
	}
	if err := d.buildPlain(); err != nil {
		return options, err
	}
	for _, workload := range workloads {
		profile, err := d.train(workload)
		if err == nil { // ahead of the investigation, so that its time goes to measuring
			_, err = compile.Builder{Command: options.Compile,
				Dir: filepath.Join(options.Dir, investigate.BuildDir)}.Build(ctx, d.path(profile), 1)
		}
		if err != nil {
			return options, err
		}
		options.Workloads = append(options.Workloads, investigate.Named{Name: workload, Value: "{} " + workload + " " + timedRounds})
		options.Profiles = append(options.Profiles, investigate.Named{Name: workload, Value: d.path(profile)})
	}
	return options, nil
}

type demo struct {
	ctx      context.Context
	dir      string
	announce func(string)
}

func (d demo) path(name string) string { return filepath.Join(d.dir, name) }

// writeSource refuses a directory with other people's files, which it would
// overwrite or compile.
func (d demo) writeSource() error {
	entries, _ := os.ReadDir(d.dir)
	if mod, _ := os.ReadFile(d.path("go.mod")); len(entries) > 0 && string(mod) != goMod {
		return fmt.Errorf("%s is not empty, and not an earlier demo; choose another directory with -o", d.dir)
	}
	files, err := fs.Glob(source, "program/*.go")
	errs := []error{err, os.MkdirAll(d.dir, 0o755), os.WriteFile(d.path("go.mod"), []byte(goMod), 0o644)}
	for _, file := range files {
		content, err := source.ReadFile(file)
		errs = append(errs, err)
		// The report quotes no file that is newer than the builds, which a second demo reuses.
		if earlier, _ := os.ReadFile(d.path(filepath.Base(file))); !bytes.Equal(earlier, content) {
			errs = append(errs, os.WriteFile(d.path(filepath.Base(file)), content, 0o644))
		}
	}
	return errors.Join(errs...)
}

func (d demo) buildPlain() error {
	args := []string{"go", "build", "-pgo=off", "-o", "plain"}
	d.announce(words.Shell(args...))
	cmd := exec.CommandContext(d.ctx, args[0], args[1:]...)
	cmd.Dir = d.dir
	cmd.Env = append(os.Environ(), goEnv...)
	if printed, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", words.Shell(args...), err, printed)
	}
	return nil
}

// train records the plain build on a workload, and returns the name of its profile.
func (d demo) train(workload string) (string, error) {
	recording, profile := workload+".data", workload+".pgo"
	d.announce(words.Shell("proflens", "record", "-g", "-o", recording, "--", "./plain", workload, trainingRounds))
	recorded, err := record.Run(d.ctx, record.Options{
		Command: []string{d.path("plain"), workload, trainingRounds}, Output: d.path(recording), CallChains: true, NoCache: true,
	})
	if err != nil {
		return "", err
	} else if recorded.ExitStatus != 0 {
		return "", fmt.Errorf("the program exited with status %d", recorded.ExitStatus)
	}
	d.announce(words.Shell("proflens", "convert", recording, "--binary", "plain", "--to", "go", "-o", profile))
	symbolizer := symbolize.New(symbolize.Options{})
	defer symbolizer.Close()
	converted, err := convert.Run(convert.Options{
		Recordings: []string{d.path(recording)}, Binary: d.path("plain"), To: convert.Go,
		Reader: proflens.Reader{Symbolizer: symbolizer},
	})
	if err != nil {
		return "", err
	}
	return profile, os.WriteFile(d.path(profile), converted.Profile, 0o644)
}

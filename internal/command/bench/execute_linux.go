package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/warn"
)

// runHelper runs a command that is not timed. What it leaves running, such as a
// server, lives until the trial ends.
func (t *trial) runHelper(ctx context.Context, flag string, args []string) error {
	if len(args) == 0 {
		return nil
	}
	log, err := scratchFile() // its own, since a server may go on writing
	if err != nil {
		return err
	}
	defer log.Close()
	p := &process{args: t.fill(args), streams: [3]*os.File{t.null, t.null, log}}
	if err := p.run(ctx); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	if unix.Kill(-p.pid, 0) == nil {
		t.helpers = append(t.helpers, p.pid)
	}
	if p.failure != "" {
		return t.failed(flag+" "+strings.Join(p.args, " "), p.failure, log)
	}
	return nil
}

// timedRun prepares a command, runs it and checks its output.
func (t *trial) timedRun(ctx context.Context, command int, set counterSet) (scores.Run, error) {
	run := scores.Run{Benchmark: t.name, Label: t.labels[command], Params: t.params, CounterSet: set.name}
	if err := t.runHelper(ctx, "--prepare", t.Commands[command].Prepare); err != nil {
		return run, err
	}
	files := t.fill(t.SameFiles)
	before := changeTimes(files)
	p := &process{
		args: t.fill(t.Commands[command].Args), streams: [3]*os.File{t.null, t.null, t.stderr},
		timeout: t.Timeout, traced: t.tracing.on,
	}
	if t.SameOutput || t.score != nil {
		p.streams[1] = t.stdout
	}
	if err := t.count(ctx, p, set, &run); err != nil {
		return run, err
	}
	if p.failure != "" && p.traced && blamesTracing(tail(t.stderr, 4<<10)) {
		t.tracing = tracing{}
		return t.timedRun(ctx, command, set)
	}
	run.Failure = p.failure
	if t.score != nil {
		t.readScore(&run)
	}
	if run.Failure != "" {
		for name := range run.Values {
			run.Values[name] = nil
		}
		run.Scaled, run.UpperBounds = nil, nil
		return run, nil
	}
	return run, t.compareOutputs(run.Label, files, before)
}

// blamesTracing recognises the complaints of sanitizers, debuggers and sudo.
func blamesTracing(stderr string) bool {
	stderr = strings.ToLower(stderr)
	return strings.Contains(stderr, "ptrace") || strings.Contains(stderr, "effective uid")
}

// count runs a process under a set of counters, and stores its values in run.
func (t *trial) count(ctx context.Context, p *process, set counterSet, run *scores.Run) error {
	err := errors.Join(empty(t.stdout), empty(t.stderr))
	for _, c := range set.counters {
		err = errors.Join(err, c.open())
		defer c.close()
	}
	if err != nil {
		return err
	}
	if err := p.run(ctx); err != nil {
		return err
	}
	if killGroup(p.pid) && p.failure == "" {
		t.diagnostics.Add(warn.LeftProcesses.New(warn.Subject(run.Label)))
	}
	run.Values = map[string]*float64{
		"wall": new(p.wall.Seconds()), "user": new(float64(p.usage.Utime.Nano()) / 1e9), "sys": new(float64(p.usage.Stime.Nano()) / 1e9),
	}
	t.tracing.storePeak(p, run)
	for _, c := range set.counters {
		value, scaled := c.read(p)
		run.Values[c.Name] = value
		if scaled {
			run.Scaled = append(run.Scaled, c.Name)
		}
		if value == nil && c.Unavailable == "" && p.failure == "" {
			t.diagnostics.Add(warn.CounterStarved.New(warn.Subject(c.Name)))
		}
	}
	return nil
}

func (t *trial) readScore(run *scores.Run) {
	score, matches, err := findScore(t.score, t.stdout, t.stderr)
	run.Values["score"] = &score
	if err != nil && run.Failure == "" {
		run.Failure = err.Error()
	}
	if matches > 1 {
		t.diagnostics.Add(warn.SeveralScores.New(warn.Subject(run.Label)))
	}
}

func (t *trial) compareOutputs(label string, paths []string, before []int64) error {
	if t.SameOutput {
		if err := t.compareOutput(label, "stdout", fromStart(t.stdout)); err != nil {
			return err
		}
	}
	for i, path := range paths {
		if changeTime(path) == before[i] {
			return fmt.Errorf("--same-file: %s did not write %s", label, path)
		}
		file, err := os.Open(path)
		if err == nil {
			err = errors.Join(t.compareOutput(label, path, file), file.Close())
		}
		if err != nil {
			return fmt.Errorf("--same-file: %w", err)
		}
	}
	return nil
}

func (t *trial) compareOutput(label, name string, output io.Reader) error {
	first, ok := t.references[name]
	if !ok {
		file, err := scratchFile()
		if err != nil {
			return err
		}
		t.references[name] = reference{label, file}
		_, err = io.Copy(file, output)
		return err
	}
	if !slices.Contains(t.result.Compared, name) {
		t.result.Compared = append(t.result.Compared, name)
	}
	offset, err := firstDifference(fromStart(first.file), output)
	known := func(m Mismatch) bool { return m.Benchmark == t.name && m.Output == name && m.Label == label }
	if err == nil && offset >= 0 && !slices.ContainsFunc(t.result.Mismatches, known) {
		t.result.Mismatches = append(t.result.Mismatches, Mismatch{t.name, name, label, first.label, offset})
		t.diagnostics.Add(warn.OutputDiffers.New(t.name, name, warn.Subject(label), first.label, offset+1))
	}
	return err
}

package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/perf/pmu"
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
	p := &process{args: args, streams: [3]*os.File{t.null, t.null, log}}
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

// An execution is one timed run of one command.
type execution struct {
	command int
	process *process
	set     counterSet
	run     scores.Run
	// files are those of --same-file, and before their change times.
	files  []string
	before []int64
	// leftProcesses is set if something of its process group outlived it.
	leftProcesses bool
}

// prepare runs what must come before a command, and sets up its execution.
func (t *trial) prepare(ctx context.Context, command, layout int, set counterSet) (*execution, error) {
	point, log := t.withLayout(layout), t.logs[command]
	if err := t.runHelper(ctx, "--prepare", point.fill(t.Commands[command].Prepare)); err != nil {
		return nil, err
	}
	e := &execution{
		command: command, set: set, files: point.fill(t.SameFiles),
		run: scores.Run{Benchmark: t.name, Label: t.labels[command], Params: t.params, CounterSet: set.name, Layout: layout},
		process: &process{
			args: point.fill(t.Commands[command].Args), streams: [3]*os.File{t.null, t.null, log.stderr},
			timeout: t.Timeout, traced: t.tracing.on,
		},
	}
	e.before = changeTimes(e.files)
	if t.SameOutput || t.score != nil || t.Output != nil || t.Slice > 0 {
		e.process.streams[1] = log.stdout
	}
	return e, errors.Join(empty(log.stdout), empty(log.stderr))
}

// wholeRun prepares a command, runs it with no other beside it, and checks its output.
func (t *trial) wholeRun(ctx context.Context, command, layout int, set counterSet) (*execution, error) {
	e, err := t.prepare(ctx, command, layout, set)
	if err != nil {
		return nil, err
	}
	if t.Slice > 0 {
		e.process.census = &census{}
	}
	if err := e.count(ctx); err != nil {
		return nil, err
	}
	if e.process.failure != "" && e.process.traced && blamesTracing(tail(t.logs[command].stderr, 4<<10)) {
		t.tracing = tracing{}
		return t.wholeRun(ctx, command, layout, set)
	}
	if err := t.conclude(e); err != nil {
		return nil, err
	}
	t.usage[command].add(e.process)
	return e, t.refuseFailure(e, "")
}

// refuseFailure is the error for a run that failed, unless failures are ignored.
func (t *trial) refuseFailure(e *execution, circumstance string) error {
	if e.run.Failure == "" || t.IgnoreFailure {
		return nil
	}
	what := e.run.Label
	if e.run.Layout > 0 {
		what += fmt.Sprintf(" (layout %d)", e.run.Layout)
	}
	failure := t.failed(what, e.run.Failure+circumstance, t.logs[e.command].stderr)
	failure.ignorable = true
	return failure
}

// blamesTracing recognises the complaints of sanitizers, debuggers and sudo.
func blamesTracing(stderr string) bool {
	stderr = strings.ToLower(stderr)
	return strings.Contains(stderr, "ptrace") || strings.Contains(stderr, "effective uid")
}

// count runs the process under its counters, on the caller's thread, and stores their values.
func (e *execution) count(ctx context.Context) error {
	counters := make([]counter, len(e.set.counters))
	var err error
	leaders := pmu.Leaders{}
	for i, c := range e.set.counters {
		counters[i] = *c // other executions may have it open too
		err = cmp.Or(err, counters[i].open(leaders))
		defer counters[i].close()
	}
	if err != nil {
		return err
	}
	p := e.process
	if err := p.run(ctx); err != nil {
		return err
	}
	e.leftProcesses = killGroup(p.pid)
	e.run.Values = map[string]*float64{
		"wall": new(p.wall.Seconds()), "user": new(float64(p.usage.Utime.Nano()) / 1e9), "sys": new(float64(p.usage.Stime.Nano()) / 1e9),
	}
	for _, c := range counters {
		value, scaled := c.read(p)
		e.run.Values[c.Name] = value
		if scaled {
			e.run.Scaled = append(e.run.Scaled, c.Name)
		}
	}
	return nil
}

// conclude completes the run of an execution that has ended, and checks its output.
func (t *trial) conclude(e *execution) error {
	p, run, log := e.process, &e.run, t.logs[e.command]
	if t.Slice > 0 {
		run.Values["cpu"], run.Values["wall"] = new(p.cpu().Seconds()), nil
	}
	t.tracing.storePeak(p, run)
	if e.leftProcesses && p.failure == "" {
		t.diagnostics.Add(warn.LeftProcesses.New(warn.Subject(run.Label)))
	}
	for _, c := range e.set.counters {
		if run.Values[c.Name] == nil && c.Unavailable == "" && p.failure == "" {
			t.diagnostics.Add(warn.CounterStarved.New(warn.Subject(c.Name)))
		}
	}
	run.Failure = p.failure
	if t.score != nil {
		t.readScore(run, log)
	}
	if t.Output != nil {
		t.Output(run.Label, fromStart(log.stdout), run.Failure)
	}
	if run.Failure != "" {
		for name := range run.Values {
			run.Values[name] = nil
		}
		run.Scaled, run.UpperBounds = nil, nil
		return nil
	}
	return t.compareOutputs(e)
}

func (t *trial) readScore(run *scores.Run, log outputs) {
	score, matches, err := findScore(t.score, log.stdout, log.stderr)
	run.Values["score"] = &score
	if err != nil && run.Failure == "" {
		run.Failure = err.Error()
	}
	if matches > 1 {
		t.diagnostics.Add(warn.SeveralScores.New(warn.Subject(run.Label)))
	}
}

func (t *trial) compareOutputs(e *execution) error {
	label := e.run.Label
	if t.SameOutput {
		if err := t.compareOutput(label, "stdout", fromStart(t.logs[e.command].stdout)); err != nil {
			return err
		}
	}
	for i, path := range e.files {
		if changeTime(path) == e.before[i] {
			return fmt.Errorf("--same-file: %s did not write %s", label, path)
		}
		file, err := os.Open(path)
		if err == nil {
			err = errors.Join(t.compareOutput(label, t.fill(t.SameFiles)[i], file), file.Close())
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

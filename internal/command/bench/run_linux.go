package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/stream/folderlock"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// A runner holds what all configurations share.
type runner struct {
	Options
	labels []string
	sets   []counterSet
	score  *regexp.Regexp
	null   *os.File
	// logs has the outputs of each command.
	logs []outputs

	sweep       scores.Sweep
	result      Result
	diagnostics diagnostic.List
}

// Run benchmarks the commands. If the context ends, it kills what is running and
// returns the finished blocks, marked as interrupted, and no error.
func Run(ctx context.Context, options Options) (*Result, error) {
	r := &runner{Options: options, labels: labels(options.Commands)}
	r.result = Result{Compared: []string{}, Mismatches: []Mismatch{},
		Recordings: []Recording{}, Stops: []Stop{}, Slice: options.Slice.Seconds()}
	done := make(chan error)
	go func() {
		// Children inherit counters and affinity from this thread, and only it may
		// trace them. It stays locked, so that it ends with the goroutine.
		runtime.LockOSThread()
		done <- r.run(ctx)
	}()
	err := <-done
	r.result.Interrupted = err != nil && errors.Is(err, ctx.Err())
	if err != nil && !r.result.Interrupted {
		return nil, err
	}
	data := r.sweep.Data()
	data.Warnings, data.Diagnostics = r.diagnostics.Messages(), r.diagnostics
	if len(r.sweep.Runs) == 0 {
		r.Compare.Base = ""
	}
	if r.result.Result, err = scores.Compare(data, r.Compare); err != nil {
		return nil, err
	}
	return &r.result, nil
}

func (r *runner) run(ctx context.Context) error {
	if err := r.validate(); err != nil {
		return err
	}
	grid, err := r.grid()
	if err != nil {
		return err
	}
	if err := r.chooseMetrics(); err != nil {
		return err
	}
	for i, command := range r.Commands {
		if r.Layouts > 0 && !command.hasLayouts() {
			r.diagnostics.Add(warn.OneLayout.New(warn.Subject(r.labels[i])))
		}
	}
	if r.CPUs != "" {
		if err := pin(r.CPUs); err != nil {
			return err
		}
	}
	if r.null, err = os.OpenFile(os.DevNull, os.O_RDWR, 0); err != nil {
		return err
	}
	defer r.null.Close()
	r.logs = make([]outputs, len(r.Commands))
	for i := range r.logs {
		for _, file := range []**os.File{&r.logs[i].stdout, &r.logs[i].stderr} {
			if *file, err = scratchFile(); err != nil {
				return err
			}
			defer (*file).Close()
		}
	}
	if r.RecordDir != "" {
		release, err := folderlock.Acquire(r.RecordDir)
		if err != nil {
			return fmt.Errorf("--record: %w", err)
		}
		defer release()
	}
	if err := r.checkRecordDir(grid); err != nil {
		return err
	}
	for _, point := range grid {
		if err := (&trial{runner: r, configuration: point}).run(ctx); err != nil {
			return err
		}
	}
	return nil
}

const takingTurns = "the commands take turns (--slice)"

func (r *runner) chooseMetrics() (err error) {
	metrics := []scores.Metric{
		{Name: "wall", Unit: "s"},
		{Name: "user", Unit: "s", Secondary: true},
		{Name: "sys", Unit: "s", Secondary: true},
		{Name: "max_rss", Unit: "B", Secondary: true},
	}
	if r.Slice > 0 {
		metrics[0].Secondary, metrics[0].Unavailable = true, takingTurns
		metrics = slices.Insert(metrics, 0, scores.Metric{Name: "cpu", Unit: "s"})
	}
	if r.Score != "" {
		if r.score, err = regexp.Compile("(?m)" + r.Score); err != nil {
			return fmt.Errorf("--score: %w", err)
		}
		metrics = append(metrics, scores.Metric{Name: "score"})
	}
	if r.sets, err = counterSets(r.Counters); err != nil {
		return err
	}
	var userOnly []string
	for _, set := range r.sets {
		for _, c := range set.counters {
			if r.Slice > 0 && c.countsSwitches {
				c.Unavailable, c.fromUsage = takingTurns, nil
			}
			if !slices.Contains(metrics, c.Metric) {
				metrics = append(metrics, c.Metric)
				if c.userOnly {
					userOnly = append(userOnly, c.Name)
				}
			}
		}
	}
	if len(userOnly) > 0 {
		r.diagnostics.Add(warn.UserModeOnly.New(words.List(userOnly, 8)))
	}
	r.sweep = scores.Sweep{Metrics: append(metrics, derivedMetrics(metrics)...), Params: []string{}, Runs: []scores.Run{}}
	for _, param := range r.Params {
		r.sweep.Params = append(r.sweep.Params, param.Name)
	}
	return r.checkComparison()
}

// checkComparison finds a misspelt metric or label before any time is spent. It
// also stores the chosen directions, so that a saved result keeps them.
func (r *runner) checkComparison() error {
	var blank scores.Data
	for i, metric := range r.sweep.Metrics {
		if better, ok := r.Compare.Better[metric.Name]; ok {
			r.sweep.Metrics[i].Better = better
		}
		for _, label := range r.labels {
			blank.Series = append(blank.Series, &scores.Series{Metric: metric.Name, Label: label})
		}
	}
	_, err := scores.Compare(&blank, r.Compare)
	return err
}

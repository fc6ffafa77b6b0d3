package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/proflens/proflens/internal/record/soft"
	"github.com/proflens/proflens/internal/stream/folderlock"
	"github.com/proflens/proflens/internal/warn"
)

const maxRepeats = 999

// Repeat records a target n times into the directory that Output names, as
// run-001.data and so on, and adds up the results. It stops after a run that
// fails or is interrupted.
func Repeat(ctx context.Context, options Options, n int) (Result, error) {
	dir := options.Output
	total := Result{Output: dir}
	if n < 1 || n > maxRepeats {
		return total, fmt.Errorf("--repeat takes a number from 1 to %d", maxRepeats)
	}
	if len(options.Command) == 0 {
		return total, errors.New("--repeat needs a command that ends each run; with -p or -a, add one such as -- sleep 5")
	}
	release, err := folderlock.Acquire(dir)
	if err != nil {
		return total, fmt.Errorf("--repeat: %w", err)
	}
	defer release()
	rewind := rewinder(options.Stdin)
	for i := 1; i <= n; i++ {
		rewind()
		options.Output = runPath(dir, i)
		run, err := Run(ctx, options)
		if i == 1 && run.Output != "" {
			err = errors.Join(err, retireRuns(dir))
		}
		if err != nil {
			return total, err
		}
		if run.Interrupted && i > 1 {
			// Part of a run among whole ones would pass for noise.
			total.Interrupted, total.ExitStatus = true, run.ExitStatus
			total.Diagnostics.Add(warn.RunSetAside.New(i, n, warn.Subject(run.Output+partialSuffix)))
			return total, os.Rename(run.Output, run.Output+partialSuffix)
		}
		total.add(run)
		if run.Interrupted || run.ExitStatus != 0 {
			total.Diagnostics.Add(warn.RepeatsStopped.New(i, n, run.ExitStatus))
			break
		}
	}
	return total, nil
}

const partialSuffix = ".partial" + oldSuffix

func runPath(dir string, number int) string {
	return filepath.Join(dir, fmt.Sprintf("run-%03d.data", number))
}

// retireRuns keeps an earlier series from mixing with one whose first run is done.
func retireRuns(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		var number int
		path := filepath.Join(dir, entry.Name())
		_, notRun := fmt.Sscanf(entry.Name(), "run-%d", &number)
		if notRun == nil && number > 1 && path == runPath(dir, number) {
			err = errors.Join(err, os.Rename(path, path+oldSuffix))
		}
	}
	return err
}

// rewinder lets each run read the same input, if that is a file.
func rewinder(input io.Reader) func() {
	if file, ok := input.(io.Seeker); ok {
		if start, err := file.Seek(0, io.SeekCurrent); err == nil {
			return func() { _, _ = file.Seek(start, io.SeekStart) }
		}
	}
	return func() {}
}

func (r *Result) add(run Result) {
	if len(r.Runs) == 0 {
		r.Event, r.BranchSource = run.Event, run.BranchSource
	}
	r.Runs = append(r.Runs, run)
	r.Bytes += run.Bytes
	r.Samples += run.Samples
	r.Lost += run.Lost
	r.Throttled += run.Throttled
	r.BranchEntries += run.BranchEntries
	r.Seconds += run.Seconds
	r.addEnds(run.ends)
	if run.Software != nil {
		r.Software = cmp.Or(r.Software, &soft.Stats{BurstEnds: []soft.BurstEnd{}})
		r.Software.Add(run.Software)
	}
	r.ExitStatus, r.Interrupted = run.ExitStatus, run.Interrupted
	for i, event := range run.Events {
		if i == len(r.Events) {
			r.Events = append(r.Events, EventCount{Name: event.Name})
		}
		r.Events[i].Samples += event.Samples
	}
	r.Diagnostics.Add(run.Diagnostics...)
	// One run's share of broken stacks would contradict the share of them all.
	if warn.BrokenStacks.In(r.Diagnostics) {
		r.Diagnostics = append(warn.BrokenStacks.Without(r.Diagnostics), r.ends.Diagnostics()...)
	}
}

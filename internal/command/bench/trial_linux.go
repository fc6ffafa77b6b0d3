package bench

import (
	"context"
	"os"
	"time"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// A trial is the benchmark of one configuration.
type trial struct {
	*runner
	configuration
	tracing    tracing
	references map[string]reference
	// helpers are the process groups that --setup and --prepare left running.
	helpers []int
}

func (t *trial) run(ctx context.Context) error {
	defer t.cleanUp()
	t.tracing, t.references = tracing{useful: !t.NoPtrace}, map[string]reference{}
	for _, args := range t.Setup {
		if err := t.runHelper(ctx, "--setup", args); err != nil {
			return err
		}
	}
	each, err := t.warmUp(ctx)
	if err != nil {
		return err
	}
	if err := t.measure(ctx, each); err != nil {
		return err
	}
	return t.record(ctx)
}

func (t *trial) cleanUp() {
	for _, group := range t.helpers {
		killGroup(group)
	}
	for _, reference := range t.references {
		_ = reference.file.Close()
	}
}

func (t *trial) progress(stage string, done, total int64) {
	if t.Progress != nil {
		t.Progress(stage+" "+t.name, done, total)
	}
}

// warmUp returns how long a round takes, or 0 if there is no warm-up.
func (t *trial) warmUp(ctx context.Context) (time.Duration, error) {
	start := time.Now()
	var first time.Duration
	rounds := 0
	for ; time.Since(start) < t.WarmupTime || rounds == 0 && t.WarmupTime > 0; rounds++ {
		t.progress("warming up", int64(time.Since(start)), int64(t.WarmupTime))
		if _, err := t.block(ctx, rounds, 1); err != nil {
			return 0, err
		}
		if rounds == 0 {
			first = time.Since(start)
		}
	}
	if rounds < 2 {
		return first, nil
	}
	return (time.Since(start) - first) / time.Duration(rounds-1), nil // the first met cold caches
}

// measure runs the timed blocks. Without a warm-up, the first block's duration
// makes the plan.
func (t *trial) measure(ctx context.Context, each time.Duration) error {
	planned, done, start := t.rounds(each), 0, time.Now()
	for done < planned && (done == 0 || t.MaxTime == 0 || time.Since(start) < t.MaxTime) {
		t.progress("timing", int64(done), int64(planned))
		rounds := min(2, planned-done)
		runs, err := t.block(ctx, done, rounds)
		if err != nil {
			return err
		}
		derive(runs)
		t.sweep.Runs = append(t.sweep.Runs, runs...)
		done += rounds
		if each == 0 {
			each = time.Since(start) / time.Duration(rounds)
			planned = t.rounds(each)
		}
	}
	if wanted := max(t.Runs, t.MinRounds); done < wanted && t.MaxTime > 0 {
		t.diagnostics.Add(warn.RoundsCut.New(warn.Subject(t.name), words.Count(done, "round"), wanted))
	} else if done < 4 && t.Runs == 0 && t.MaxRounds == 0 {
		t.diagnostics.Add(warn.FewRounds.New(warn.Subject(t.name), words.Count(done, "round")))
	}
	return nil
}

// block runs one or two rounds with each counter set.
func (t *trial) block(ctx context.Context, firstRound, rounds int) ([]scores.Run, error) {
	var runs []scores.Run
	t.tracing.beginBlock(firstRound / 2)
	for _, set := range t.sets {
		for round := firstRound; round < firstRound+rounds; round++ {
			for _, command := range order(len(t.Commands), round) {
				run, err := t.timedRun(ctx, command, set)
				if err != nil {
					return nil, err
				}
				if run.Failure != "" && !t.IgnoreFailure {
					failure := t.failed(run.Label, run.Failure, t.stderr)
					failure.ignorable = true
					return nil, failure
				}
				run.Block = firstRound/2 + 1
				runs = append(runs, run)
			}
		}
	}
	t.tracing.endBlock()
	return runs, nil
}

// failed is the error for the process that has just run.
func (t *trial) failed(what, how string, log *os.File) *Failure {
	if len(t.params) > 0 {
		what += " (" + t.name + ")"
	}
	return &Failure{Summary: what + " failed: " + how, Stderr: tail(log, 4<<10)}
}

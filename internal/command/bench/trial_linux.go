package bench

import (
	"cmp"
	"context"
	"os"
	"slices"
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
	// pace is the CPU time that each command has lately taken, when they take turns.
	pace []time.Duration
	// alone has a checksum of what each command printed when it ran alone, until that has changed.
	alone map[int]uint32
	usage []usage
}

func (t *trial) run(ctx context.Context) error {
	defer t.cleanUp()
	// A traced process would stop for the tracer at every turn.
	t.tracing, t.references = tracing{useful: !t.NoPtrace && t.Slice == 0}, map[string]reference{}
	t.usage = make([]usage, len(t.Commands))
	if err := t.setUp(ctx); err != nil {
		return err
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

// setUp runs each command of --setup once, or once for each layout if it names one.
func (t *trial) setUp(ctx context.Context) error {
	for _, args := range t.Setup {
		for layout := min(1, t.Layouts); layout <= t.Layouts; layout++ {
			if err := t.runHelper(ctx, "--setup", t.withLayout(layout).fill(args)); err != nil {
				return err
			}
			if !namesLayout(args) {
				break
			}
		}
	}
	return nil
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
	if t.Slice > 0 {
		if err := t.runAlone(ctx); err != nil {
			return 0, err
		}
		if time.Since(start) >= t.WarmupTime {
			return 0, nil // whole runs tell little of how long turns take
		}
		first, rounds = time.Since(start), 1
	}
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
	planned, done, start := t.plan(each), 0, time.Now()
	rule, firstRun := stoppingRule{Budget: t.Budget}, len(t.sweep.Runs)
	look := func(sequential bool) []estimate {
		return estimates(scores.Sweep{Runs: t.sweep.Runs[firstRun:]}, t.deciding(), sequential, t.Compare)
	}
	var reason Reason
	for reason == "" && done < planned && (done == 0 || t.MaxTime == 0 || time.Since(start) < t.MaxTime) {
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
			planned = t.plan(each)
		}
		if done%t.pass() == 0 {
			reason = rule.check(done/2, time.Since(start), func() []estimate { return look(true) })
		}
	}
	t.explainStop(reason, done, look)
	if wanted := max(t.Runs, t.MinRounds); done < wanted && t.MaxTime > 0 && reason == "" {
		t.diagnostics.Add(warn.RoundsCut.New(warn.Subject(t.name), words.Count(done, "round"), wanted))
	} else if done < 4 && t.Runs == 0 && t.MaxRounds == 0 {
		t.diagnostics.Add(warn.FewRounds.New(warn.Subject(t.name), words.Count(done, "round")))
	}
	return nil
}

// explainStop records why the timing ended, and what would sharpen its result.
func (t *trial) explainStop(reason Reason, rounds int, look func(sequential bool) []estimate) {
	stop := Stop{Benchmark: t.name, Reason: cmp.Or(reason, Planned), Rounds: rounds, Metric: t.deciding()}
	if i := slices.IndexFunc(t.sweep.Metrics, func(m scores.Metric) bool { return m.Name == stop.Metric }); reason != "" {
		t.sweep.Metrics[i].Sequential = true
	}
	sides := look(reason != "")
	stop.Precision, stop.Longer = outlook(sides)
	t.result.Stops = append(t.result.Stops, stop)
	if ran := rounds * t.Layouts / t.pass(); ran < t.Layouts {
		t.diagnostics.Add(warn.LayoutsCut.New(warn.Subject(t.name), max(1, ran), t.Layouts))
	}
	if reason == "" && t.Precision > 0 && (stop.Precision == nil || *stop.Precision > t.Precision) {
		t.diagnostics.Add(warn.PrecisionMissed.New(warn.Subject(t.name), words.Percent(t.Precision)))
	}
	t.adviseSlices(sides)
}

// block runs one or two rounds with each counter set.
func (t *trial) block(ctx context.Context, firstRound, rounds int) ([]scores.Run, error) {
	var runs []scores.Run
	t.tracing.beginBlock(firstRound / 2)
	for _, set := range t.sets {
		for round := firstRound; round < firstRound+rounds; round++ {
			more, err := t.round(ctx, round, set)
			if err != nil {
				return nil, err
			}
			runs = append(runs, more...)
		}
	}
	for i := range runs {
		runs[i].Block = firstRound/2 + 1
	}
	t.tracing.endBlock()
	return runs, nil
}

// round runs each command once.
func (t *trial) round(ctx context.Context, round int, set counterSet) ([]scores.Run, error) {
	if t.Slice > 0 {
		return t.slicedRound(ctx, round, set)
	}
	var runs []scores.Run
	for _, command := range order(len(t.Commands), round) {
		e, err := t.wholeRun(ctx, command, t.layoutOf(round), set)
		if err != nil {
			return nil, err
		}
		runs = append(runs, e.run)
	}
	return runs, nil
}

// failed is the error for the process that has just run.
func (t *trial) failed(what, how string, log *os.File) *Failure {
	if len(t.params) > 0 {
		what += " (" + t.name + ")"
	}
	return &Failure{Summary: what + " failed: " + how, Stderr: tail(log, 4<<10)}
}

package bisect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/proflens/proflens/internal/command/bench"
	"github.com/proflens/proflens/internal/command/compile"
	"github.com/proflens/proflens/internal/warn"
)

const (
	// Without a MaxTime, a measurement may take patience, and patientBlocks however slow they are.
	patience      = 3 * time.Minute
	patientBlocks = 20
	// mostBlocksOfLayout is where the luck of the layouts outweighs the machine's noise.
	mostBlocksOfLayout = 40
)

var roles = []string{"the good build", "the bad build", "the trial's build"}

// measure times a build beside both ends until the rule is content, or the
// measurement's time is up. With a nil build it times the ends alone. It adds
// to what an earlier run left unfinished.
func (t *timer) measure(ctx context.Context, stage string, w bench.Workload, b *build, rule rule) (*sheet, error) {
	builds := []build{t.good, t.bad}
	if b != nil {
		builds = append(builds, *b)
	}
	key := t.sheetKey(stage, w, builds)
	s, _ := recall[sheet](t.folder, key)
	for start, first := time.Now(), len(s.Blocks); !s.Done; {
		t.clock.say("timing " + w.Name)
		if err := t.addBlocks(ctx, &s, w, builds, t.batch(w, len(s.Blocks), len(builds))); err != nil {
			return nil, err
		}
		enough, usable := rule(&s)
		late := t.isLate(time.Since(start), len(s.Blocks)-first, usable) && len(s.Blocks) >= leastBlocks
		s.Done = enough || s.Invalid != "" || late && usable
		if err := t.remember(key, s); err != nil {
			return nil, err
		}
		if late {
			break
		}
	}
	if s.Unstable {
		t.unstable[w.Name] = true
		t.result.Diagnostics.Add(warn.OutputNotCompared.New(warn.Subject(w.Name)))
	}
	return &s, nil
}

func (t *timer) isLate(spent time.Duration, blocks int, usable bool) bool {
	switch {
	case t.Layouts > 0 && blocks >= mostBlocksOfLayout*t.Layouts:
		return true
	case t.MaxTime > 0 && usable:
		return spent >= t.MaxTime/8
	case t.MaxTime > 0: // all that was spent on it would be wasted
		return spent >= t.MaxTime/3
	}
	return spent >= patience && blocks >= patientBlocks
}

// batch is how many blocks each layout gets before the next look. Looks grow
// rarer, which keeps a lucky one rare, but an interruption must lose little.
func (t *timer) batch(w bench.Workload, done, builds int) int {
	const longest = 5 * time.Second
	layouts := max(t.Layouts, 1)
	blocks := max(leastBlocks+1-done, done/3)
	if round, known := t.round[w.Name]; known {
		blocks = min(blocks, int(longest/(2*round*time.Duration(builds))))
	} else {
		blocks = 1
	}
	return max((blocks+layouts-1)/layouts, 1)
}

// sheetKey covers the builds, the command, where it runs, and the files that it names.
func (t *timer) sheetKey(stage string, w bench.Workload, builds []build) string {
	dir, _ := os.Getwd()
	parts := []string{stage, dir, w.Command, fmt.Sprint(t.Slice, t.MinGap)}
	for _, b := range builds {
		parts = append(parts, b.digest)
	}
	if _, known := t.inputs[w.Name]; !known {
		t.inputs[w.Name] = inputsOf(w)
	}
	return compile.Digest(append(parts, t.inputs[w.Name])...)
}

func inputsOf(w bench.Workload) (digests string) {
	for _, arg := range w.Args("") {
		path := arg[strings.LastIndexByte(arg, '=')+1:]
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			contents, _ := compile.Contents(path) // the workload will say that it cannot read it
			digests += contents
		}
	}
	return digests
}

// addBlocks runs some blocks in each layout.
func (t *timer) addBlocks(ctx context.Context, s *sheet, w bench.Workload, builds []build, blocks int) error {
	for layout := range t.good.outs {
		options := bench.Options{Name: w.Name, Slice: t.Slice, SameOutput: true, NoPtrace: true, Budget: bench.Budget{Runs: 2 * blocks}}
		if round, known := t.round[w.Name]; known { // a miscompiled program may never end
			options.Timeout = time.Minute + 30*round
		}
		if len(s.Blocks) < len(t.good.outs) && t.Slice == 0 {
			options.WarmupTime = time.Nanosecond // one round
		}
		for role, b := range builds {
			options.Commands = append(options.Commands, bench.Command{Name: roles[role], Args: w.Args(b.outs[layout])})
		}
		start := time.Now()
		result, err := runBench(ctx, options)
		failure, failed := errors.AsType[*bench.Failure](err)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case failed && strings.HasPrefix(failure.Summary, roles[trialBuild]):
			s.Invalid = fmt.Sprintf("on %s, %s; it is %s", w.Name, failure.Summary, builds[trialBuild].outs[layout])
			return nil
		case failed:
			return fmt.Errorf("--workload %s: %w", w.Name, &bench.Failure{Summary: failure.Summary, Stderr: failure.Stderr})
		case err != nil:
			return fmt.Errorf("--workload %s: %w", w.Name, err)
		}
		t.round[w.Name] = max(time.Since(start)/time.Duration(len(result.Runs)), time.Microsecond)
		t.read(s, w, result, layout+1, blocks)
	}
	return nil
}

// read adds a benchmark's blocks to a sheet.
func (t *timer) read(s *sheet, w bench.Workload, result *bench.Result, layout, blocks int) {
	metric := "wall"
	if t.Slice > 0 {
		metric = "cpu"
	}
	added := make([]block, blocks)
	for _, run := range result.Runs {
		b := &added[run.Block-1]
		b.Layout = layout
		b.Seconds[slices.Index(roles, run.Label)] += *run.Values[metric] / 2
	}
	for _, b := range added {
		b.Seconds[trialBuild] = cmp.Or(b.Seconds[trialBuild], b.Seconds[badBuild])
		s.Blocks = append(s.Blocks, b)
	}
	differs := false
	for _, mismatch := range result.Mismatches {
		ofTrial := mismatch.Label == roles[trialBuild]
		differs, s.Unstable = differs || ofTrial, s.Unstable || !ofTrial
	}
	if differs && !s.Unstable && !t.unstable[w.Name] {
		s.Invalid = fmt.Sprintf("on %s, the trial's build prints something else than both ends, so its time means nothing", w.Name)
	}
}

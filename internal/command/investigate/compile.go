package investigate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/proflens/proflens/internal/cause"
	"github.com/proflens/proflens/internal/command/bench"
	"github.com/proflens/proflens/internal/command/bisect"
	"github.com/proflens/proflens/internal/command/compile"
	"github.com/proflens/proflens/internal/command/investigate/judge"
)

const (
	// BuildDir is where in the folder the compile command's builds are kept.
	BuildDir  = "raw/builds"
	bisectDir = "bisect"
	// findingShare is the part of the budget that goes to finding a gap, when a bisection may follow.
	findingShare = 0.3
	// leastFindingTime takes up to twice that part of a short budget.
	leastFindingTime = 45 * time.Second
)

func (v *investigation) checkCompile() error {
	switch {
	case v.Compile == "":
		return nil
	case len(v.Profiles) < 2 || len(v.Workloads) == 0:
		return errors.New("--compile needs at least two --profile NAME=FILE and one --workload NAME='{} ARGS'")
	}
	return compile.Check(v.Compile, v.Layouts)
}

// compileBuilds makes a build from each profile, unless builds were given, and
// leaves a part of the remaining time for measuring them.
func (v *investigation) compileBuilds(ctx context.Context) error {
	if v.Compile == "" {
		return nil
	}
	defer func() {
		left := max(v.MaxTime-time.Since(v.start), v.MaxTime/2)
		v.spanStart, v.span = time.Now(), max(time.Duration(findingShare*float64(left)), min(left*2/3, leastFindingTime))
	}()
	if len(v.Builds) > 0 {
		return nil
	}
	v.progress("building")
	v.Builds = make([]Named, len(v.Profiles))
	jobs, ctx := errgroup.WithContext(ctx)
	jobs.SetLimit(max(v.Jobs, 1))
	for i, profile := range v.Profiles {
		jobs.Go(func() error {
			path, err := v.compileLayouts(ctx, profile)
			if err != nil {
				return fmt.Errorf("building with the %s profile: %w", profile.Name, err)
			}
			v.Builds[i] = Named{profile.Name, path}
			return nil
		})
	}
	if err := jobs.Wait(); err != nil {
		return err
	}
	for i, build := range v.Builds {
		v.plan.Complaints.Add(compile.Complaints(build.Value, v.Profiles[i].Value)...)
	}
	return nil
}

// compileLayouts returns the build's path. Several layouts get links whose names differ only in their numbers.
func (v *investigation) compileLayouts(ctx context.Context, profile Named) (pattern string, err error) {
	if _, err := os.Stat(profile.Value); err != nil {
		return "", err
	}
	builder := compile.Builder{Command: v.Compile, Dir: v.path(BuildDir)}
	for layout := 1; layout <= max(v.Layouts, 1); layout++ {
		out, err := builder.Build(ctx, profile.Value, layout)
		if err != nil || v.Layouts == 0 {
			return out, err
		}
		if layout == 1 {
			pattern = out + "-" + bench.LayoutMark
		}
		if err := os.Symlink(out, withLayout(pattern, layout)); err != nil && !errors.Is(err, os.ErrExist) {
			return "", err
		}
	}
	return pattern, nil
}

// gapToRepair prefers the gap that the field's build shows on a benchmark, since that build is the one to ship.
func (r *Result) gapToRepair() *judge.Finding {
	i := slices.IndexFunc(r.Judgement, func(f judge.Finding) bool {
		return f.Workload != r.Field && (f.Outcome == judge.Worse && f.Build == r.Field || f.Outcome == judge.Better && f.Base == r.Field)
	})
	if i >= 0 {
		return &r.Judgement[i]
	}
	return r.first(judge.Worse, judge.Better)
}

// bisect proves the cause of a gap and repairs the profile, with what is left of the budget.
func (v *investigation) bisect(ctx context.Context) {
	r := v.result
	gap := r.gapToRepair()
	if v.Compile == "" || gap == nil || r.first(judge.OtherJob) != nil {
		return
	}
	good, bad := either(gap.Score.Worse, gap.Base, gap.Build), either(gap.Score.Worse, gap.Build, gap.Base)
	options, err := v.bisectOptions(gap, good, bad)
	if err != nil {
		r.skip(BisectStep, "", err.Error())
		return
	}
	key := []string{compile.Fingerprint(v.Compile), v.plan.profile(good).Path,
		v.plan.profile(bad).Path, gap.Workload, strconv.Itoa(v.Layouts)}
	for _, m := range v.plan.Scores {
		key = append(key, m.Path)
	}
	v.plan.Bisection = &bisection{Good: good, Bad: bad, Path: fmt.Sprintf("raw/bisect-%s.json", digest(key...))}
	var saved bisect.Result
	unfinished := []bisect.Status{bisect.OutOfTime, bisect.Interrupted, bisect.GapUnclear}
	if !v.readJSON(v.plan.Bisection.Path, &saved) || slices.Contains(unfinished, saved.Status) {
		err = v.runBisection(ctx, options)
	}
	if err = errors.Join(err, v.writePlan(v.plan)); err != nil {
		r.skip(BisectStep, "", v.problem(ctx, err))
	}
}

func (v *investigation) runBisection(ctx context.Context, options bisect.Options) error {
	// A run that found everything else in the folder gives the bisection the whole budget.
	options.MaxTime = v.MaxTime - time.Since(v.start)
	if options.MaxTime <= 0 {
		v.advanced = true
		return context.DeadlineExceeded
	}
	result, err := bisect.Run(ctx, options)
	if err != nil {
		return err
	}
	v.plan.Bisection.Diagnostics = result.Diagnostics
	return v.writeJSON(v.plan.Bisection.Path, result)
}

func (v *investigation) bisectOptions(gap *judge.Finding, good, bad string) (bisect.Options, error) {
	options := bisect.Options{
		Dir: v.path(bisectDir), BuildDir: v.path(BuildDir), Compile: v.Compile, Slice: v.Slice, Layouts: v.Layouts, Jobs: v.Jobs,
		MinGap: v.plan.threshold(), Progress: func(label string, _, _ int64) { v.progress(label) }, Binaries: v.Symbols.Binaries,
	}
	for _, profile := range v.Profiles {
		options.Good, options.Bad = either(profile.Name == good, profile.Value, options.Good),
			either(profile.Name == bad, profile.Value, options.Bad)
	}
	switch {
	case options.Good == "" || options.Bad == "":
		return options, fmt.Errorf("it needs the profiles of both builds, as --profile %s=FILE and --profile %s=FILE", good, bad)
	case gap.Score.Metric != "wall" && gap.Score.Metric != "cpu" || v.plan.workload(gap.Workload).Command == "":
		return options, errors.New("it goes by time that it measures itself; for another score, give 'proflens bisect' a --decider")
	}
	for _, named := range v.Workloads {
		w, at := Workload{Name: named.Name, Command: named.Value}, len(options.Workloads)
		if w.Name == gap.Workload {
			at = 0
		}
		options.Workloads = slices.Insert(options.Workloads, at, w)
	}
	if d := v.result.diffOf(gap.Workload, gap.Build); d != nil && d.Causes != nil {
		losses := cause.Table{Rows: slices.Clone(d.Causes.Rows)}
		for i := range losses.Rows {
			if bad == gap.Base {
				losses.Rows[i].Loss *= -1
			}
		}
		options.Suspects = bisect.Suspects(&losses)
	}
	return options, nil
}

// readBisection adds the stored bisection to the result.
func (v *investigation) readBisection() {
	stored, result := v.plan.Bisection, &bisect.Result{}
	if stored == nil || !v.readJSON(stored.Path, result) {
		return
	}
	v.result.Bisect = &Bisection{GoodBuild: stored.Good, BadBuild: stored.Bad, Result: result}
	v.result.Diagnostics.Add(stored.Diagnostics...)
}

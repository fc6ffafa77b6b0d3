// Package investigate runs every step of comparing builds, and draws a
// conclusion from them. Start at [Run].
//
// Measuring only fills a folder with raw files, and the result is computed from
// those alone. So a second run resumes, and a report can be rebuilt at any time.
package investigate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/proflens/proflens/internal/stream/folderlock"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// The defaults of Options.
const (
	DefaultMaxTime = 2 * time.Minute
	// DefaultCompileTime is the budget when there are builds to make.
	DefaultCompileTime = 30 * time.Minute
	DefaultThreshold   = 0.02
)

// Options say what to investigate. With nothing but Dir, they rebuild the
// result from the raw files of an earlier run.
type Options struct {
	Dir string
	// Builds have the path of a program or of a directory as their value. The first is the base.
	Builds []Named
	// Workloads have a command line as their value, in which {} stands for a binary.
	Workloads []Named
	// Field names the workload, and the profile, that stand for real use. The
	// default is "field".
	Field string

	// Profiles are compiler profiles.
	Profiles []Named
	// Compile makes a build from a profile, as for bisect. With it, a gap is bisected and repaired.
	Compile string
	Jobs    int
	// Recordings and Scores were made elsewhere, and are used in place of running.
	Recordings, Scores []Given

	// Score, Better, Slice and Layouts are as for bench.
	Score   string
	Better  map[string]scores.Direction
	Slice   time.Duration
	Layouts int
	// Threshold is the smallest gap that matters, as a fraction.
	Threshold float64
	// IgnoreOutput is a regular expression for what the builds may print differently.
	IgnoreOutput string
	// CallChains asks for call chains in the recordings.
	CallChains bool
	MaxTime    time.Duration

	Filter     compare.Filter
	Symbols    symbolize.Options
	NoDemangle bool
	// Quote is compare.Options.Quote.
	Quote func(*profile.Profile, *profile.Location) string
	// Progress, if set, is called now and then.
	Progress func(label string, done, total int64)
	// Report, if set, writes the reports while the folder is still locked.
	Report func(*Result) error
}

// A Named is a NAME=VALUE argument.
type Named struct {
	Name, Value string
}

// A Given is a file or directory that holds measurements of a build on a
// workload. A file of scores may name either itself.
type Given struct {
	Build    string `json:"build,omitempty"`
	Workload string `json:"workload,omitempty"`
	Path     string `json:"path"`
}

// An investigation is the state of one Run.
type investigation struct {
	Options
	folder
	// earlier is the plan that the folder held, or an empty one.
	plan, earlier *plan
	start         time.Time
	result        *Result
	// span is the part of the budget, from spanStart, that goes to finding a gap.
	span      time.Duration
	spanStart time.Time
	// symbolizer is open for the whole run.
	symbolizer *symbolize.Symbolizer
	// advanced is set once this run has added to the folder.
	advanced bool
	// series are the scores, and sides the recordings, as they were read.
	series []*scores.Series
	sides  map[cell]compare.Side
	// profiles are the compiler profiles, by name.
	profiles map[string]*profile.Profile
	// changes remembers the comparisons of binaries.
	changes map[[2]string]binaryChanges
}

// Run measures what the folder still lacks, within the time budget, and
// analyses all that it holds. If ctx ends, it analyses what there is.
func Run(ctx context.Context, options Options) (*Result, error) {
	v := newInvestigation(options)
	defer v.symbolizer.Close()
	rebuild := len(v.Builds)+len(v.Workloads)+len(v.Profiles)+len(v.Recordings)+len(v.Scores) == 0
	var err error
	if rebuild {
		v.plan, err = v.readPlan()
	} else {
		err = v.checkOptions()
	}
	if err != nil {
		return nil, err
	}
	release, err := folderlock.Acquire(v.Dir)
	if err != nil {
		return nil, err
	}
	defer release()
	if !rebuild {
		if err := v.fill(ctx); err != nil {
			return nil, err
		}
	}
	v.analyse(ctx)
	v.judge()
	v.bisect(ctx)
	v.readBisection()
	v.conclude()
	if v.Report == nil {
		return v.result, nil
	}
	return v.result, v.Report(v.result)
}

func newInvestigation(options Options) *investigation {
	options.MaxTime = cmp.Or(options.MaxTime, DefaultMaxTime)
	return &investigation{
		Options: options, folder: folder(options.Dir), start: time.Now(), spanStart: time.Now(), span: options.MaxTime,
		symbolizer: symbolize.New(symbolize.Options{}), changes: map[[2]string]binaryChanges{},
	}
}

// fill makes the plan, and the raw files that it lacks.
func (v *investigation) fill(ctx context.Context) error {
	if err := v.prepare(ctx); err != nil {
		return err
	}
	v.measure(ctx)
	v.reviewSurveys()
	return v.writePlan(v.plan)
}

// prepare makes the plan, and finds out which files it depends on.
func (v *investigation) prepare(ctx context.Context) (err error) {
	v.earlier, err = v.readPlan()
	if errors.Is(err, errNewerPlan) {
		return err
	} else if err != nil {
		v.earlier = &plan{}
	}
	if v.plan, err = v.makePlan(ctx); err != nil {
		return err
	}
	v.surveyAll(ctx)
	v.planMeasurements()
	return v.writePlan(v.plan)
}

// progress shows the part of the budget that is spent.
func (v *investigation) progress(label string) {
	if v.Progress != nil {
		v.Progress(label, int64(time.Since(v.start)), int64(v.MaxTime))
	}
}

// problem says why a step ended with err.
func (v *investigation) problem(ctx context.Context, err error) string {
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return "it was interrupted; run the same command again to go on"
	case errors.Is(err, context.DeadlineExceeded) && v.advanced:
		return "the time budget ran out; run the same command again to go on, or raise --max-time"
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("one run takes longer than --max-time %v allows; raise it", v.MaxTime)
	}
	return err.Error()
}

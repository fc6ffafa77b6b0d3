// Package investigate runs every step of comparing builds, and draws a
// conclusion from them. Start at [Run].
//
// Measuring only fills a folder with raw files, and the result is computed from
// those alone. So a second run resumes, and a report can be rebuilt at any time.
package investigate

import (
	"context"
	"errors"
	"time"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// DefaultMaxTime is the default time budget.
const DefaultMaxTime = 2 * time.Minute

// Options say what to investigate. With nothing but Dir, they rebuild the
// result from the raw files of an earlier run.
type Options struct {
	Dir string
	// Builds have the path of a binary as their value. The first is the base.
	Builds []Named
	// Workloads have a command line as their value, in which {} stands for a binary.
	Workloads []Named
	// Field names the workload, and the profile, that stand for real use. The
	// default is "field".
	Field string

	// Profiles are compiler profiles.
	Profiles []Named
	// Recordings and Scores were made elsewhere, and are used in place of running.
	Recordings, Scores []Given

	// Score and Better are as for bench.
	Score  string
	Better map[string]scores.Direction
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
	plan   *plan
	start  time.Time
	result *Result
	// symbolizer is open during the analysis.
	symbolizer *symbolize.Symbolizer
}

// Run measures what the folder still lacks, within the time budget, and
// analyses all that it holds. If ctx ends, it analyses what there is.
func Run(ctx context.Context, options Options) (*Result, error) {
	v := &investigation{Options: options, folder: folder(options.Dir), start: time.Now()}
	if v.MaxTime == 0 {
		v.MaxTime = DefaultMaxTime
	}
	rebuild := len(v.Builds)+len(v.Workloads)+len(v.Profiles)+len(v.Recordings)+len(v.Scores) == 0
	var err error
	if rebuild {
		v.plan, err = v.readPlan()
	} else {
		v.plan, err = v.makePlan()
	}
	if err != nil {
		return nil, err
	}
	if !rebuild {
		v.measure(ctx)
		if err := v.writePlan(v.plan); err != nil {
			return nil, err
		}
	}
	v.analyse(ctx)
	v.result.conclude()
	return v.result, nil
}

// progress shows the part of the budget that is spent.
func (v *investigation) progress(label string) {
	if v.Progress != nil {
		v.Progress(label, int64(time.Since(v.start)), int64(v.MaxTime))
	}
}

// problem says why a step ended with err.
func problem(ctx context.Context, err error) string {
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return "it was interrupted; run the same command again to go on"
	case errors.Is(err, context.DeadlineExceeded):
		return "the time budget ran out; run the same command again to go on, or raise --max-time"
	}
	return err.Error()
}

// Package bisect finds the records of a bad profile that cause a gap, by
// building and measuring, and writes a repaired profile. Start at [Run].
//
// A trial is the bad profile with some records from the good one. Package
// search chooses the trials. Each answer is kept in the folder, so a second run
// replays the first and goes on from there.
package bisect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/proflens/proflens/internal/command/bench"
	"github.com/proflens/proflens/internal/command/compile"
	"github.com/proflens/proflens/internal/stream/folderlock"
	"github.com/proflens/proflens/profile/merge"
)

// DefaultMinGap leaves alone the gaps that the luck of a layout often makes.
const DefaultMinGap = 0.02

// Options say what to bisect, and who judges: Compile with Workloads, or Decider.
type Options struct {
	// Good and Bad are the profiles' paths.
	Good, Bad string
	// Binaries name the functions of .gcda files.
	Binaries []string
	// Dir holds the trials and the repaired profile. Run locks it.
	Dir string
	// BuildDir is the Dir of the compile.Builder, for a caller that has built the
	// ends there, with the layouts 1…max(Layouts, 1). The default is within Dir.
	BuildDir         string
	Compile, Decider string
	// The first workload regressed. The others are guarded.
	Workloads []bench.Workload
	// Slice and Layouts are as for bench.
	Slice   time.Duration
	Layouts int
	// Jobs is how many builds run at once. Nothing is built during a timing.
	Jobs int
	// MaxTime is 0 for no limit.
	MaxTime time.Duration
	// MinGap, a fraction, is the least gap to bisect.
	MinGap float64
	// Suspects are linkage names, the likeliest first. If it is nil, recordings of the ends supply them.
	Suspects []string
	// Progress, if set, is called now and then.
	Progress func(label string, done, total int64)
}

// A session is the state of one Run.
type session struct {
	Options
	folder
	splicer *merge.Splicer
	// records are those that can matter, the likeliest culprit first.
	records []merge.Record
	result  *Result
	clock   clock
}

// Run bisects, or goes on with what Dir holds. If ctx ends or the time is up,
// it returns what is proved so far, and no error.
func Run(ctx context.Context, options Options) (*Result, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	options.Jobs, options.MinGap = max(options.Jobs, 1), cmp.Or(options.MinGap, DefaultMinGap)
	splicer, err := merge.NewSplicer(merge.Input{Path: options.Bad}, merge.Input{Path: options.Good, Binaries: options.Binaries})
	if err != nil {
		return nil, err
	}
	release, err := folderlock.Acquire(options.Dir)
	if err != nil {
		return nil, err
	}
	defer release()
	s := &session{Options: options, splicer: splicer, result: newResult(options), clock: clock{start: time.Now(), show: options.Progress}}
	if s.folder, err = newFolder(options.Dir, options.Bad, splicer.Format); err != nil {
		return nil, err
	}
	s.records = slices.DeleteFunc(slices.Clone(splicer.Records), func(r merge.Record) bool { return r.Same })
	s.result.Diagnostics.Add(splicer.Diagnostics...)
	limited, cancel := s.until(ctx, 1)
	defer cancel()
	if s.Decider != "" {
		err = s.askDecider(limited)
	} else {
		err = newTimer(s).bisect(limited)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		s.result.Status = Interrupted
	case errors.Is(err, context.DeadlineExceeded):
		s.result.Status = OutOfTime
	case err != nil:
		return nil, err
	}
	return s.result, s.finish()
}

// until ends a context once a share of MaxTime is spent.
func (s *session) until(ctx context.Context, share float64) (context.Context, context.CancelFunc) {
	if s.MaxTime == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, s.clock.start.Add(time.Duration(share*float64(s.MaxTime))))
}

func (o *Options) check() error {
	switch {
	case o.Good == "" || o.Bad == "" || o.Dir == "":
		return errors.New("bisect needs --good PROFILE, --bad PROFILE and -o DIR")
	case o.Jobs < 0 || o.MaxTime < 0 || o.MinGap < 0:
		return errors.New("--jobs, --max-time and --min-gap cannot be negative")
	case (o.Compile == "") == (o.Decider == ""):
		return errors.New("give either --compile CMD with --workload NAME=CMD, or --decider CMD")
	case o.Decider != "" && (len(o.Workloads) > 0 || o.Slice > 0 || o.Layouts > 0):
		return errors.New("a decider builds and measures by itself, so --workload, --slice and --layouts go only with --compile")
	case o.Decider != "":
		if err := compile.CheckSyntax(deciderCommand(o.Decider)); err != nil {
			return fmt.Errorf("--decider: %w", err)
		}
		return nil
	case len(o.Workloads) == 0:
		return errors.New("--compile needs the workload that regressed, as --workload NAME='{} ARGS'")
	case o.Layouts < 0 || o.Layouts == 1:
		return errors.New("--layouts needs 2 or more")
	}
	for i, w := range o.Workloads {
		if slices.ContainsFunc(o.Workloads[:i], func(other bench.Workload) bool { return other.Name == w.Name }) {
			return fmt.Errorf("--workload %s is given twice", w.Name)
		}
		if err := w.Check(); err != nil {
			return err
		}
	}
	return compile.Check(o.Compile, o.Layouts)
}

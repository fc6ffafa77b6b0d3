package bisect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/proflens/proflens/compare/stats"
	"github.com/proflens/proflens/internal/command/bisect/search"
	"github.com/proflens/proflens/internal/command/compile"
)

const (
	// blindForTimes is the chance that heat says nothing of the culprit. Code that
	// neither profile saw run can hardly lose time.
	blindForTimes = 0.05
	// searchShare is the part of MaxTime after which the repair begins.
	searchShare = 0.75
)

// A timer is a session that judges by building and timing.
type timer struct {
	*session
	builder   compile.Builder
	good, bad build
	// round is how long a build takes on each workload, once that is known.
	round map[string]time.Duration
	// unstable holds the workloads whose output cannot be compared.
	unstable map[string]bool
	// inputs holds a digest of the files that each workload names, from before it first ran.
	inputs map[string]string
}

func newTimer(s *session) *timer {
	return &timer{
		session: s, builder: compile.Builder{Command: s.Compile, Dir: cmp.Or(s.BuildDir, s.path("builds"))},
		round: map[string]time.Duration{}, unstable: map[string]bool{}, inputs: map[string]string{},
	}
}

func (t *timer) bisect(ctx context.Context) error {
	if err := t.timeEnds(ctx); err != nil || t.result.Status != "" {
		return err
	}
	if len(t.records) == 0 {
		t.result.Status = Elsewhere
		return nil
	}
	suspects, err := t.suspects(ctx)
	if err != nil {
		return err
	}
	searching, cancel := t.until(ctx, searchShare)
	defer cancel()
	gap := t.result.Gap.Ratio - 1
	findings, err := search.Timed(t.order(suspects, blindForTimes), enoughShare(gap), max(t.Jobs/max(t.Layouts, 1), 1),
		func(sets [][]int, left int) ([]*search.Share, error) {
			t.clock.left = left + 2
			return t.try(searching, sets)
		})
	t.report(findings)
	t.reportShares(findings)
	if err != nil && (ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded)) {
		return err
	}
	if err != nil {
		t.result.Status = OutOfTime
	}
	return t.repair(ctx, findings)
}

// timeEnds sets the status unless there is a gap.
func (t *timer) timeEnds(ctx context.Context) error {
	began := time.Now()
	good, bad := t.ends()
	builds, err := t.build(ctx, good, bad)
	if err != nil {
		return err
	}
	for i, end := range []Trial{good, bad} {
		if builds[i].failure != nil {
			return fmt.Errorf("%s, %s, does not build: %w", end.Label, end.Profile, builds[i].failure)
		}
		t.result.Diagnostics.Add(compile.Complaints(builds[i].outs[0], end.Profile)...)
	}
	t.good, t.bad = builds[0], builds[1]
	first, one := t.Workloads[0], stats.Interval{1, 1}
	gap, measured := Check{Workload: first.Name, Ratio: 1, RatioCI: one, ToBad: 1, ToBadCI: one}, true
	if t.good.digest != t.bad.digest {
		sheet, err := t.measure(ctx, "ends", first, nil, endsRule(t.MinGap))
		if err != nil {
			return err
		}
		gap, measured = sheet.check(first.Name)
	}
	status := GapUnclear
	good.Outcome, good.Ratio, bad.Outcome = Good, new(1.0), Undecided
	if measured {
		status, t.result.Gap, bad.Ratio, bad.RatioCI = gapStatus(gap, t.MinGap), &gap, &gap.Ratio, &gap.RatioCI
	}
	switch status {
	case Found:
		bad.Outcome = Bad
	case NoGap:
		bad.Outcome, t.result.Status = Good, status
	default:
		t.result.Status = status
	}
	t.result.History = append(t.result.History, good, bad)
	t.clock.count(began)
	t.clock.count(began)
	return nil
}

// try builds the trials together, and then times one after the other.
func (t *timer) try(ctx context.Context, sets [][]int) (shares []*search.Share, err error) {
	began := time.Now()
	trials := make([]Trial, len(sets))
	for i, set := range sets {
		if trials[i], err = t.splice(ForSearch, set); err != nil {
			return nil, err
		}
	}
	builds, err := t.build(ctx, trials...)
	if err != nil {
		return nil, err
	}
	for i, b := range builds {
		share, err := t.shareOf(ctx, &trials[i], b)
		if err != nil {
			return shares, err
		}
		shares, t.result.History = append(shares, share), append(t.result.History, trials[i])
		t.clock.count(began)
	}
	return shares, nil
}

// shareOf times a build on the first workload, and notes the outcome in its trial.
func (t *timer) shareOf(ctx context.Context, trial *Trial, b build) (*search.Share, error) {
	switch {
	case b.failure != nil:
		trial.skip(b.failure)
		return nil, nil
	case b.digest == t.bad.digest:
		trial.Outcome, trial.Ratio, trial.RatioCI, trial.Share = Bad, &t.result.Gap.Ratio, &t.result.Gap.RatioCI, new(0.0)
		return &search.Share{}, nil
	case b.digest == t.good.digest:
		trial.Outcome, trial.Ratio, trial.Share = Good, new(1.0), new(1.0)
		return &search.Share{Value: 1}, nil
	}
	sheet, err := t.measure(ctx, "search", t.Workloads[0], &b, searchRule)
	if err != nil {
		return nil, err
	}
	return trial.note(sheet), nil
}

func (trial *Trial) skip(failure *compile.Failure) {
	trial.Outcome, trial.Reason = Skipped, fmt.Sprintf("the compile command %s; its output is in %s", failure.How, failure.Log)
}

// note returns the share of the gap that a trial closes, unless that is unclear.
func (trial *Trial) note(sheet *sheet) *search.Share {
	trial.Outcome = Undecided
	if sheet.Invalid != "" {
		trial.Outcome, trial.Reason = Skipped, sheet.Invalid
	}
	if c, ok := sheet.check(""); ok {
		trial.Ratio, trial.RatioCI = &c.Ratio, &c.RatioCI
	}
	if _, usable := searchRule(sheet); !usable {
		return nil
	}
	share, _ := sheet.share()
	trial.Outcome, trial.Share, trial.ShareCI = outcomeOf(share), &share.Value, intervalOf(share)
	return &share
}

func (t *timer) reportShares(findings search.Findings) {
	for i, found := range findings.Culprits {
		t.blame(&t.result.Culprits[i], found.Share)
	}
	if len(findings.Culprits) > 0 || findings.Ending == search.Spread {
		t.explain(findings.Closed)
	}
}

func (t *timer) blame(c *Culprit, share search.Share) {
	gap, gapMargin := t.result.Gap.Ratio-1, margin(t.result.Gap.RatioCI)
	ratio := search.Share{Value: 1 + share.Value*gap, Margin: math.Hypot(share.Margin*gap, share.Value*gapMargin)}
	c.Ratio, c.RatioCI, c.Share, c.ShareCI = &ratio.Value, intervalOf(ratio), &share.Value, intervalOf(share)
}

// explain states the culprits' share. A repair may do better than the good
// build, but no more than the whole gap can be explained.
func (t *timer) explain(closed search.Share) {
	within := func(share float64) float64 { return min(max(share, 0), 1) }
	t.result.ExplainedShare = new(within(closed.Value))
	t.result.ExplainedShareCI = &stats.Interval{within(closed.Value - closed.Margin), within(closed.Value + closed.Margin)}
	if len(t.result.Culprits) == 1 {
		only := &t.result.Culprits[0]
		t.blame(only, closed)
		only.Share, only.ShareCI = t.result.ExplainedShare, t.result.ExplainedShareCI
	}
}

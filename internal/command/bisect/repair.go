package bisect

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/proflens/proflens/internal/command/bisect/search"
)

// blends are the good profile's shares, in percent.
var blends = []int{10, 25, 50}

// A candidate is a repair with its trial and its build.
type candidate struct {
	Repair
	trial Trial
	build build
}

// repair tries profiles from the closest to the bad one, until one serves every
// workload. A splice changes a few records, and a blend all.
func (t *timer) repair(ctx context.Context, findings search.Findings) error {
	var makers []func() (Trial, Repair, error)
	if len(findings.Taken) > 0 {
		makers = append(makers, func() (Trial, Repair, error) { return t.spliceRepair(findings.Taken) })
	}
	for _, percent := range blends {
		makers = append(makers, func() (Trial, Repair, error) { return t.blend(percent) })
	}
	var tried []*candidate
	for _, write := range makers {
		c, err := t.tryRepair(ctx, write)
		if err != nil {
			return err
		}
		if len(c.Checks) == 0 {
			continue
		}
		tried, t.result.Candidates = append(tried, c), append(t.result.Candidates, c.Repair)
		if c.Serves {
			break
		}
	}
	chosen := best(tried, t.result.Gap.Ratio-1)
	if chosen == nil {
		return nil
	}
	// The runs that picked one of several flatter it.
	if len(tried) > 1 {
		if err := t.checkRepair(ctx, "chosen", chosen); err != nil || len(chosen.Checks) == 0 {
			return err
		}
	}
	t.result.Repaired = &chosen.Repair
	return nil
}

// best is the candidate that serves, or else the one that loses least, if that
// is less than the bad profile loses.
func best(tried []*candidate, gap float64) *candidate {
	if i := slices.IndexFunc(tried, func(c *candidate) bool { return c.Serves }); i >= 0 {
		return tried[i]
	}
	helpful := slices.DeleteFunc(slices.Clone(tried), func(c *candidate) bool { return c.Checks[0].ToBadCI[1] >= 1 || c.regret() >= gap })
	if len(helpful) == 0 {
		return nil
	}
	return slices.MinFunc(helpful, func(a, b *candidate) int { return cmp.Compare(a.regret(), b.regret()) })
}

func (t *timer) tryRepair(ctx context.Context, write func() (Trial, Repair, error)) (*candidate, error) {
	c, err := &candidate{}, error(nil)
	if c.trial, c.Repair, err = write(); err != nil {
		return nil, err
	}
	t.clock.left = 1
	builds, err := t.build(ctx, c.trial)
	if err != nil {
		return nil, err
	}
	c.build = builds[0]
	if c.build.failure != nil {
		c.trial.skip(c.build.failure)
		t.result.History = append(t.result.History, c.trial)
		return c, nil
	}
	return c, t.checkRepair(ctx, "candidate", c)
}

// checkRepair times a candidate on every workload, in runs that belong to the
// stage alone. It leaves no checks if any workload fails.
func (t *timer) checkRepair(ctx context.Context, stage string, c *candidate) error {
	began, trial := time.Now(), c.trial
	c.Checks = nil
	for i, workload := range t.Workloads {
		until := guardRule
		if i == 0 {
			until = repairRule(t.result.Gap.Ratio - 1)
		}
		sheet, err := t.measure(ctx, stage, workload, &c.build, until)
		if err != nil {
			return err
		}
		check, ok := sheet.check(workload.Name)
		if i == 0 || !ok {
			// These runs did not choose the culprits, so they say best what those explain.
			if share := trial.note(sheet); share != nil && c.Blend == nil {
				t.explain(*share)
			}
		}
		if !ok {
			c.Checks = nil
			break
		}
		c.Checks = append(c.Checks, check)
	}
	if len(c.Checks) > 0 {
		c.judge(t.result.Gap.Ratio - 1)
	}
	t.result.History = append(t.result.History, trial)
	t.clock.count(began)
	return nil
}

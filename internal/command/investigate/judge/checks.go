package judge

import "slices"

// A Check is a rival explanation of a finding, and what became of it.
type Check struct {
	Rival  Rival  `json:"rival"`
	Status Status `json:"status"`
	// Evidence is a sentence, which the caller adds.
	Evidence string `json:"evidence"`
}

// A Rival is something other than slower code that a gap may be.
type Rival string

// The rivals, in the order in which they are asked about.
const (
	RivalJob      Rival = "other-job"
	RivalNoise    Rival = "noise"
	RivalDrift    Rival = "drift"
	RivalOffCPU   Rival = "off-cpu"
	RivalKernel   Rival = "kernel"
	RivalLayout   Rival = "layout"
	RivalInlining Rival = "inlining"
)

// A Status is what the evidence says of a rival.
type Status string

// The statuses.
const (
	Confirmed Status = "confirmed"
	RuledOut  Status = "ruled-out"
	Open      Status = "open"
)

func status(confirmed, ruledOut bool) Status {
	switch {
	case confirmed:
		return Confirmed
	case ruledOut:
		return RuledOut
	}
	return Open
}

// Status returns what became of a rival, which is Open if it was not asked about.
func (f *Finding) Status(rival Rival) Status {
	if i := slices.IndexFunc(f.Checks, func(c Check) bool { return c.Rival == rival }); i >= 0 {
		return f.Checks[i].Status
	}
	return Open
}

func (f *Finding) checks() []Check {
	checks := []Check{{Rival: RivalJob, Status: status(f.Outcome == OtherJob, f.Job.Output == SameOutput)}}
	if !f.IsGap() {
		return checks
	}
	has := func(kinds ...Kind) bool {
		return slices.ContainsFunc(f.Causes, func(c Cause) bool { return slices.Contains(kinds, c.Kind) })
	}
	// A part is ruled out if even the far end of its interval is less than half the gap.
	small := func(part Estimate) bool { return max(f.share(part.CI[0]), f.share(part.CI[1])) < 0.5 }
	split := f.Time != nil && f.Score.Loss != nil
	large := f.Score.Loss != nil && min(f.Score.Loss.CI[0]*f.direction(), f.Score.Loss.CI[1]*f.direction()) >= layoutReach
	elsewhere := len(f.Causes) > 0 && f.Causes[0].Kind != InFunction && f.Causes[0].Kind != Spread
	return append(checks,
		Check{Rival: RivalNoise, Status: RuledOut},
		Check{Rival: RivalDrift, Status: status(false, f.Score.Interleaved)},
		Check{Rival: RivalOffCPU, Status: status(has(Waiting, Parallelism), f.Score.Metric == "cpu" || split && small(f.Time.OffCPU))},
		Check{Rival: RivalKernel, Status: status(has(InKernel), split && small(f.Time.Kernel))},
		Check{Rival: RivalLayout, Status: status(f.Outcome == Moved, f.Score.Layouts > 0 || elsewhere || large && f.Code.Hot)},
		Check{Rival: RivalInlining, Status: status(f.Inlining() != nil, f.Code.onlyMoved() || elsewhere)},
	)
}

// Inlining returns the largest cause in which the compiler treated a call differently, or nil.
func (f *Finding) Inlining() *Cause {
	for _, c := range f.Causes {
		if c.Kind == InFunction && slices.ContainsFunc(c.Function.Decisions, func(d Decision) bool { return d.Inlining }) {
			return &c
		}
	}
	return nil
}

package bench

import (
	"math"
	"time"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/compare/stats"
)

// A Stop says why the timing of one configuration ended, and what more of it would buy.
type Stop struct {
	Benchmark string `json:"benchmark"`
	Reason    Reason `json:"reason"`
	Rounds    int    `json:"rounds"`
	// Metric is the one that decides.
	Metric string `json:"metric"`
	// Precision is the half-width of its widest 95% interval, as a fraction, or nil if a side has none.
	Precision *float64 `json:"precision"`
	// Longer is the Precision to expect from four times the rounds. More rounds
	// do not average out the variation between layouts.
	Longer *float64 `json:"precision_at_4x"`
}

// A Reason is why timing ended.
type Reason string

// The reasons.
const (
	// Planned means that the rounds or the time of the budget were spent.
	Planned Reason = "budget"
	// Precise means that every interval was within Budget.Precision.
	Precise Reason = "precision"
	// Decided means that some gap was beyond doubt, and the others were too or were precise.
	Decided Reason = "decisive"
)

const (
	// firstLook is the fewest blocks whose spread is worth judging.
	firstLook = 5
	// doubt bounds the chance that any look at all calls a gap of zero decisive.
	doubt = 0.001
	// knownTo is how wide a decisive gap's interval may be each way, as a share of the gap.
	knownTo = 0.2
)

// An estimate is what the rule needs of one side.
type estimate struct {
	// gap and halfWidth are of the ratio's logarithm. halfWidth is infinite if there is no interval.
	gap, halfWidth, p float64
	units             int
	// layoutSD is the part of one unit's spread that more rounds leave as it is.
	layoutSD float64
	layouts  bool
}

// layoutFloor is the half-width that no number of rounds gets below.
func (e estimate) layoutFloor() float64 {
	if e.layoutSD == 0 {
		return 0
	}
	n := float64(e.units)
	return min(e.halfWidth, stats.TQuantile(0.975, n-1)*e.layoutSD/math.Sqrt(n))
}

// estimates describes each side against the base, or the base if it is alone.
func estimates(sweep scores.Sweep, metric string, sequential bool, options scores.Options) []estimate {
	sweep.Metrics = []scores.Metric{{Name: metric, Sequential: sequential}}
	result, err := scores.Compare(sweep.Data(), scores.Options{Test: options.Test, Base: options.Base})
	if err != nil {
		return nil
	}
	var all []estimate
	for _, c := range result.Comparisons {
		e := estimate{halfWidth: math.Inf(1), units: min(c.Base.Blocks, c.Test.Blocks), layouts: c.Layouts != nil}
		if c.RatioCI != nil && c.P != nil {
			e.gap, e.p = math.Log(*c.Ratio), *c.P
			e.halfWidth = max(math.Log(c.RatioCI[1])-e.gap, e.gap-math.Log(c.RatioCI[0]))
		}
		if e.layouts && c.Layouts.SD != nil {
			e.layoutSD = *c.Layouts.SD
		}
		all = append(all, e)
	}
	if len(result.Labels) == 1 && len(result.Samples) == 1 {
		if s := result.Samples[0]; s.CI != nil && *s.Mean > 0 {
			all = append(all, estimate{halfWidth: math.Log(s.CI[1] / *s.Mean), p: 1, units: s.Blocks})
		}
	}
	return all
}

// A stoppingRule ends the timing early without spoiling p or the interval.
//
// Stopping when the interval looks narrow favours the moments at which the spread is
// underestimated. So a look that passes only plans a last stretch of blocks, after which
// another must pass, and the metric is marked as sequential, which widens its intervals.
type stoppingRule struct {
	Budget
	// looks counts those made, and next is the number of blocks at which one is due.
	looks, next int
	passed      bool
}

// check is called after each block, or each pass over the layouts. It returns "" to go on.
func (s *stoppingRule) check(blocks int, elapsed time.Duration, look func() []estimate) Reason {
	if s.Precision == 0 && !s.Decisive || blocks < max(firstLook, s.next) {
		return ""
	}
	s.looks++
	reason := s.judge(look())
	if reason != "" && s.passed && 2*blocks >= s.MinRounds && elapsed >= s.MinTime {
		return reason
	}
	s.passed, s.next = reason != "", blocks+1+blocks/10
	if s.passed {
		s.next = blocks + max(firstLook, blocks/4)
	}
	return ""
}

func (s *stoppingRule) judge(sides []estimate) Reason {
	if len(sides) == 0 {
		return ""
	}
	// These levels add up to doubt over all looks and sides, however many there are.
	level := doubt / float64(s.looks*(s.looks+1)*len(sides))
	reason := Precise
	for _, e := range sides {
		switch {
		case s.Precision > 0 && math.Expm1(e.halfWidth) <= s.Precision:
		case s.Decisive && e.p <= level && e.halfWidth <= knownTo*math.Abs(e.gap):
			reason = Decided
		default:
			return ""
		}
	}
	return reason
}

// outlook is the widest half-width now, and with four times the rounds.
func outlook(sides []estimate) (now, longer *float64) {
	var widest, widestLater float64
	for _, e := range sides {
		if math.IsInf(e.halfWidth, 0) || e.units < 2 {
			return nil, nil
		}
		n := float64(e.units)
		quantile := stats.TQuantile(0.975, n-1)
		later := e.halfWidth / 2 * stats.TQuantile(0.975, 4*n-1) / quantile
		if e.layouts {
			floor := e.layoutFloor()
			later = math.Sqrt(floor*floor + (e.halfWidth*e.halfWidth-floor*floor)/4)
		}
		widest, widestLater = max(widest, e.halfWidth), max(widestLater, later)
	}
	if len(sides) == 0 {
		return nil, nil
	}
	return new(math.Expm1(widest)), new(math.Expm1(widestLater))
}

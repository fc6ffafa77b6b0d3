package soft

import (
	"cmp"
	"math/rand/v2"
	"time"
)

const (
	// These are the budgets for samples with and without branches, if the user gives none.
	branchOverhead, timeOverhead = 0.02, 0.04

	// unseenCost is what a stop costs beyond the time that can be measured: the
	// timer's interrupts, waking the thread, and its colder caches.
	unseenCost = 60 * time.Microsecond
	// longestWake is the most of a stop that is charged beyond the sampler's CPU time. On a crowded
	// machine the rest is a wait for a CPU, which others use meanwhile.
	longestWake = 100 * time.Microsecond
	averageOver = 512
	// After settleStops, what a stop costs is roughly known.
	settleStops    = 16
	shortestPeriod = 100 * time.Microsecond
)

// A pace spaces the samples so that they cost the budget.
type pace struct {
	budget   float64
	shortest time.Duration
	// nanoseconds is the average of a stop.
	nanoseconds float64
	stops       int
	// standard is the period that goes with a burst of standard length.
	standard time.Duration
	random   *rand.Rand
}

func newPace(options Options) pace {
	p := pace{
		budget: cmp.Or(options.Overhead, timeOverhead), shortest: shortestPeriod,
		nanoseconds: 40e3, stops: 4, random: rand.New(rand.NewPCG(1, 2)),
	}
	if options.Branches {
		p.budget, p.nanoseconds = cmp.Or(options.Overhead, branchOverhead), 500e3
	}
	if options.Frequency > 0 {
		p.shortest = max(p.shortest, time.Second/time.Duration(options.Frequency))
	}
	p.standard = p.period()
	return p
}

func (p *pace) cost() float64 { return p.nanoseconds + float64(unseenCost) }

// period is the mean CPU time between a thread's samples.
func (p *pace) period() time.Duration {
	return max(p.shortest, time.Duration(min(p.cost()/p.budget, float64(time.Hour))))
}

// stretch is how much more a burst must count now, or else phases in which stops are dear would count for less.
func (p *pace) stretch() float64 { return float64(p.period()) / float64(p.standard) }

// next varies the period, so as not to fall into step with the program.
func (p *pace) next() time.Duration {
	return time.Duration((0.75 + p.random.Float64()/2) * float64(p.period()))
}

// first gives a short-lived thread a chance in proportion to its life.
func (p *pace) first() time.Duration {
	return max(shortestPeriod, time.Duration(p.random.Float64()*float64(p.period())))
}

// charge notes what a stop cost.
func (p *pace) charge(cost time.Duration) {
	p.stops = min(p.stops+1, averageOver)
	p.nanoseconds += (min(float64(cost), 3*p.nanoseconds) - p.nanoseconds) / float64(p.stops)
	if p.stops <= settleStops {
		p.standard = p.period()
	}
}

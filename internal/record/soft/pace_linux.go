package soft

import (
	"cmp"
	"math/rand/v2"
	"time"
)

const (
	// Without a budget from the user, sampling costs leastOverhead, or up to
	// mostOverhead if that is needed for wantedBranches in each CPU-second.
	leastOverhead, mostOverhead = 0.02, 0.04
	wantedBranches              = 37_000

	// A burst that starts at a random time must also last a fixed time, or slow
	// code would count for too much. So it is measured in instructions, and only
	// its average is steered towards branchesPerBurst.
	shortestBurst, longestBurst = 12_000, 60_000
	branchesPerBurst            = 1000

	// unseenCost is what a stop costs beyond the time that can be measured: the
	// timer's interrupt, waking the thread, and its colder caches.
	unseenCost = 60 * time.Microsecond
	// longestWake is the most of a stop that is charged beyond the sampler's CPU time. On a crowded
	// machine the rest is a wait for a CPU, which others use meanwhile.
	longestWake = 100 * time.Microsecond
	// The averages move slowly, so that code on which stops are dear is not
	// sampled less than other code.
	averageOver    = 128
	shortestPeriod = 100 * time.Microsecond
)

// A pace spaces the samples so that they cost the budget.
type pace struct {
	overhead float64
	bursts   bool
	shortest time.Duration
	// These are the averages of a stop.
	nanoseconds, branches, length float64
	stops                         int
	random                        *rand.Rand
}

func newPace(options Options) pace {
	p := pace{
		overhead: options.Overhead, bursts: options.Branches, shortest: shortestPeriod,
		nanoseconds: 40e3, stops: 8, random: rand.New(rand.NewPCG(1, 2)),
	}
	if p.bursts {
		p.nanoseconds, p.branches, p.length = 400e3, branchesPerBurst, shortestBurst
	}
	if options.Frequency > 0 {
		p.shortest = max(p.shortest, time.Second/time.Duration(options.Frequency))
	}
	return p
}

func (p *pace) cost() float64 { return p.nanoseconds + float64(unseenCost) }

func (p *pace) budget() float64 {
	if !p.bursts {
		return cmp.Or(p.overhead, mostOverhead)
	}
	needed := wantedBranches / p.branches * p.cost() / float64(time.Second)
	return cmp.Or(p.overhead, max(leastOverhead, min(needed, mostOverhead)))
}

func (p *pace) burstLength() int {
	return int(max(shortestBurst, min(branchesPerBurst*p.length/max(p.branches, 1), longestBurst)))
}

// period is the mean CPU time between a thread's samples.
func (p *pace) period() time.Duration {
	return max(p.shortest, time.Duration(min(p.cost()/p.budget(), float64(time.Hour))))
}

// next varies the period, so as not to fall into step with the program.
func (p *pace) next() time.Duration {
	return time.Duration((0.75 + p.random.Float64()/2) * float64(p.period()))
}

// first gives a short-lived thread a chance in proportion to its life.
func (p *pace) first() time.Duration {
	return max(shortestPeriod, time.Duration(p.random.Float64()*float64(p.period())))
}

// charge notes what a stop cost and gave.
func (p *pace) charge(cost time.Duration, branches int) {
	p.stops = min(p.stops+1, averageOver)
	p.nanoseconds += (min(float64(cost), 3*p.nanoseconds) - p.nanoseconds) / float64(p.stops)
	p.length += (float64(p.burstLength()) - p.length) / float64(p.stops)
	p.branches += (float64(branches) - p.branches) / float64(p.stops)
}

package soft

import (
	"math/rand/v2"
	"time"
)

const (
	// unseenCost is what a stop costs beyond the time that can be measured: the
	// timer's interrupt, waking the thread, and its colder caches.
	unseenCost = 30 * time.Microsecond
	// The estimate of a stop's cost moves slowly, so that code on which stops
	// are dear is not sampled less than other code.
	costMemory     = 256
	shortestPeriod = 100 * time.Microsecond
)

// A pace spaces the samples so that they cost the budget.
type pace struct {
	budget  float64
	least   time.Duration
	cost    float64 // of a stop, in nanoseconds
	samples int
	random  *rand.Rand
}

func newPace(options Options) pace {
	p := pace{budget: options.Overhead, least: shortestPeriod, cost: 20e3, samples: 4, random: rand.New(rand.NewPCG(1, 2))}
	if options.Branches {
		p.cost = 100e3
	}
	if options.Frequency > 0 {
		p.least = max(p.least, time.Second/time.Duration(options.Frequency))
	}
	return p
}

// period is the mean CPU time between a thread's samples.
func (p *pace) period() time.Duration {
	return max(p.least, time.Duration((p.cost+float64(unseenCost))/p.budget))
}

// next varies the period, so as not to fall into step with the program.
func (p *pace) next() time.Duration {
	return time.Duration((0.5 + p.random.Float64()) * float64(p.period()))
}

// first gives a short-lived thread a chance in proportion to its life.
func (p *pace) first() time.Duration {
	return max(shortestPeriod, time.Duration(p.random.Float64()*float64(p.period())))
}

// charge notes what a stop cost. A rare long one, as when the sampler had to
// wait for a CPU, must not starve the rest of the recording.
func (p *pace) charge(stopped time.Duration) {
	p.samples = min(p.samples+1, costMemory)
	p.cost += (min(float64(stopped), 3*p.cost) - p.cost) / float64(p.samples)
}

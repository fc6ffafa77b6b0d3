package soft

import (
	"context"
	"maps"
	"math"
	"os/exec"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/record/sampler"
)

func TestCheck(t *testing.T) {
	if err := Check(); err != nil {
		t.Error(err)
	}
}

func TestSleepingThreadsAreNotSampled(t *testing.T) {
	b := newBench(t)
	// Starting up may earn a sample or two. Sleeping would earn hundreds.
	if samples, _ := b.collect(Options{Frequency: 1000, Overhead: 0.5}, b.subject, "sleeps"); len(samples) > 5 {
		t.Errorf("%d samples", len(samples))
	}
}

func TestPeriodsAddUpToTheCPUTime(t *testing.T) {
	b := newBench(t)
	// The second is sampled partly by timer and partly by interrupt.
	for _, mode := range []string{"threads", "blocked_signals"} {
		samples, result := b.collect(Options{Frequency: 2000, Overhead: 0.5, CallChains: true}, b.subject, mode)
		var total time.Duration
		chains := 0
		for _, sample := range samples {
			total += time.Duration(sample.Period)
			chains += min(len(sample.Callers), 1)
		}
		if share := total.Seconds() / result.Stats.CPUSeconds; share < 0.4 || share > 1.6 || chains < len(samples)/2 {
			t.Errorf("%s: %d samples, %d with callers, stand for %v of %+v", mode, len(samples), chains, total, result.Stats)
		}
	}
}

func TestRewrittenCodeIsNeverPredictedFromTheCache(t *testing.T) {
	b := newBench(t)
	samples, _ := b.collect(Options{Branches: true, Overhead: 0.4}, b.subject, "jit")
	bodies := map[uint64]bool{}
	for _, sample := range samples {
		for _, branch := range sample.Branches {
			if branch.From-branch.To <= 8 && branch.To%4096 == 2 {
				bodies[branch.From-branch.To] = true
			}
		}
	}
	if len(bodies) < 3 {
		t.Errorf("of five versions of the loop, %d samples show %v", len(samples), bodies)
	}
}

func TestOtherChildrenAreLeftAlone(t *testing.T) {
	b := newBench(t)
	other := b.command("sh", "-c", "exit 3")
	b.check(other.Start())
	for range 2 {
		if _, result := b.collect(Options{Branches: true}, b.subject, "last"); result.Status.ExitStatus() != 7 {
			t.Errorf("status %#x", result.Status)
		}
	}
	if err := other.Wait(); other.ProcessState.ExitCode() != 3 {
		t.Errorf("the other child: %v", err)
	}
}

func TestCancellingKillsTheCommand(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	target := sampler.Target{Command: exec.Command("sh", "-c", "while :; do :; done")}
	if result, err := Run(ctx, target, Options{}, &collector{enough: cancel}); err != nil || result.Status.Signal() != unix.SIGKILL {
		t.Errorf("status %#x, %v", result.Status, err)
	}
}

func TestPaceKeepsTheBudgetAndTheWeights(t *testing.T) {
	for overhead, want := range map[float64]float64{0: branchOverhead, 0.1: 0.1} {
		p := newPace(Options{Branches: true, Overhead: overhead})
		var perSecond []float64
		for _, cost := range []time.Duration{300 * time.Microsecond, 900 * time.Microsecond} {
			for range 5000 {
				p.charge(cost)
			}
			if got := float64(cost+unseenCost) / float64(p.period()); got < 0.99*want || got > 1.01*want {
				t.Errorf("stops of %v cost %g, want %g", cost, got, want)
			}
			perSecond = append(perSecond, p.stretch()/p.period().Seconds())
		}
		if math.Abs(perSecond[0]/perSecond[1]-1) > 1e-6 {
			t.Errorf("a second of each phase weighs %v", perSecond)
		}
	}
}

// By time, the divisions would have ten times the share of the additions, or more.
// Without address randomization, the stack lies in the very last pages.
func TestLoopsCountByTheirBranchesNotTheirTime(t *testing.T) {
	b := newBench(t)
	samples, result := b.collect(Options{Branches: true, Overhead: 0.3}, "setarch", "-R", b.subject, "unlike_loops")
	counts := map[sampler.Branch]int{}
	for _, sample := range samples {
		for _, branch := range sample.Branches {
			counts[branch]++
		}
	}
	loops := slices.Sorted(maps.Values(counts))
	if n := len(loops); n < 3 || loops[n-1] > 4*loops[n-3] || result.Stats.MeasuredBursts == 0 {
		t.Errorf("three equal loops got %v; %+v", loops[max(0, n-3):], result.Stats)
	}
}

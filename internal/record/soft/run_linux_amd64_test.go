package soft

import (
	"context"
	"os/exec"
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

func TestPace(t *testing.T) {
	for _, c := range []struct {
		overhead float64
		branches int
		want     float64
	}{{0, 2500, leastOverhead}, {0, 100, mostOverhead}, {0, 0, mostOverhead}, {0.1, 2500, 0.1}} {
		p := newPace(Options{Branches: true, Overhead: c.overhead})
		for range 2000 {
			p.charge(300*time.Microsecond, c.branches)
		}
		if got := p.cost() / float64(p.period()); got < 0.99*c.want || got > 1.01*c.want || p.cost() > 1e6 {
			t.Errorf("%+v: stops of %.0f ns cost %g", c, p.cost(), got)
		}
	}
}

package investigate

import (
	"maps"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/compare/stats"
	"github.com/proflens/proflens/internal/cause"
	"github.com/proflens/proflens/internal/command/investigate/judge"
)

const confidence = 0.95

// blockTimes are one build's mean times in each block.
type blockTimes struct{ wall, user, kernel []float64 }

// pairedTimes returns the times of two builds in the blocks that both have, if proflens measured them.
func (v *investigation) pairedTimes(benchmark, base, build string) (times [2]blockTimes, ok bool) {
	means := func(label, metric string) map[string]float64 {
		byBlock, counts := map[string]float64{}, map[string]float64{}
		for _, s := range v.series {
			if s.Benchmark != benchmark || s.Label != label || s.Metric != metric {
				continue
			}
			for i, block := range s.Blocks {
				counts[block]++
				byBlock[block] += (s.Values[i] - byBlock[block]) / counts[block]
			}
		}
		return byBlock
	}
	others := means(build, "user")
	blocks := slices.DeleteFunc(slices.Sorted(maps.Keys(means(base, "user"))),
		func(block string) bool { _, has := others[block]; return !has })
	for side, label := range []string{base, build} {
		wall, user, kernel := means(label, "wall"), means(label, "user"), means(label, "sys")
		for _, block := range blocks {
			t := &times[side]
			t.wall, t.user, t.kernel = append(t.wall, wall[block]), append(t.user, user[block]), append(t.kernel, kernel[block])
		}
	}
	return times, len(blocks) > 1
}

func (t blockTimes) each(f func(wall, user, kernel float64) float64) (values []float64) {
	for i := range t.wall {
		values = append(values, f(t.wall[i], t.user[i], t.kernel[i]))
	}
	return values
}

func (v *investigation) timeSplit(c scores.Comparison) *judge.TimeSplit {
	times, ok := v.pairedTimes(c.Benchmark, c.Base.Label, c.Test.Label)
	if !ok || slices.Min(slices.Concat(times[0].wall, times[1].wall)) <= 0 {
		return nil
	}
	change := func(unit float64, f func(wall, user, kernel float64) float64) judge.Estimate {
		d, err := stats.Paired(times[0].each(f), times[1].each(f))
		interval := stats.Interval{d.Mean, d.Mean}
		if err == nil {
			interval = d.Interval(confidence)
		}
		return judge.Estimate{Value: d.Mean / unit, CI: [2]float64{interval[0] / unit, interval[1] / unit}}
	}
	cpus := func(t blockTimes) float64 { return (mean(t.user) + mean(t.kernel)) / mean(t.wall) }
	elapsed := mean(times[0].wall)
	return &judge.TimeSplit{
		User:     change(elapsed, func(_, user, _ float64) float64 { return user }),
		Kernel:   change(elapsed, func(_, _, kernel float64) float64 { return kernel }),
		OffCPU:   change(elapsed, func(wall, user, kernel float64) float64 { return wall - user - kernel }),
		CPUs:     change(1, func(wall, user, kernel float64) float64 { return (user + kernel) / wall }),
		BaseCPUs: cpus(times[0]), BuildCPUs: cpus(times[1]),
	}
}

func mean(values []float64) float64 { return stats.Summarize(values).Mean }

// cpuTiming is the ratio of the time that the recordings sample. Where that was not
// measured, or a program keeps its own score, the score is the cost of the same work.
func (v *investigation) cpuTiming(t *judge.Trial) *cause.Timing {
	times, ok := v.pairedTimes(t.Benchmark, t.Base, t.Build)
	if ok && t.Score.Metric != "score" {
		sampled := func(_, user, kernel float64) float64 { return user + kernel }
		if events := v.sides[cell{t.Base, t.Workload}].Runs[0].Events; len(events) > 0 && strings.HasSuffix(events[0].Name, ":u") {
			sampled = func(_, user, _ float64) float64 { return user }
		}
		base := times[0].each(sampled)
		if ratio, err := stats.PairedRatio(base, times[1].each(sampled)); err == nil {
			return &cause.Timing{BaseSeconds: mean(base), Ratio: ratio.Value, RatioCI: ratio.Interval(confidence)}
		}
	}
	if loss := t.Score.Loss; loss != nil {
		return &cause.Timing{Ratio: 1 + loss.Value, RatioCI: [2]float64{1 + loss.CI[0], 1 + loss.CI[1]}}
	}
	return nil
}

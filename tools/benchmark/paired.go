package main

import (
	"fmt"
	"math"

	"github.com/proflens/proflens/compare/stats"
)

// interleave times commands in rounds whose order rotates. It calls after with each one's index.
func (s *session) interleave(rounds int, commands []command, after func(int)) [][]float64 {
	times := make([][]float64, len(commands))
	for round := range rounds {
		for i := range commands {
			i = (i + round) % len(commands)
			times[i] = append(times[i], s.execute(commands[i], nil).Seconds())
			after(i)
		}
	}
	return times
}

// A ratio is a geometric mean, with its 95% interval.
type ratio struct{ mean, low, high float64 }

func (r ratio) String() string {
	return fmt.Sprintf("%.3f× (95%%: %.3f to %.3f)", r.mean, r.low, r.high)
}

// pairedRatio is test over base, round by round.
func pairedRatio(base, test []float64) ratio {
	logs := make([]float64, len(base))
	for i := range logs {
		logs[i] = math.Log(test[i] / base[i])
	}
	summary := stats.Summarize(logs)
	interval, _ := summary.Interval(0.95)
	return ratio{math.Exp(summary.Mean), math.Exp(interval[0]), math.Exp(interval[1])}
}

package view

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/proflens/proflens/compare/scores"
	"github.com/proflens/proflens/internal/report/render"
)

// WriteCrosperf writes the result as crosperf's summary tables, one for each benchmark.
func WriteCrosperf(w io.Writer, result *scores.Result) error {
	find := comparisonOf(result)
	samples := map[sampleKey]scores.Sample{}
	var benchmarks []string
	subjects := map[string][]scores.Subject{}
	for i, s := range result.Samples {
		samples[sampleKey{s.Benchmark, s.Metric, s.Label}] = s
		if subjects[s.Benchmark] == nil {
			benchmarks = append(benchmarks, s.Benchmark)
		}
		if i == 0 || s.Subject != result.Samples[i-1].Subject {
			subjects[s.Benchmark] = append(subjects[s.Benchmark], s.Subject)
		}
	}
	outcomes := map[sampleKey]scores.Outcome{}
	for _, outcome := range result.Outcomes {
		outcomes[sampleKey{outcome.Benchmark, "", outcome.Label}] = outcome
	}
	var text bytes.Buffer
	out := tabwriter.NewWriter(&text, 0, 0, 0, ' ', tabwriter.AlignRight)
	line := func(cells []string) { fmt.Fprintln(out, strings.Join(cells, "\t ")+"\t") }
	for _, benchmark := range benchmarks {
		iterations, labels, header := 0, "keys", []string{"Keys"}
		for i, label := range result.Labels {
			outcome := outcomes[sampleKey{benchmark, "", label}]
			iterations = max(iterations, outcome.Passed+outcome.Failed)
			labels += fmt.Sprintf("  %s  (pass:%d fail:%d)", label, outcome.Passed, outcome.Failed)
			header = append(header, "Amean", "StdDev", "StdDev/Mean")
			if i > 0 {
				header = append(header, "GmeanSpeedup", "p-value")
			}
		}
		fmt.Fprintf(out, "Benchmark:  %s;  Iterations: %d\n%s\n", render.Printable(benchmark), iterations, render.Printable(labels))
		line(header)
		for _, subject := range subjects[benchmark] {
			row := []string{subject.Metric}
			if subject.Unit != "" && !strings.Contains(subject.Metric, "("+subject.Unit+")") && subject.Metric != subject.Unit {
				row[0] += " (" + subject.Unit + ")"
			}
			for i, label := range result.Labels {
				sample := samples[sampleKey{benchmark, subject.Metric, label}]
				row = append(row, crosperfSide(sample.Side)...)
				if i > 0 {
					row = append(row, crosperfChange(find(sample))...)
				}
			}
			row[0] = render.Printable(row[0])
			line(row)
		}
		fmt.Fprintln(out)
	}
	_, err := text.WriteTo(w) // a line without tabs has flushed the last table
	return err
}

func crosperfSide(side scores.Side) []string {
	cells := []string{"n/a", "n/a", "n/a"}
	if side.Mean == nil || side.UpperBound {
		return cells
	}
	// crosperf's two decimals would show a short time as 0.00.
	decimals := max(2, min(9, quantityFor("", side.Mean).decimals))
	cells[0] = fmt.Sprintf("%.*f", decimals, *side.Mean)
	if side.SD != nil {
		population := *side.SD * math.Sqrt(float64(side.N-1)/float64(side.N))
		cells[1] = fmt.Sprintf("%.*f", decimals, population)
		if *side.Mean != 0 {
			cells[2] = fmt.Sprintf("%.1f%%", 100*math.Abs(population / *side.Mean))
		}
	}
	return cells
}

func crosperfChange(c *scores.Comparison) []string {
	cells := []string{"n/a", "n/a"}
	if c != nil && c.Speedup != nil {
		cells[0] = fmt.Sprintf("%+.1f%%", 100**c.Speedup)
	}
	if c != nil && c.P != nil {
		cells[1] = fmt.Sprintf("%.2f", *c.P)
	}
	return cells
}

package scores

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// The iterations of one process share its luck: its addresses, its compiled code
// and its moment. So they are kept together until all the inputs have been read.

// addIterations adds the values that one process measured.
func (s *source) addIterations(key seriesKey, unit string, values []float64) error {
	process := &Series{Metric: key.metric, Unit: unit}
	process.Values = slices.DeleteFunc(slices.Clone(values), func(value float64) bool { return finite(value) == nil })
	if len(process.Values) < len(values) {
		s.warn(warn.JSONValuesNotFinite.New(key.metric))
	}
	return s.addProcess(key, process)
}

// addEstimate adds the mean and SD of the n values that one process measured.
func (s *source) addEstimate(key seriesKey, unit string, n, mean, sd float64) error {
	process, err := summarized(key, unit, n, mean, sd)
	if err != nil {
		return err
	}
	return s.addProcess(key, process)
}

// addMean adds a mean that came with its spread but not its count, and so allows no test.
func (s *source) addMean(key seriesKey, unit string, mean float64) error {
	s.warn(warn.CountUnknown.New())
	return s.add(key, unit, mean)
}

func (s *source) addProcess(key seriesKey, process *Series) error {
	holder := &Series{Benchmark: key.benchmark, Metric: key.metric, Label: key.label, Unit: process.Unit}
	if !process.empty() {
		holder.processes = []*Series{process}
	}
	return s.at(key).absorb(holder)
}

// settle turns the processes into values. Each of several is a block or, if
// any has only a summary, one value.
func (s *Series) settle() error {
	processes := s.processes
	s.processes = nil
	if len(processes) == 1 && s.empty() {
		processes[0].oneProcess = true
		return s.absorb(processes[0])
	}
	summaries := s.Summary != nil || slices.ContainsFunc(processes, func(p *Series) bool { return p.Summary != nil })
	blocks := !summaries && slices.ContainsFunc(processes, func(p *Series) bool { return len(p.Values) > 1 })
	for blocks && len(s.Blocks) < len(s.Values) {
		s.Blocks = append(s.Blocks, "value "+strconv.Itoa(len(s.Blocks)))
	}
	for i, p := range processes {
		if summaries {
			p.Values, p.Summary = []float64{p.summary().Mean}, nil
		} else if blocks {
			p.Blocks = slices.Repeat([]string{"process " + strconv.Itoa(i)}, len(p.Values))
		}
		if err := s.absorb(p); err != nil {
			return err
		}
	}
	return nil
}

// noteSingleProcesses names the sides that will be tested on the iterations of one process.
func (d *Data) noteSingleProcesses() {
	var labels ordered[string, struct{}]
	several := false
	for _, s := range d.Series {
		several = several || s.Label != d.Series[0].Label
		if s.oneProcess && s.summary().N > 1 {
			labels.at(s.Label)
		}
	}
	if several && len(labels.keys) > 0 {
		d.Diagnostics.Add(warn.OneProcess.New(words.List(labels.keys, 4)))
	}
}

// namesakes counts the uses of each name in one run of a tool.
type namesakes map[string]int

// distinct numbers a name from its second use on.
func (n namesakes) distinct(name string) string {
	if n[name]++; n[name] > 1 {
		return fmt.Sprintf("%s #%d", name, n[name])
	}
	return name
}

package scores

import (
	"slices"
	"strconv"
)

// A Sweep is whole runs, each with several metrics, over a grid of parameters.
type Sweep struct {
	Metrics []Metric `json:"metrics"`
	// Params names the grid's parameters.
	Params []string `json:"params"`
	Runs   []Run    `json:"runs"`
}

// A Metric describes one key of a run's values.
type Metric struct {
	Name      string    `json:"name"`
	Unit      string    `json:"unit"`
	Better    Direction `json:"better,omitempty"`
	Secondary bool      `json:"secondary,omitempty"`
	// Unavailable says why this machine cannot measure it.
	Unavailable string `json:"unavailable,omitempty"`
	// Sequential is set if the runs ended because this metric's interval was narrow
	// enough. Its paired tests and intervals then allow for that.
	Sequential bool `json:"sequential,omitempty"`
}

// A Run is one execution of one side.
type Run struct {
	Benchmark  string            `json:"benchmark"`
	Label      string            `json:"label"`
	Params     map[string]string `json:"params,omitempty"`
	CounterSet string            `json:"counter_set,omitempty"`
	// Block, counted from 1, groups runs that were interleaved. It is 0 for
	// independent runs.
	Block int `json:"block,omitempty"`
	// Layout, counted from 1, says which link of the side's code ran. Where it is set,
	// the runs of one layout count as one observation, whatever their blocks.
	Layout int `json:"layout,omitempty"`
	// Failure says how the run failed. The values of such a run are all nil.
	Failure string `json:"failure,omitempty"`
	// Values has no key for a metric of another counter set, and nil for one
	// that was asked for but not measured.
	Values map[string]*float64 `json:"values"`
	// Scaled and UpperBounds name the values that are marked; see [Series].
	Scaled      []string `json:"scaled,omitempty"`
	UpperBounds []string `json:"upper_bounds,omitempty"`
}

// Data sorts the runs into series.
func (s *Sweep) Data() *Data {
	var all ordered[seriesKey, Series]
	for _, run := range s.Runs {
		if len(run.Values) == 0 && run.Failure != "" {
			all.at(seriesKey{run.Benchmark, "", run.Label}).Failed++
		}
		for _, metric := range s.Metrics {
			if _, asked := run.Values[metric.Name]; asked {
				all.at(seriesKey{run.Benchmark, metric.Name, run.Label}).addRun(run, metric)
			}
		}
	}
	data := &Data{Sweep: s}
	for key, series := range all.all {
		series.Benchmark, series.Metric, series.Label = key.benchmark, key.metric, key.label
		data.Series = append(data.Series, series)
	}
	return data
}

func (s *Series) addRun(run Run, metric Metric) {
	s.Unit, s.Better, s.Secondary, s.Unavailable = metric.Unit, metric.Better, metric.Secondary, metric.Unavailable
	value := run.Values[metric.Name]
	switch {
	case run.Failure != "":
		s.Failed++
	case value != nil:
		s.Values = append(s.Values, *value)
		s.Scaled = s.Scaled || slices.Contains(run.Scaled, metric.Name)
		s.UpperBound = s.UpperBound || slices.Contains(run.UpperBounds, metric.Name)
		if run.Layout > 0 {
			s.Blocks, s.Session = append(s.Blocks, "layout "+strconv.Itoa(run.Layout)), "sweep"
		} else if run.Block > 0 {
			s.Blocks, s.Session = append(s.Blocks, strconv.Itoa(run.Block)), "sweep"
		}
	}
}

func (s *Sweep) sequential(metric string) bool {
	return s != nil && slices.ContainsFunc(s.Metrics, func(m Metric) bool { return m.Name == metric && m.Sequential })
}

package scores

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// chooseSides gives every series its final label.
func chooseSides(sources []*source) {
	dropSolePackages(sources)
	owners := map[seriesKey]*source{}
	var labels ordered[string, struct{}]
	var clash, several bool
	for _, s := range sources {
		own := map[string]bool{}
		for _, series := range s.all() {
			if owner := owners[series.key()]; owner != nil && owner != s && series.Label != "" {
				clash = true
			}
			owners[series.key()], own[series.Label] = s, true
			labels.at(series.Label)
		}
		several = several || len(own) > 1
	}
	// Where the files are the sides, their own labels can only tell benchmarks apart.
	for i, name := range fileLabels(sources) {
		s := sources[i]
		s.rename(func(benchmark, label *string) {
			if *label != "" && !clash && s.Label == "" {
				return
			}
			switch {
			case *label == "" || !several && len(labels.keys) > 1:
			case *benchmark == defaultBenchmark || *benchmark == "command":
				*benchmark = *label
			case several:
				*benchmark += " " + *label
			}
			*label = cmp.Or(s.Label, name)
		})
	}
}

// fileLabels is each file's base name or, if two share that, its path.
func fileLabels(sources []*source) []string {
	bases, uses := map[string]int{}, map[string]int{}
	for _, s := range sources {
		bases[filepath.Base(s.Path)]++
	}
	names := make([]string, len(sources))
	for i, s := range sources {
		names[i] = filepath.Base(s.Path)
		if bases[names[i]] > 1 {
			names[i] = s.Path
		}
		if uses[s.Path]++; uses[s.Path] > 1 {
			names[i] += fmt.Sprintf(" #%d", uses[s.Path])
		}
	}
	return names
}

// dropSolePackages shortens Go's names if no file holds more than one package,
// and the files are not from different ones.
func dropSolePackages(sources []*source) {
	packages := map[string]bool{}
	for _, s := range sources {
		own := map[string]bool{}
		for _, name := range s.packages {
			own[name] = true
			if name != "" {
				packages[name] = true
			}
		}
		if len(own) > 1 || len(packages) > 1 {
			return
		}
	}
	for _, s := range sources {
		s.rename(func(benchmark, _ *string) {
			if name := s.packages[*benchmark]; name != "" {
				*benchmark = strings.TrimPrefix(*benchmark, name+" ")
			}
		})
	}
}

// merge pools the series that have one name. "time (s)" and "time (ms)" are one metric.
func merge(sources []*source) (*Data, error) {
	data := &Data{Sweep: mergeSweeps(sources)}
	var merged source
	spellings := map[[3]string]string{}
	for i, s := range sources {
		data.Diagnostics.Add(s.diagnostics...)
		data.Inputs = append(data.Inputs, InputFormat{s.Path, s.format})
		for _, series := range s.all() {
			name, unit := splitUnit(series.Metric)
			stated := statedDirection(series.Metric)
			if series.stated = cmp.Or(stated, series.stated); series.stated != "" {
				series.Better = series.stated
			}
			meaning := [3]string{name, scaleOf(cmp.Or(series.Unit, unit)).dimension, string(stated)}
			spellings[meaning] = cmp.Or(spellings[meaning], series.Metric)
			series.Metric = spellings[meaning]
			for j, block := range series.Blocks {
				series.Blocks[j] = fmt.Sprintf("%d/%s", i, block)
			}
			if series.Session != "" {
				series.Session = fmt.Sprintf("%d ", i)
			}
			if err := merged.at(series.key()).absorb(series); err != nil {
				return nil, fmt.Errorf("%s: %w", s.Path, err)
			}
		}
	}
	data.Series = merged.all()
	for _, series := range data.Series {
		if err := series.settle(); err != nil {
			return nil, err
		}
	}
	data.warnOfLookalikes()
	data.noteSingleProcesses()
	data.Warnings = data.Diagnostics.Messages()
	return data, nil
}

// warnOfLookalikes warns of labels that may be one side, typed in two ways.
func (d *Data) warnOfLookalikes() {
	var spellings ordered[string, []string]
	for _, series := range d.Series {
		if !utf8.ValidString(series.Label) {
			continue // ToLower would make all its stray bytes alike
		}
		list := spellings.at(strings.ToLower(strings.TrimRight(norm.NFKC.String(series.Label), ". ")))
		*list = words.AppendNew(*list, strconv.QuoteToASCII(series.Label))
	}
	for _, list := range spellings.all {
		if len(*list) > 1 {
			d.Diagnostics.Add(warn.LabelsAlike.New(words.List(*list, 4)))
		}
	}
}

// mergeSweeps is nil unless every source holds whole runs.
func mergeSweeps(sources []*source) *Sweep {
	merged := &Sweep{Metrics: []Metric{}, Params: []string{}, Runs: []Run{}}
	blocks := 0
	for _, s := range sources {
		if s.sweep == nil {
			return nil
		}
		for _, metric := range s.sweep.Metrics {
			if !slices.ContainsFunc(merged.Metrics, func(m Metric) bool { return m.Name == metric.Name }) {
				merged.Metrics = append(merged.Metrics, metric)
			}
		}
		merged.Params = words.AppendNew(merged.Params, s.sweep.Params...)
		earlier := blocks // blocks of different files must never look paired
		for _, run := range s.sweep.Runs {
			if run.Block > 0 {
				run.Block += earlier
			}
			merged.Runs, blocks = append(merged.Runs, run), max(blocks, run.Block)
		}
	}
	return merged
}

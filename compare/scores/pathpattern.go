package scores

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// compilePathPattern takes {name} and *, or a regular expression with named groups.
func compilePathPattern(text string) (*regexp.Regexp, error) {
	if text == "" {
		return nil, nil
	}
	expression := text
	if !strings.Contains(text, "(?") {
		expression = strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, `[^/]*`)
		expression = `(?:^|/)` + regexp.MustCompile(`\\\{(\w+)\\\}`).ReplaceAllString(expression, `(?P<$1>[^/]+?)`) + `$`
	}
	pattern, err := regexp.Compile(expression)
	if err != nil {
		return nil, fmt.Errorf("--path-pattern: %w", err)
	}
	if strings.Join(pattern.SubexpNames(), "") == "" {
		return nil, fmt.Errorf("--path-pattern %s names nothing; write it like app_c{cores}_s{size}/exp_{set}.txt", text)
	}
	return pattern, nil
}

// labelByPath takes each source's configuration, side and counter set from its path.
func labelByPath(sources []*source, pattern *regexp.Regexp) error {
	for _, s := range sources {
		match := pattern.FindStringSubmatch(filepath.ToSlash(s.Path))
		if match == nil {
			return fmt.Errorf("%s does not match --path-pattern %s", s.Path, s.PathPattern)
		}
		s.applyPath(pattern.SubexpNames(), match)
	}
	completeSets(sources)
	return nil
}

func (s *source) applyPath(names, values []string) {
	var side, set string
	var params, settings []string
	byName := map[string]string{}
	for i, name := range names {
		switch name {
		case "", "run":
		case "label":
			side = values[i]
		case "set", "counter_set", "counters", "exp":
			set = values[i]
		default:
			params, settings, byName[name] = append(params, name), append(settings, name+"="+values[i]), values[i]
		}
	}
	s.rename(func(benchmark, label *string) {
		*label = cmp.Or(s.Label, side, *label, "all")
		if len(settings) > 0 {
			*benchmark = strings.TrimPrefix(*benchmark+" ", defaultBenchmark+" ") + strings.Join(settings, " ")
		}
	})
	if s.sweep != nil && len(s.sweep.Params) == 0 {
		s.sweep.Params = params
		for i := range s.sweep.Runs {
			run := &s.sweep.Runs[i]
			run.Params, run.CounterSet = byName, cmp.Or(set, run.CounterSet)
		}
	}
}

// completeSets gives each run a key for every metric that its counter set has
// elsewhere, so that a failed run shows which counters it cost.
func completeSets(sources []*source) {
	sets := map[string][]Metric{}
	for _, s := range sources {
		if s.sweep == nil || len(s.sweep.Runs) != 1 {
			return
		}
		set := s.sweep.Runs[0].CounterSet
		for _, metric := range s.sweep.Metrics {
			if !slices.Contains(sets[set], metric) {
				sets[set] = append(sets[set], metric)
			}
		}
	}
	for _, s := range sources {
		run := s.sweep.Runs[0]
		for _, metric := range sets[run.CounterSet] {
			if _, has := run.Values[metric.Name]; !has {
				run.Values[metric.Name], s.sweep.Metrics = nil, append(s.sweep.Metrics, metric)
			}
		}
	}
}

package proflens

import (
	"errors"
	"fmt"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/instrumented/countfile"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
)

// readRuns reads a file, or each profile of a directory. The first of them warns of the files that are none.
func readRuns(source string, read func(path string, alone bool) (*profile.Profile, error)) (runs []*profile.Profile, err error) {
	paths, err := Runs(source)
	if err != nil {
		return nil, err
	}
	var skipped diagnostic.List
	for _, path := range paths {
		p, err := read(path, len(paths) == 1)
		if errors.Is(err, load.ErrUnknownFormat) && path != source {
			skipped.Add(warn.NotAProfile.New(warn.Subject(path)))
			continue
		} else if err != nil {
			return nil, err
		}
		runs = append(runs, p)
	}
	if len(runs) == 0 {
		return nil, fmt.Errorf("%s holds no profile in a known format", source)
	}
	runs[0].Warn(skipped...)
	return runs, nil
}

// pool adds the later runs' samples to the first's. Their addresses must have been named.
func pool(runs []*profile.Profile) (*profile.Profile, error) {
	countfile.ShareNames(runs)
	sum := runs[0]
	for _, run := range runs[1:] {
		alike := func(a, b profile.Event) bool { return a.Name == b.Name && a.Unit == b.Unit && a.Weighted == b.Weighted }
		if !slices.EqualFunc(sum.Events, run.Events, alike) {
			return nil, fmt.Errorf("repeated runs must hold the same events, but these hold %s and %s", eventNames(sum), eventNames(run))
		}
		for i, event := range run.Events {
			sum.Events[i].JudgedStacks = sum.Events[i].JudgedStacks && event.JudgedStacks
			if before := sum.Events[i].Omitted; event.Omitted != nil && before != nil {
				before.Value, before.Ceiling = before.Value+event.Omitted.Value, before.Ceiling+event.Omitted.Ceiling
			} else if event.Omitted != nil {
				sum.Events[i].Omitted = event.Omitted
			}
		}
		first := int32(len(sum.Locations))
		for _, sample := range run.Samples {
			sample.Stack = slices.Clone(sample.Stack) // samples share their stacks
			for i := range sample.Stack {
				sample.Stack[i] += first
			}
			sum.Samples = append(sum.Samples, sample)
		}
		sum.Locations, sum.Mappings = append(sum.Locations, run.Locations...), append(sum.Mappings, run.Mappings...)
		sum.Warn(warn.Of(run.Warnings, run.Diagnostics)...)
	}
	return sum, nil
}

func eventNames(p *profile.Profile) (names []string) {
	for _, event := range p.Events {
		names = append(names, event.Name)
	}
	return names
}

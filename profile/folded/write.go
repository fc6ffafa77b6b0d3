package folded

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/proflens/proflens/profile"
)

// Write writes the stacks of one event in sorted order, each with its number of
// samples, or its weight if the event has only weights. Inlined functions are
// frames like any other. spell turns a linkage name into the name to show.
func Write(w io.Writer, p *profile.Profile, event int, spell func(string) string) error {
	clean := strings.NewReplacer(";", ":", "\n", " ", "\r", " ")
	names := make([]string, len(p.Locations))
	counts := map[string]int64{}
	for _, sample := range p.Samples {
		if sample.Event != event {
			continue
		}
		frames := make([]string, 0, len(sample.Stack))
		if sample.Broken != "" {
			frames = append(frames, profile.BrokenStack)
		}
		for _, i := range slices.Backward(sample.Stack) {
			if names[i] == "" {
				names[i] = functionsAt(&p.Locations[i], func(name string) string { return clean.Replace(spell(name)) })
			}
			frames = append(frames, names[i])
		}
		if len(frames) == 0 {
			frames = append(frames, "[unknown]")
		}
		if p.Events[event].Weighted {
			sample.Count = sample.Value
		}
		counts[strings.Join(frames, ";")] += sample.Count
	}
	for _, stack := range slices.Sorted(maps.Keys(counts)) {
		if _, err := fmt.Fprintf(w, "%s %d\n", stack, counts[stack]); err != nil {
			return err
		}
	}
	return nil
}

// functionsAt names a location, outermost first. Without a name it gives the
// file's in brackets, as flame graphs do.
func functionsAt(l *profile.Location, spell func(string) string) string {
	if l.Nameless != nil {
		return spell(l.Nameless.Label)
	}
	if l.Symbol == nil {
		return "[" + spell(strings.Trim(l.Mapping.DSO(), "[]")) + "]"
	}
	names := []string{spell(l.Symbol.Name)}
	for i := len(l.Frames) - 2; i >= 0; i-- {
		names = append(names, spell(l.Frames[i].Function))
	}
	return strings.Join(names, ";")
}

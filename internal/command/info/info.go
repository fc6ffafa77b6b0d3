// Package info summarizes what a profile holds.
package info

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// A Result describes a profile. What its format cannot say is nil.
type Result struct {
	Format string `json:"format"`
	// Samples counts records, each of which may serve several events.
	Samples       *int64                `json:"samples"`
	BranchEntries int64                 `json:"branch_entries"`
	BranchSource  *profile.BranchSource `json:"branch_source"`
	Lost          *int64                `json:"lost"`
	Throttled     *int64                `json:"throttled"`
	Seconds       *float64              `json:"duration_seconds"`
	Host          Host                  `json:"host"`
	Command       []string              `json:"command"`
	Events        []Event               `json:"events"`
	// DSOs are the sampled files of the chosen event, hottest first.
	DSOs         []DSO         `json:"dsos"`
	Compiler     *Compiler     `json:"compiler_profile"`
	Instrumented *Instrumented `json:"instrumented_profile,omitempty"`
	// Staleness is nil unless a compiler's profile was compared with a binary.
	Staleness   *lbr.Staleness  `json:"staleness"`
	Diagnostics diagnostic.List `json:"-"`
}

// A Host is the recorded machine.
type Host struct {
	Name          string `json:"name,omitempty"`
	Arch          string `json:"arch,omitempty"`
	KernelRelease string `json:"kernel_release,omitempty"`
	CPU           string `json:"cpu,omitempty"`
}

// An Event is one quantity that was sampled.
type Event struct {
	Name    string `json:"name"`
	Samples *int64 `json:"samples"`
	// Total is the sum of the periods or weights, with any rows that a listing left out.
	Total int64  `json:"total"`
	Unit  string `json:"unit"`
	// Chosen marks the event that other commands would use, on each kind of core.
	Chosen bool `json:"chosen"`
}

// A DSO is a file that holds sampled code.
type DSO struct {
	Name    string  `json:"name"`
	Path    string  `json:"path"`
	BuildID string  `json:"build_id,omitempty"`
	Share   float64 `json:"share"`
}

// Compiler describes a compiler's sample profile as a whole.
type Compiler struct {
	// Functions counts those at the top level, and TotalSamples sums their totals.
	Functions    int    `json:"functions"`
	TotalSamples uint64 `json:"total_samples"`
	InlinedCalls int    `json:"inlined_calls"`
	// LineSamples sums the counts of lines, from which compilers take their thresholds.
	LineSamples uint64   `json:"line_samples"`
	Traits      []string `json:"traits"`
}

// Describe summarizes the samples that pass a filter.
func Describe(p *profile.Profile, filter compare.Filter) (*Result, error) {
	chosen, err := filter.Choose(p)
	if err != nil {
		return nil, err
	}
	r := &Result{Format: p.Format, BranchEntries: p.BranchEntries, Lost: p.Lost, Throttled: p.Throttled, Host: Host(p.Host),
		Command: append([]string{}, p.Command...), Compiler: describeFeedback(p.Feedback), Diagnostics: warn.Of(p.Warnings, p.Diagnostics)}
	r.Instrumented = describeCounters(instrumented.Unseal(p.Counters))
	if p.BranchSource != "" {
		r.BranchSource = &p.BranchSource
	}
	if p.Duration > 0 {
		r.Seconds = new(float64(p.Duration) / float64(time.Second))
	}

	counts, totals, byMapping := make([]int64, len(p.Events)), make([]int64, len(p.Events)), map[*profile.Mapping]int64{}
	keeps, whole := filter.Keeper(p), true
	for i := range p.Samples {
		s := &p.Samples[i]
		if !keeps(s) {
			whole = false
			continue
		}
		counts[s.Event], totals[s.Event] = counts[s.Event]+s.Count, totals[s.Event]+s.Value
		if chosen.Has(s.Event) && len(s.Stack) > 0 {
			byMapping[p.Locations[s.Stack[0]].Mapping] += s.Value
		}
	}
	var records, chosenRecords, chosenTotal int64
	for i, e := range p.Events {
		if e.Omitted != nil && whole {
			totals[i] += e.Omitted.Value
			r.Diagnostics.Add(warn.ListingCutShort.New(warn.Subject(e.Name), words.Percent(float64(e.Omitted.Value)/float64(totals[i]))))
		}
		event := Event{Name: e.Name, Total: totals[i], Unit: e.Unit, Chosen: chosen.Has(i)}
		if !e.Weighted {
			event.Samples, r.Samples = &counts[i], &records
		}
		records += counts[i]
		if event.Chosen {
			chosenRecords, chosenTotal = chosenRecords+counts[i], chosenTotal+totals[i]
		}
		if filter.Event == "" || event.Chosen {
			r.Events = append(r.Events, event)
		}
	}
	switch {
	case filter.Event != "":
		if records = chosenRecords; chosen.Event.Weighted {
			r.Samples = nil
		}
	case p.Has(profile.EventColumns), p.SharedSamples > 0 && !whole:
		records = slices.Max(counts) // the events are columns of the same records
	default:
		records -= p.SharedSamples
	}
	r.DSOs = rankFiles(byMapping, chosenTotal)
	return r, nil
}

func rankFiles(byMapping map[*profile.Mapping]int64, total int64) []DSO {
	weights := map[DSO]int64{}
	for m, weight := range byMapping {
		file := DSO{Name: m.DSO()}
		if m != nil {
			m = cmp.Or(m.CopyOf, m)
			file.Path, file.BuildID = m.Path, m.BuildID
		}
		weights[file] += weight
	}
	files := slices.SortedFunc(maps.Keys(weights), func(a, b DSO) int {
		return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(a.Path, b.Path), cmp.Compare(a.BuildID, b.BuildID))
	})
	if len(files) == 0 || len(files) == 1 && files[0].Path == "" {
		return []DSO{}
	}
	for i, file := range files {
		files[i].Share = float64(weights[file]) / float64(max(total, 1))
	}
	return files
}

func describeFeedback(f *profile.Feedback) *Compiler {
	if f == nil {
		return nil
	}
	c := &Compiler{Functions: len(f.Functions), LineSamples: feedback.Summarize(f).Total, Traits: []string{}}
	for _, function := range f.Functions {
		c.TotalSamples = feedback.Add(c.TotalSamples, function.Total)
	}
	feedback.WalkAll(f, func(function *profile.Function) { c.InlinedCalls += len(function.Inlined) })
	for trait, has := range map[string]bool{"context-sensitive": f.ContextSensitive, "pseudo-probes": f.Probes,
		"flow-sensitive discriminators": f.FlowSensitive, "MD5 names": f.HashedNames, "symbol list": len(f.Symbols) > 0} {
		if has {
			c.Traits = append(c.Traits, trait)
		}
	}
	slices.Sort(c.Traits)
	return c
}

// AddStaleness compares a profile with a binary, if it is of a kind that a compiler reads.
func (r *Result) AddStaleness(symbolizer *symbolize.Symbolizer, p *profile.Profile, binary string) (err error) {
	if !p.Has(profile.CompilerInput) {
		r.Diagnostics.Add(warn.StalenessOfRecording.New())
		return nil
	}
	if p.Counters != nil {
		r.Diagnostics.Add(warn.StalenessOfCounters.New())
		return nil
	}
	r.Staleness, err = lbr.MeasureStaleness(symbolizer, p, binary)
	if err == nil {
		r.Diagnostics.Add(r.Staleness.Diagnostics...)
	}
	return err
}

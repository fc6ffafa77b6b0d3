package compare

import (
	"cmp"
	"slices"
	"sync"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// A TopResult lists where one profile's weight lies.
type TopResult struct {
	Event string   `json:"event"`
	Unit  string   `json:"unit"`
	By    Grouping `json:"by"`
	// Samples is nil where the input has weights but no counts.
	Samples *int64 `json:"samples"`
	Total   int64  `json:"total"`
	// OmittedShare is the weight that a truncated listing left out.
	OmittedShare float64 `json:"omitted_share"`
	Stacks
	// RowCount is the number of rows before Options.Limit.
	RowCount int      `json:"row_count"`
	Rows     []TopRow `json:"rows"`
	// Pictures is nil without Options.Pictures.
	Pictures    *Pictures[TopRow] `json:"-"`
	Warnings    []string          `json:"-"`
	Diagnostics diagnostic.List   `json:"-"`
}

// A TopRow is one function, line, address, file or command.
type TopRow struct {
	Name string `json:"name"`
	DSO  string `json:"dso"`
	// Source is the source file of a line, or of a static function.
	Source string `json:"source,omitempty"`
	// Function is the source function of a line, or the function that holds an address.
	Function string  `json:"function,omitempty"`
	Samples  *int64  `json:"samples"`
	Value    int64   `json:"value"`
	Share    float64 `json:"share"`
	// CumulativeShare includes callees. It is nil without call chains.
	CumulativeShare *float64           `json:"cumulative_share"`
	Aliases         []string           `json:"aliases"`
	Confidence      profile.Confidence `json:"confidence"`
	// Reason says what the name was inferred from, or why there is none.
	Reason string `json:"reason,omitempty"`
	// HotLines is set only with Options.Pictures.
	HotLines []HotLine `json:"-"`
}

// An entryWeight is what was sampled at one entry.
type entryWeight struct {
	entry                    int
	count, value, cumulative int64
	// weakest is the entry's least certain location.
	weakest *profile.Location
}

// Top ranks the entries of a profile by their own weight.
func Top(p *profile.Profile, opts Options) (*TopResult, error) {
	return top(p, opts, func(w entryWeight) int64 { return w.value })
}

// TopCumulative ranks the entries of a profile by their weight with their callees'.
func TopCumulative(p *profile.Profile, opts Options) (*TopResult, error) {
	return top(p, opts, func(w entryWeight) int64 { return max(w.cumulative, w.value) })
}

func top(p *profile.Profile, opts Options, rank func(entryWeight) int64) (*TopResult, error) {
	opts = opts.withDefaults()
	if err := opts.By.check(); err != nil {
		return nil, err
	}
	selected, err := selectSamples(opts.Filter, p)
	if err != nil {
		return nil, err
	}
	set := newEntrySet(opts.By, wholeNames(selected)...)
	var flame *Flame
	var drawing sync.WaitGroup
	if opts.Pictures {
		drawing.Go(func() {
			flame = (&comparison{opts: opts, sides: []*selectedSide{{runs: []*selection{selected}}}}).flame()
		})
	}
	leaves := set.leaves(selected)
	weights := selfWeights(selected, leaves)
	chained := opts.By != ByComm && selected.hasCallChains()
	if chained {
		weights = addCumulative(weights, selected, set)
	}
	slices.SortFunc(weights, func(a, b entryWeight) int {
		if order := cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(b.cumulative, a.cumulative)); order != 0 {
			return order
		}
		p, q := &set.entries[a.entry], &set.entries[b.entry]
		return cmp.Or(cmp.Compare(p.name, q.name), cmp.Compare(p.dso, q.dso), cmp.Compare(p.unit, q.unit), cmp.Compare(p.start, q.start))
	})
	result := &TopResult{
		Event: selected.event.Name, Unit: selected.event.Unit, By: opts.By,
		Samples: selected.counted(selected.count), Total: selected.total + selected.omitted.Value,
		OmittedShare: fraction(float64(selected.omitted.Value), selected.whole()),
		RowCount:     len(weights), Rows: []TopRow{}, Stacks: stacksOf(selected),
		Diagnostics: append(append(warn.Of(p.Warnings, p.Diagnostics), selected.ofCores...), selected.caveats(opts.By)...),
	}
	result.Warnings = result.Diagnostics.Messages()
	if !opts.Pictures {
		weights = limited(weights, opts.Limit)
	}
	lines := selected.hotLines(set, leaves, opts)
	result.Rows = slices.Grow(result.Rows, len(weights))
	for _, w := range weights {
		row := topRow(w, set, opts)
		row.HotLines = lines[int32(w.entry)]
		row.Samples, row.Share = selected.counted(w.count), fraction(float64(w.value), selected.whole())
		if chained {
			row.CumulativeShare = new(fraction(float64(w.cumulative), selected.whole()))
		}
		result.Rows = append(result.Rows, row)
	}
	if opts.Pictures {
		drawing.Wait()
		result.Pictures, result.Rows = &Pictures[TopRow]{Rows: result.Rows, Flame: flame}, limited(result.Rows, opts.Limit)
	}
	return result, nil
}

func fraction(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

func selfWeights(selected *selection, leaves []int32) []entryWeight {
	var weights []entryWeight
	for i, n := range leaves {
		sample := selected.samples[i]
		weights = touch(weights, n, selected.leaf(sample))
		weights[n].count += sample.Count
		weights[n].value += sample.Value
	}
	return weights
}

// touch makes room for entry n, and notes that a location lies in it.
func touch(weights []entryWeight, n int32, l *profile.Location) []entryWeight {
	if int(n) == len(weights) {
		return append(weights, entryWeight{entry: int(n), weakest: l})
	}
	if l.Confidence < weights[n].weakest.Confidence {
		weights[n].weakest = l
	}
	return weights
}

// addCumulative counts each sample once for every entry on its stack, however
// often recursion repeats it.
func addCumulative(weights []entryWeight, selected *selection, set *entrySet) []entryWeight {
	nested := make([][]int32, len(selected.Locations))
	lastSample := make([]int, len(weights)) // counted from 1
	for i, sample := range selected.samples {
		for _, location := range sample.Stack {
			if nested[location] == nil {
				l := &selected.Locations[location]
				nested[location] = set.nested(l)
				for _, n := range nested[location] {
					weights = touch(weights, n, l)
				}
				lastSample = append(lastSample, make([]int, len(weights)-len(lastSample))...)
			}
			for _, n := range nested[location] {
				if lastSample[n] != i+1 {
					lastSample[n] = i + 1
					weights[n].cumulative += sample.Value
				}
			}
		}
	}
	return weights
}

func topRow(w entryWeight, set *entrySet, opts Options) TopRow {
	p, symbol := set.entries[w.entry], set.symbols[w.entry]
	row := TopRow{
		Name: p.label(), DSO: p.dso, Source: p.unit, Value: w.value, Aliases: []string{},
		Confidence: w.weakest.Confidence, Reason: w.weakest.Reason,
	}
	if row.DSO == "" && opts.By != ByComm {
		row.DSO = symname.Unknown
	}
	switch {
	case p.name == "":
		row.Confidence = profile.Unknown
	case opts.By == ByComm, opts.By == ByDSO && w.weakest.Mapping.CopyOf == nil && w.weakest.Mapping.Doubt == "":
		row.Confidence, row.Reason = profile.Exact, ""
	case opts.By.namesFunctions():
		row.Name = opts.spell(p.name)
		if symbol != nil {
			row.Aliases = opts.spellAll(slices.DeleteFunc(append([]string{symbol.Name}, symbol.Aliases...), func(name string) bool {
				return name == p.name || opts.By == ByInline && set.identity(name) == p.name
			}))
		}
	case opts.By == ByLine:
		row.Name, row.Function = opts.spellLine(row.Name), opts.spell(set.writers[int32(w.entry)])
	case symbol != nil:
		row.Function = opts.spell(symbol.Name)
	}
	return row
}

package compare

import (
	"cmp"
	"slices"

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

// A heat is what was sampled at one place.
type heat struct {
	place                    int
	count, value, cumulative int64
	// weakest is the place's least certain location.
	weakest *profile.Location
}

// Top ranks the places of a profile by their own weight.
func Top(p *profile.Profile, opts Options) (*TopResult, error) {
	return top(p, opts, func(h heat) int64 { return h.value })
}

// TopCumulative ranks the places of a profile by their weight with their callees'.
func TopCumulative(p *profile.Profile, opts Options) (*TopResult, error) {
	return top(p, opts, func(h heat) int64 { return max(h.cumulative, h.value) })
}

func top(p *profile.Profile, opts Options, rank func(heat) int64) (*TopResult, error) {
	opts = opts.withDefaults()
	if err := opts.By.check(); err != nil {
		return nil, err
	}
	selected, err := selectSamples(opts.Filter, p)
	if err != nil {
		return nil, err
	}
	places := newPlaceSet(opts.By)
	heats := selfHeats(selected, places)
	chained := opts.By != ByComm && selected.hasCallChains()
	if chained {
		heats = addCumulative(heats, selected, places)
	}
	slices.SortFunc(heats, func(a, b heat) int {
		if order := cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(b.cumulative, a.cumulative)); order != 0 {
			return order
		}
		p, q := &places.places[a.place], &places.places[b.place]
		return cmp.Or(cmp.Compare(p.name, q.name), cmp.Compare(p.dso, q.dso), cmp.Compare(p.unit, q.unit), cmp.Compare(p.start, q.start))
	})
	result := &TopResult{
		Event: selected.event.Name, Unit: selected.event.Unit, By: opts.By,
		Samples: selected.counted(selected.count), Total: selected.total + selected.omitted.Value,
		OmittedShare: fraction(float64(selected.omitted.Value), selected.whole()),
		RowCount:     len(heats), Rows: []TopRow{},
		Diagnostics: append(warn.Of(p.Warnings, p.Diagnostics), selected.caveats(opts.By)...),
	}
	result.Warnings = result.Diagnostics.Messages()
	if !opts.Pictures {
		heats = limited(heats, opts.Limit)
	}
	lines := selected.hotLines(places, opts)
	for _, h := range heats {
		row := topRow(h, places, opts)
		row.HotLines = lines[int32(h.place)]
		row.Samples, row.Share = selected.counted(h.count), fraction(float64(h.value), selected.whole())
		if chained {
			row.CumulativeShare = new(fraction(float64(h.cumulative), selected.whole()))
		}
		result.Rows = append(result.Rows, row)
	}
	if opts.Pictures {
		alone := &comparison{opts: opts, sides: []*selectedSide{{runs: []*selection{selected}}}}
		result.Pictures, result.Rows = &Pictures[TopRow]{Rows: result.Rows, Flame: alone.flame()}, limited(result.Rows, opts.Limit)
	}
	return result, nil
}

func fraction(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

func selfHeats(selected *selection, places *placeSet) []heat {
	var heats []heat
	for i, n := range places.leaves(selected) {
		sample := selected.samples[i]
		heats = touch(heats, n, selected.leaf(sample))
		heats[n].count += sample.Count
		heats[n].value += sample.Value
	}
	return heats
}

// touch makes room for place n, and notes that a location lies in it.
func touch(heats []heat, n int32, l *profile.Location) []heat {
	if int(n) == len(heats) {
		return append(heats, heat{place: int(n), weakest: l})
	}
	if l.Confidence < heats[n].weakest.Confidence {
		heats[n].weakest = l
	}
	return heats
}

// addCumulative counts each sample once for every place on its stack, however
// often recursion repeats it.
func addCumulative(heats []heat, selected *selection, places *placeSet) []heat {
	nested := make([][]int32, len(selected.Locations))
	lastSample := make([]int, len(heats)) // counted from 1
	for i, sample := range selected.samples {
		for _, location := range sample.Stack {
			if nested[location] == nil {
				l := &selected.Locations[location]
				for frame := range places.depth(l) {
					n := places.at(l, frame)
					heats = touch(heats, n, l)
					nested[location] = append(nested[location], n)
				}
				lastSample = append(lastSample, make([]int, len(heats)-len(lastSample))...)
			}
			for _, n := range nested[location] {
				if lastSample[n] != i+1 {
					lastSample[n] = i + 1
					heats[n].cumulative += sample.Value
				}
			}
		}
	}
	return heats
}

func topRow(h heat, places *placeSet, opts Options) TopRow {
	p, symbol := places.places[h.place], places.symbols[h.place]
	row := TopRow{
		Name: p.label(), DSO: p.dso, Source: p.unit, Value: h.value, Aliases: []string{},
		Confidence: h.weakest.Confidence, Reason: h.weakest.Reason,
	}
	if row.DSO == "" && opts.By != ByComm {
		row.DSO = symname.Unknown
	}
	switch {
	case p.name == "":
		row.Confidence = profile.Unknown
	case opts.By == ByComm, opts.By == ByDSO && h.weakest.Mapping.CopyOf == nil && h.weakest.Mapping.Doubt == "":
		row.Confidence, row.Reason = profile.Exact, ""
	case opts.By.namesFunctions():
		row.Name = opts.spell(p.name)
		if symbol != nil {
			row.Aliases = opts.spellAll(slices.DeleteFunc(append([]string{symbol.Name}, symbol.Aliases...), func(name string) bool {
				return name == p.name || opts.By == ByInline && places.identity(name) == p.name
			}))
		}
	case opts.By == ByLine:
		row.Function = opts.spell(places.writers[int32(h.place)])
	case symbol != nil:
		row.Function = opts.spell(symbol.Name)
	}
	return row
}

package compare

import (
	"math"
	"slices"
)

// Pictures are what an interactive report shows beyond a result's listed rows.
// Options.Pictures asks for them.
type Pictures[Row any] struct {
	// Rows holds every row, whatever Options.Limit is.
	Rows  []Row
	Flame *Flame
	// Noise returns the change that chance stays below 19 times in 20, for a
	// typical row of a share. It is nil where a side has no sample counts.
	Noise func(share float64) float64
}

// pictures draws two of the table's sides. moves may be nil.
func (c *comparison) pictures(tested *changes, moves *inlineMoves) *Pictures[DiffRow] {
	two, flame := c.only(tested.base.selectedSide, tested.test.selectedSide), make(chan *Flame, 1)
	go func() { flame <- two.flame() }()
	tested.findHotLines(c.opts)
	return &Pictures[DiffRow]{Rows: tested.describe(tested.byMovement(), moves, c.opts), Noise: tested.typicalNoise(), Flame: <-flame}
}

// typicalNoise sums up the rows' intervals as one curve: the error of counting,
// plus the variation that the hottest rows show in proportion to their share.
func (c *changes) typicalNoise() func(share float64) float64 {
	const hottest = 20
	if c.weighted() {
		return nil
	}
	counting := func(share float64) float64 {
		return c.base.leastVariance(share) + c.test.leastVariance(share)
	}
	var widths, variations []float64
	pooled := mix([]float64{0.5, 0.5}, []*tally{c.base, c.test})
	for _, n := range limited(descending(pooled), hottest) {
		change, spread := c.share(n), pooled[n]*(1-pooled[n])
		widths = append(widths, (change.interval()[1]-change.Mean)/change.StdErr)
		variations = append(variations, fraction(max(change.StdErr*change.StdErr-counting(pooled[n]), 0), spread*spread))
	}
	width, variation := middle(widths), middle(variations)
	return func(share float64) float64 {
		return width * math.Sqrt(counting(share)+variation*square(share*(1-share)))
	}
}

func middle(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

package compare

import (
	"errors"

	"github.com/proflens/proflens/diagnostic"
)

// A MatrixResult holds the distances between every two of several sides.
type MatrixResult struct {
	Profiles  []SideSummary `json:"profiles"`
	By        Grouping      `json:"by"`
	Threshold float64       `json:"threshold"`
	// Verdict is Different if any pair is, and Same only if every pair is.
	Verdict Verdict `json:"verdict"`
	// Matrix holds the distances in the order of Profiles; see DistanceEstimate.Distance.
	Matrix      [][]*float64    `json:"matrix"`
	Pairs       []MatrixPair    `json:"pairs"`
	Warnings    []string        `json:"-"`
	Diagnostics diagnostic.List `json:"-"`
}

// A MatrixPair is the gap between two profiles, given by their indexes.
type MatrixPair struct {
	Base int `json:"base"`
	Test int `json:"test"`
	Gap
}

// Matrix compares every two of the sides, such as one program on several boards or dates.
func Matrix(sides []Side, opts Options) (*MatrixResult, error) {
	if len(sides) < 2 {
		return nil, errors.New("a matrix needs at least two profiles")
	}
	c, err := newComparison(sides, opts)
	if err != nil {
		return nil, err
	}
	result := &MatrixResult{By: c.opts.By, Threshold: c.opts.Threshold, Verdict: Same, Matrix: make([][]*float64, len(sides))}
	for i := range sides {
		result.Matrix[i] = make([]*float64, len(sides))
		result.Matrix[i][i] = new(0.0)
	}
	for i := range sides {
		for j := i + 1; j < len(sides); j++ {
			// Matching each pair by itself gives the very distance that Diff would.
			p := c.only(c.sides[i], c.sides[j]).tabulate(c.opts.By).pair(0, 1)
			gap := p.measure().judge(c.opts.Threshold)
			c.warnOfLimits(p)
			result.Matrix[i][j], result.Matrix[j][i] = gap.Distance, gap.Distance
			result.Pairs = append(result.Pairs, MatrixPair{i, j, gap})
			if result.Verdict == Same || gap.Verdict == Different {
				result.Verdict = gap.Verdict
			}
		}
		result.Profiles = append(result.Profiles, c.sides[i].summary())
	}
	result.Diagnostics, result.Warnings = c.diagnostics, c.diagnostics.Messages()
	return result, nil
}

func (c *comparison) only(sides ...*selectedSide) *comparison {
	return &comparison{opts: c.opts, sides: sides}
}

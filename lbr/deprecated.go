package lbr

import (
	"errors"

	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// In is [Counts.Execution] with a symbolizer of its own, which [Execution.Close] closes.
//
// Deprecated: use [Counts.Execution], which shares a symbolizer.
func (c *Counts) In(path string, options symbolize.Options) (*Execution, error) {
	symbolizer := symbolize.New(options)
	e, err := c.Execution(symbolizer, path)
	if err != nil {
		return nil, errors.Join(err, symbolizer.Close())
	}
	e.own = symbolizer
	return e, nil
}

// Close releases the binary that [Counts.In] opened. Profiles that were returned stay valid.
func (e *Execution) Close() error {
	if e.own == nil {
		return nil
	}
	return e.own.Close()
}

// Decisions is [Counts.FindDecisions] with a symbolizer of its own.
//
// Deprecated: use [Counts.FindDecisions], which shares a symbolizer.
func (c *Counts) Decisions(options symbolize.Options) *Decisions {
	symbolizer := symbolize.New(options)
	defer symbolizer.Close()
	return c.FindDecisions(symbolizer)
}

// Edges is [Counts.NamedEdges] with a symbolizer of its own.
//
// Deprecated: use [Counts.NamedEdges], which shares a symbolizer.
func (c *Counts) Edges(p *profile.Profile, options symbolize.Options) ([]Edge, []string, error) {
	symbolizer := symbolize.New(options)
	defer symbolizer.Close()
	edges, diagnostics, err := c.NamedEdges(symbolizer, p)
	return edges, diagnostics.Messages(), err
}

// CheckStaleness is [MeasureStaleness] with a symbolizer of its own.
//
// Deprecated: use [MeasureStaleness], which shares a symbolizer.
func CheckStaleness(p *profile.Profile, path string, options symbolize.Options) (*Staleness, error) {
	symbolizer := symbolize.New(options)
	defer symbolizer.Close()
	return MeasureStaleness(symbolizer, p, path)
}

package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/report/render"
	"github.com/proflens/proflens/internal/report/view"
	"github.com/proflens/proflens/lbr"
)

// topBranches is top --by branch.
func topBranches(cmd *cobra.Command, path string, profiles *profileOptions, symbols *symbolOptions, limit int) (render.Report, error) {
	var counter lbr.Counter
	reader := profiles.reader(cmd)
	reader.Options.LeafOnly, reader.Options.Branches = true, profiles.filter.Counting(&counter)
	p, err := reader.File(path)
	if err != nil {
		return render.Report{}, err
	}
	counts, err := profiles.filter.Counts(&counter, p)
	if err != nil {
		return render.Report{}, fmt.Errorf("%s: %w", path, err)
	}
	edges, warnings, err := counts.Edges(p, symbols.options(""))
	if err != nil {
		return render.Report{}, err
	}
	result := compare.TopBranches(counts, edges, compare.Options{Filter: profiles.filter, Limit: limit, NoDemangle: symbols.noDemangle})
	result.Warnings = slices.Concat(p.Warnings, warnings, result.Warnings)
	return view.TopBranches(result), nil
}

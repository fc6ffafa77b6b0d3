package bisect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/cause"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/symbolize"
)

// Suspects names the records behind a table's significant losses, the likeliest
// first. A compiler decides about a call from the record of the function that
// makes it, and an inlined function's counts are in the record of its host.
func Suspects(table *cause.Table) []string {
	suspects := []string{}
	for _, row := range table.Rows {
		if !row.Significant || row.Loss <= 0 || row.Symbol == "" {
			continue
		}
		for _, host := range row.Hosts {
			names := []string{host, symname.Demangle(host), symname.Bare(host)}
			if slices.ContainsFunc(row.Decisions, func(d cause.Decision) bool { return slices.Contains(names, d.Function) }) {
				suspects = words.AppendNew(suspects, host)
			}
		}
		suspects = words.AppendNew(words.AppendNew(suspects, row.Symbol), row.Hosts[:min(1, len(row.Hosts))]...)
	}
	return suspects
}

// suspects keeps the first ranking that it gets for these builds. Another would
// choose other trials, and waste those of an earlier run.
func (t *timer) suspects(ctx context.Context) ([]string, error) {
	key := t.sheetKey("suspects", t.Workloads[0], []build{t.good, t.bad})
	if suspects, known := recall[[]string](t.folder, key); known {
		return suspects, nil
	}
	suspects := t.Suspects
	if suspects == nil && len(t.records) > 2 {
		table, err := t.causes(ctx)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			t.result.Diagnostics.Add(warn.NoSuspects.New(err))
		default:
			suspects = Suspects(table)
		}
	}
	return suspects, t.remember(key, suspects)
}

// causes records both ends on the first workload, and compares them.
func (t *timer) causes(ctx context.Context) (*cause.Table, error) {
	const leastRuns, mostRuns, enoughTime = 2, 8, 6 * time.Second
	t.clock.say("recording the ends")
	dirs := []string{t.path("recordings", "good"), t.path("recordings", "bad")}
	if err := errors.Join(os.RemoveAll(dirs[0]), os.RemoveAll(dirs[1]),
		os.MkdirAll(dirs[0], 0o777), os.MkdirAll(dirs[1], 0o777)); err != nil {
		return nil, err
	}
	for run, start := 0, time.Now(); run < leastRuns || run < mostRuns && time.Since(start) < enoughTime; run++ {
		for turn := range dirs {
			end := (turn + run) % 2
			command := t.Workloads[0].Args([]build{t.good, t.bad}[end].outs[0])
			if err := recordRun(ctx, command, filepath.Join(dirs[end], fmt.Sprintf("run-%d.data", run+1))); err != nil {
				return nil, err
			}
		}
	}
	symbolizer := symbolize.New(symbolize.Options{})
	defer symbolizer.Close()
	reader := proflens.Reader{Symbolizer: symbolizer}
	sides, err := reader.Sides(compare.Options{By: compare.ByInline}, proflens.Source{Path: dirs[0]}, proflens.Source{Path: dirs[1]})
	if err != nil {
		return nil, err
	}
	return cause.Explain(cause.Build{Side: sides[0], Symbolizer: symbolizer}, cause.Build{Side: sides[1], Symbolizer: symbolizer},
		cause.Options{Timing: &cause.Timing{Ratio: t.result.Gap.Ratio, RatioCI: t.result.Gap.RatioCI}})
}

package investigate

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/symbolize"
	"github.com/proflens/proflens/symbolize/crosscheck"
)

// leastCrosscheckTime is granted even when the budget is spent, because a
// report on unchecked names is worth little.
const leastCrosscheckTime = 10 * time.Second

// A cell is one build on one workload.
type cell struct {
	build, workload string
}

func (c cell) String() string { return c.build + " on " + c.workload }

// SideTitles words the names of the sides, since a build is often named after a workload.
func (r *Result) SideTitles() map[string]string {
	titles := map[string]string{}
	for _, build := range r.Builds {
		for _, workload := range r.Workloads {
			titles[cell{build.Name, workload.Name}.String()] = the(build.Name) + " on " + workload.Name
		}
	}
	return titles
}

func (v *investigation) analyse(ctx context.Context) {
	v.result = &Result{
		Builds: append([]Build{}, v.plan.Builds...), Workloads: append([]Workload{}, v.plan.Workloads...),
		Crosschecks: []Crosscheck{}, Diffs: []Diff{}, Sizes: []Size{}, NotRun: []NotRun{},
	}
	v.result.Diagnostics.Add(v.plan.Complaints...)
	v.compareScores()
	sides := v.readRecordings()
	v.sides = sides
	v.diff(sides)
	v.judgeRecordings(sides)
	v.judgeProfiles()
	v.compareSizes()
	ctx, cancel := context.WithTimeout(ctx, max(time.Until(v.deadline(1)), leastCrosscheckTime))
	defer cancel()
	v.crosscheck(ctx, sides)
}

// symbols says where a build's binaries are: in the folder, or where the user says.
func (v *investigation) symbols(build string) symbolize.Options {
	options := v.Symbols
	options.BuildIDDirs = slices.Concat([]string{v.path(cacheDir)}, options.BuildIDDirs)
	if len(v.Symbols.BuildIDDirs) == 0 {
		options.BuildIDDirs = append(options.BuildIDDirs, buildcache.Default())
	}
	var own []string
	if b := v.plan.build(build); b != nil && b.Copy != "" {
		own = append(own, v.current(b.first(), b.Copy))
	}
	for _, s := range v.plan.Surveys {
		for _, f := range s.Files {
			if s.Build == build && f.Copy != "" {
				own = words.AppendNew(own, v.current(f.Path, f.Copy))
			}
		}
	}
	options.Binaries = slices.Concat(options.Binaries, slices.DeleteFunc(own, func(path string) bool { return !isELF(path) }))
	return options
}

func (v *investigation) source(path, build string) proflens.Source {
	return proflens.Source{Path: v.path(path), Symbolizer: v.symbolizer.With(v.symbols(build))}
}

// current is a file's own path while it is unchanged, since its debug files
// may lie beside it, and else that of our copy.
func (v *investigation) current(path, kept string) string {
	original, _ := fileDigest(path)
	if sum, err := fileDigest(v.path(kept)); err != nil || sum == original {
		return path
	}
	return v.path(kept)
}

func (v *investigation) compareOptions(by compare.Grouping) compare.Options {
	return compare.Options{By: by, Filter: v.Filter, NoDemangle: v.NoDemangle, Pictures: true, Quote: v.Quote}
}

func (v *investigation) readRecordings() map[cell]compare.Side {
	sides := map[cell]compare.Side{}
	for _, m := range v.plan.Recordings {
		c := cell{m.Build, m.Workload}
		v.progress("reading " + c.String())
		v.result.Diagnostics.Add(warn.BrokenStacks.Without(m.diagnostics())...) // the comparisons judge all runs together
		if entries, err := os.ReadDir(v.path(m.Path)); m.Origin == "" && (err != nil || len(entries) == 0) {
			v.result.skip(RecordStep, c.String(), cmp.Or(m.Problem, "its files are missing from "+v.path(m.Path)))
			continue
		}
		read, err := new(proflens.Reader).Sides(v.compareOptions(""), v.source(m.Path, m.Build))
		if err != nil {
			v.result.skip(RecordStep, c.String(), err.Error())
			continue
		}
		if m.Problem != "" {
			v.result.Diagnostics.Add(warn.FewRecordings.New(warn.Subject(c.String()),
				words.Count(len(read[0].Runs), "recording"), m.Problem))
		}
		read[0].Name = c.String()
		sides[c] = read[0]
	}
	if len(v.plan.Recordings) == 0 {
		v.result.skip(RecordStep, "", "there is no command to run, and no --recording")
	}
	return sides
}

func (v *investigation) diff(sides map[cell]compare.Side) {
	if len(v.plan.Builds) < 2 || len(v.plan.Workloads) == 0 {
		v.result.skip(DiffStep, "", "it needs recordings of two builds on one workload")
		return
	}
	for _, workload := range v.plan.Workloads {
		for _, build := range v.plan.Builds[1:] {
			base, test := cell{v.plan.Builds[0].Name, workload.Name}, cell{build.Name, workload.Name}
			v.progress("comparing " + test.String())
			if sides[base].Runs == nil || sides[test].Runs == nil {
				v.result.skip(DiffStep, test.String(), fmt.Sprintf("it needs recordings of both %s and %s", base.build, test.build))
				continue
			}
			d := Diff{Workload: workload.Name, Base: base.build, Test: test.build}
			var err error
			d.ByFunction, err = compare.Diff(sides[base], sides[test], v.compareOptions(compare.ByFunction))
			if err == nil && d.ByFunction.Inlining != nil {
				d.ByInline, err = compare.Diff(sides[base], sides[test], v.compareOptions(compare.ByInline))
			}
			if err != nil {
				v.result.skip(DiffStep, test.String(), err.Error())
				continue
			}
			v.result.Diffs = append(v.result.Diffs, d)
			v.result.Diagnostics.Add(warn.Of(d.ByFunction.Warnings, d.ByFunction.Diagnostics)...)
		}
	}
}

// crosscheck checks the first recording of each pair. The others ran the same files.
func (v *investigation) crosscheck(ctx context.Context, sides map[cell]compare.Side) {
	if len(sides) == 0 {
		v.result.skip(CrosscheckStep, "", "there are no recordings")
	}
	for _, m := range v.plan.Recordings {
		c := cell{m.Build, m.Workload}
		runs, err := proflens.Runs(v.path(m.Path))
		if err != nil || sides[c].Runs == nil {
			continue
		}
		v.progress("checking " + c.String())
		paths := v.symbols(m.Build)
		if m.Origin != "" {
			paths.BuildIDDirs = paths.BuildIDDirs[1:] // perf takes one cache, and ours has nothing for it
		}
		options := crosscheck.Options{Symbolizer: v.symbolizer.With(paths), NoDemangle: v.NoDemangle, Select: v.Filter.Keep}
		result, err := crosscheck.Run(ctx, runs[0], options)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			v.result.skip(CrosscheckStep, c.String(), v.problem(ctx, err))
			continue
		}
		v.result.Crosschecks = append(v.result.Crosschecks, Crosscheck{m.Build, m.Workload, result})
	}
}

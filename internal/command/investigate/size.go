package investigate

import (
	"slices"

	"github.com/proflens/proflens/compare/size"
	"github.com/proflens/proflens/internal/warn"
)

// sizeRows is how many functions a report lists by their change in size.
const sizeRows = 15

func (v *investigation) compareSizes() {
	builds := v.plan.runnable()
	if len(builds) < 2 {
		v.result.skip(SizeStep, "", "it needs two binaries, given with --build")
		return
	}
	for _, build := range builds[1:] {
		v.progress("sizing " + build.Name)
		for _, pair := range v.sizedFiles(builds[0], build) {
			side := func(b Build, f *file) size.Side {
				return size.Side{Path: v.current(f.Path, f.Copy), Symbolizer: v.symbolizer.With(v.symbols(b.Name))}
			}
			result,
				err := size.Compare(side(builds[0], pair[0]), side(build, pair[1]), size.Options{Limit: sizeRows, NoDemangle: v.NoDemangle})
			if err != nil {
				v.result.skip(SizeStep, build.Name, err.Error())
				continue
			}
			v.result.Sizes = append(v.result.Sizes, Size{builds[0].Name, build.Name, pair.name(), result})
			v.result.Diagnostics.Add(warn.Of(result.Warnings, result.Diagnostics)...)
		}
	}
}

// sizedFiles returns the code that differs on any workload, or else the programs that were named.
func (v *investigation) sizedFiles(base, build Build) (pairs []filePair) {
	for _, workload := range v.plan.Workloads {
		code, _, _ := v.differences(build, workload.Name)
		for _, pair := range code {
			known := func(p filePair) bool { return p[0].Path == pair[0].Path && p[1].Path == pair[1].Path }
			if !slices.Contains(pair[:], nil) && !slices.ContainsFunc(pairs, known) {
				pairs = append(pairs, pair)
			}
		}
	}
	if len(pairs) == 0 && base.Copy != "" && build.Copy != "" && isELF(v.path(base.Copy)) {
		return []filePair{{{Path: base.first(), Copy: base.Copy}, {Path: build.first(), Copy: build.Copy}}}
	}
	return pairs
}

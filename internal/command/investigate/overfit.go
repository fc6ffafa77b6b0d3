package investigate

import (
	"fmt"
	"slices"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/profile"
)

// fieldAmong picks the name that stands for real use: the chosen one, or the
// other of two where one is called "benchmark".
func (p *plan) fieldAmong(names []string) string {
	switch i := slices.Index(names, "benchmark"); {
	case slices.Contains(names, p.Field):
		return p.Field
	case len(names) == 2 && i >= 0:
		return names[1-i]
	}
	return ""
}

// judgeRecordings compares the workloads on one build, which takes inlining out of it.
func (v *investigation) judgeRecordings(sides map[cell]compare.Side) {
	var names []string
	for _, workload := range v.plan.Workloads {
		names = append(names, workload.Name)
	}
	field := v.plan.fieldAmong(names)
	v.result.Field = field
	switch {
	case len(names) < 2:
		v.result.skip(OverfitStep, "", "it needs recordings of two workloads, the field's and a benchmark")
		return
	case field == "":
		v.result.skip(OverfitStep, "", "no workload is called field; name the one that stands for real use with --field")
		return
	}
	var judged []compare.Side
	for _, name := range slices.Concat([]string{field}, slices.DeleteFunc(names, func(name string) bool { return name == field })) {
		i := slices.IndexFunc(v.plan.Builds, func(b Build) bool { return sides[cell{b.Name, name}].Runs != nil })
		if i < 0 {
			v.result.skip(OverfitStep, "", fmt.Sprintf("there is no recording of %s", name))
			return
		}
		side := sides[cell{v.plan.Builds[i].Name, name}]
		side.Name = name
		judged = append(judged, side)
	}
	v.result.Overfit = v.judgeFit("", judged)
}

func (v *investigation) judgeProfiles() {
	const subject = "compiler profiles"
	if len(v.plan.Profiles) == 0 {
		return
	}
	var names []string
	var sources []proflens.Source
	for _, p := range v.plan.Profiles {
		names, sources = append(names, p.Workload), append(sources, v.source(p.Path, p.Workload))
	}
	sides, err := new(proflens.Reader).Sides(compare.Options{Pictures: true}, sources...)
	if err != nil {
		v.result.skip(OverfitStep, subject, err.Error())
		return
	}
	v.profiles = map[string]*profile.Profile{}
	for i := range sides {
		sides[i].Name, v.profiles[names[i]] = names[i], sides[i].Runs[0]
	}
	field := slices.Index(names, v.plan.fieldAmong(names))
	if len(names) < 2 || field < 0 {
		v.result.skip(OverfitStep, subject, fmt.Sprintf("it needs two profiles, of which one is called %s", v.plan.Field))
		return
	}
	sides[0], sides[field] = sides[field], sides[0]
	v.result.ProfileOverfit = v.judgeFit(subject, sides)
}

// judgeFit takes the field first.
func (v *investigation) judgeFit(subject string, sides []compare.Side) *compare.OverfitResult {
	options := v.compareOptions("")
	if first := sides[0].Runs[0]; first.Feedback != nil || first.Counters != nil {
		options.Filter = compare.Filter{} // a compiler profile has no events, files or processes to choose from
	}
	result, err := compare.Overfit(sides[0], sides[1:], options)
	if err != nil {
		v.result.skip(OverfitStep, subject, err.Error())
		return nil
	}
	return result
}

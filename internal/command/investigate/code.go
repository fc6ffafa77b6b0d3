package investigate

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/samecode"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/command/investigate/judge"
	"github.com/proflens/proflens/internal/stream/words"
)

const (
	// hotShare is the part of the time from which changed code counts as hot.
	hotShare = 0.01
	// mostListed is how many changed functions a result names.
	mostListed = 20
)

// A filePair is what the base and another build have in one role. Either may be nil.
type filePair [2]*file

func (p filePair) name() string { return filepath.Base(cmp.Or(p[1], p[0]).Path) }

// differences pairs the files of two builds on a workload, and returns those that differ.
// complete is false if there may be others.
func (v *investigation) differences(build Build, workload string) (code, inputs []filePair, complete bool) {
	builds := [2]Build{v.plan.Builds[0], build}
	surveys := [2]*survey{v.plan.survey(builds[0].Name, workload), v.plan.survey(build.Name, workload)}
	var ownCode, ownInputs [2][]*file
	for side, b := range builds {
		s, other := surveys[side], surveys[1-side]
		if s == nil || other == nil || len(s.Files) == 0 || len(other.Files) == 0 {
			if b.Copy != "" {
				ownCode[side] = []*file{{Path: b.first(), Role: program, Image: b.Image, Copy: b.Copy}}
			}
			continue
		}
		for _, f := range s.Files {
			inHome := strings.HasPrefix(f.Path, withLayout(b.home(), 1)+"/")
			switch {
			case other.file(f.Path) != nil || f.Digest == "":
			case f.isCode() && (s.Traced || inHome):
				ownCode[side] = append(ownCode[side], f)
			case f.Role == input && inHome:
				ownInputs[side] = append(ownInputs[side], f)
			}
		}
	}
	complete = surveys[0] != nil && surveys[1] != nil && surveys[0].Traced && surveys[1].Traced
	return differing(ownCode), differing(ownInputs), complete
}

// differing pairs files by name, then by name without a version, and then in the order in which they were met.
func differing(files [2][]*file) (pairs []filePair) {
	base, test := slices.Clone(files[0]), slices.Clone(files[1])
	for _, key := range []func(*file) string{
		func(f *file) string { return filepath.Base(f.Path) + f.Image },
		func(f *file) string { return filepath.Base(f.Path) },
		func(f *file) string {
			stem, _, _ := strings.Cut(filepath.Base(f.Path), ".so.")
			return strings.TrimSuffix(stem, ".so")
		},
		func(f *file) string { return string(f.Role) },
	} {
		base = slices.DeleteFunc(base, func(b *file) bool {
			i := slices.IndexFunc(test, func(t *file) bool { return key(t) == key(b) })
			if i >= 0 {
				pairs, test = append(pairs, filePair{b, test[i]}), slices.Delete(test, i, i+1)
			}
			return i >= 0
		})
	}
	for _, f := range base {
		pairs = append(pairs, filePair{f, nil})
	}
	for _, f := range test {
		pairs = append(pairs, filePair{nil, f})
	}
	return slices.DeleteFunc(pairs, func(p filePair) bool { return p[0] != nil && p[1] != nil && p[0].Image == p[1].Image })
}

type binaryChanges struct {
	*samecode.Changes
	err error
}

func (v *investigation) changesIn(pair filePair, build Build) (*samecode.Changes, error) {
	names := [2]string{v.plan.Builds[0].Name, build.Name}
	if side := slices.Index(pair[:], nil); side >= 0 {
		return nil, fmt.Errorf("only the %s build loads %s", names[1-side], pair.name())
	}
	key := [2]string{pair[0].Image, pair[1].Image}
	if known, ok := v.changes[key]; ok {
		return known.Changes, known.err
	}
	var found binaryChanges
	found.err = elffile.Guard(func() (err error) {
		var binaries [2]samecode.Binary
		for side, f := range pair {
			m, err := (*module.Finder)(v.symbolizer.With(v.symbols(names[side]))).Open(v.current(f.Path, f.Copy))
			if err != nil {
				return err
			}
			binaries[side] = samecode.Binary{File: m.File, Debug: m.DebugFile(), Table: m.Table()}
		}
		found.Changes, err = samecode.Compare(binaries[0], binaries[1])
		return err
	})
	if found.err != nil {
		found.err = fmt.Errorf("the two %s cannot be compared: %w", pair.name(), found.err)
	}
	v.changes[key] = found
	return found.Changes, found.err
}

// reachedPath names the raw file that lists the changed functions that ran.
func (v *investigation) reachedPath(build Build, workload string) string {
	var states []string
	for _, name := range []string{v.plan.Builds[0].Name, build.Name} {
		if s := v.plan.survey(name, workload); s != nil {
			states = append(states, s.State)
		}
	}
	return fmt.Sprintf("raw/reached/%s-on-%s-%s.json", build.Name, workload, digest(states...))
}

// codeEvidence says how a build's files differ from the base's.
func (v *investigation) codeEvidence(name, workload string) judge.Code {
	code := judge.Code{Binaries: []string{}, Inputs: []string{}, Data: []string{}, Ran: []string{}}
	build := v.plan.build(name)
	if build == nil || build.Binary == "" || v.plan.Builds[0].Binary == "" {
		code.Unknown = "the builds' files were not given"
		return code
	}
	binaries, inputs, complete := v.differences(*build, workload)
	if !complete {
		code.Unknown = "the files that they load were not traced"
	}
	for _, pair := range inputs {
		code.Inputs = append(code.Inputs, pair.name())
	}
	shares := sampledShares(v.sides[cell{v.plan.Builds[0].Name, workload}], v.sides[cell{name, workload}])
	ran := map[string]float64{}
	for _, pair := range binaries {
		code.Binaries = append(code.Binaries, pair.name())
		changes, err := v.changesIn(pair, *build)
		if err != nil {
			code.Unknown = err.Error()
			continue
		}
		code.Changed, code.Data = code.Changed+len(changes.Functions), append(code.Data, changes.Data...)
		for _, f := range changes.Functions {
			if shares[f.Name] > 0 {
				ran[f.Name] = shares[f.Name]
			}
		}
	}
	var reached []string
	code.Watched = v.readJSON(v.reachedPath(*build, workload), &reached)
	hot := 0.0
	for _, share := range ran {
		hot += share
	}
	code.Hot = hot >= hotShare
	hotter := func(a, b string) int { return cmp.Or(cmp.Compare(ran[b], ran[a]), cmp.Compare(a, b)) }
	names := words.AppendNew(slices.SortedFunc(maps.Keys(ran), hotter), reached...)
	for _, function := range names[:min(len(names), mostListed)] {
		if !v.NoDemangle {
			function = symname.Demangle(function)
		}
		code.Ran = words.AppendNew(code.Ran, function)
	}
	return code
}

// sampledShares gives each function the larger of its shares in the sides.
func sampledShares(sides ...compare.Side) map[string]float64 {
	shares := map[string]float64{}
	for _, side := range sides {
		counts, total := map[string]int64{}, int64(0)
		for _, p := range side.Runs {
			for _, sample := range p.Samples {
				total += sample.Count
				if len(sample.Stack) == 0 || p.Locations[sample.Stack[0]].Symbol == nil {
					continue
				}
				symbol := p.Locations[sample.Stack[0]].Symbol
				counts[slices.Min(append(slices.Clip(symbol.Aliases), symbol.Name))] += sample.Count
			}
		}
		for name, count := range counts {
			name = symname.Identity(name)
			shares[name] = max(shares[name], float64(count)/float64(max(total, 1)))
		}
	}
	return shares
}

package compare

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/stream/pattern"
	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
)

// An owner says whether a compiler profile of the program builds a file.
type owner uint8

const (
	ownCode owner = iota
	// installedLibrary may be the system's, or the installed program's own.
	installedLibrary
	runtimeLibrary
	// neverBuilt is the kernel, and code that was compiled at run time.
	neverBuilt
)

var (
	runtimeStems = pattern.Lazy(`^(ld|ld64|ld-linux.*|ld-musl.*|libc\.musl.*|` +
		`lib(c|m|mvec|dl|rt|pthread|stdc\+\+|c\+\+|c\+\+abi|c\+\+_shared|gcc_s|unwind|atomic|gomp|omp|gfortran))$`)
	systemFolders = pattern.Lazy(`^/(usr/lib|lib|system/lib|vendor/lib|apex/|nix/store/)`)
	jitFiles      = pattern.Lazy(`^(perf-[0-9]+\.map|jitted-[-0-9]+\.so|\[JIT\].*)$`)
)

func ownerOf(l *profile.Location) owner {
	m := l.Mapping
	if m == nil {
		return ownCode
	}
	m = cmp.Or(m.CopyOf, m)
	stem, library := libraryStem(m.DSO())
	switch {
	case m.Kernel, m.DSO() == "[vdso]", m.DSO() == "[vsyscall]", jitFiles().MatchString(m.DSO()), m.Anonymous() && l.Symbol != nil:
		return neverBuilt
	case library && runtimeStems().MatchString(stem):
		return runtimeLibrary
	case library && (systemFolders().MatchString(path.Clean(m.Path)) || !strings.Contains(m.Path, "/")):
		return installedLibrary
	}
	return ownCode
}

const (
	// leastOwnShare is the part of the field's user time below which a program is
	// only a launcher, and its libraries are what is built.
	leastOwnShare = 0.05
	// leastDoubtfulShare is the weight from which installed libraries could decide a verdict.
	leastDoubtfulShare = 0.02
)

// A fileWeight is a file's owner, and its share of each side.
type fileWeight struct {
	owner  owner
	shares []float64
	// profiled is set if a compiler profile among the sides has one of its functions.
	profiled bool
}

func (c *comparison) fileWeights() (files map[string]*fileWeight, haveCompilerProfile bool) {
	profiled := map[string]bool{}
	for _, run := range c.runs() {
		for i := 0; run.Counters != nil && i < len(run.counters().Functions); i++ {
			name, _ := run.counters().Functions[i].Symbol()
			profiled[symname.Identity(name)] = true
		}
		if run.Feedback != nil && !run.Feedback.HashedNames {
			for _, function := range run.Feedback.Functions {
				profiled[symname.Identity(function.Name)] = true
			}
		}
	}
	files = map[string]*fileWeight{}
	for i, side := range c.sides {
		whole := side.summary().Total * float64(len(side.runs))
		for _, run := range side.runs {
			for _, sample := range run.samples {
				l := run.leaf(sample)
				file := files[l.Mapping.DSO()]
				if file == nil {
					file = &fileWeight{owner: ownerOf(l), shares: make([]float64, len(c.sides))}
					files[l.Mapping.DSO()] = file
				}
				file.shares[i] += float64(sample.Value) / whole
				if len(profiled) > 0 && l.Mapping != nil && l.Symbol != nil && !file.profiled {
					file.profiled = profiled[symname.Identity(l.Symbol.Name)]
				}
			}
		}
	}
	return files, len(profiled) > 0
}

// foreignFiles returns the files that no profile of the program can change, and those of which that is unknown.
func (c *comparison) foreignFiles() (foreign, doubtful []string) {
	if len(c.opts.DSOs)+len(c.opts.Symbols) > 0 || c.opts.By == ByDSO || c.opts.By == ByComm {
		return nil, nil
	}
	files, haveCompilerProfile := c.fileWeights()
	names := slices.Sorted(maps.Keys(files))
	var ofField [neverBuilt + 1]float64
	for _, name := range names {
		file := files[name]
		switch {
		case file.profiled, file.owner == installedLibrary && namedAfterProgram(name, files):
			file.owner = ownCode
		case haveCompilerProfile && file.owner != neverBuilt && isLibrary(name):
			file.owner = runtimeLibrary
		}
		ofField[file.owner] += file.shares[0]
	}
	launcher := ofField[ownCode] < leastOwnShare*(ofField[ownCode]+ofField[installedLibrary])
	var doubtfulShare float64
	for _, name := range names {
		switch files[name].owner {
		case runtimeLibrary, neverBuilt:
			foreign = append(foreign, name)
		case installedLibrary:
			doubtful, doubtfulShare = append(doubtful, name), doubtfulShare+slices.Max(files[name].shares)
		}
	}
	if launcher || doubtfulShare < leastDoubtfulShare || c.wouldEmpty(slices.Concat(foreign, doubtful)) {
		doubtful = nil
	}
	if c.wouldEmpty(foreign) {
		return nil, nil // it is the kernel or the runtime that is being built
	}
	return foreign, doubtful
}

func isLibrary(dso string) bool {
	_, library := libraryStem(dso)
	return library
}

// namedAfterProgram reports whether a library is the libpython3.11.so of a python3.11.
func namedAfterProgram(library string, files map[string]*fileWeight) bool {
	stem, _ := libraryStem(library)
	for name, file := range files {
		program := strings.TrimRight(name, "-.0123456789")
		if file.owner == ownCode && len(program) > 2 && strings.HasPrefix(strings.TrimPrefix(stem, "lib"), program) {
			return true
		}
	}
	return false
}

func (c *comparison) wouldEmpty(files []string) bool {
	return slices.ContainsFunc(c.without(files).runs(), func(run *selection) bool { return run.total == 0 })
}

// without returns the comparison of the samples outside some files.
func (c *comparison) without(files []string) *comparison {
	rest := &comparison{opts: c.opts, sides: slices.Clone(c.sides), diagnostics: slices.Clone(c.diagnostics)}
	for i := 0; i < len(c.sides) && len(files) > 0; i++ {
		rest.sides[i] = &selectedSide{name: c.sides[i].name}
		for _, run := range c.sides[i].runs {
			kept := *run
			kept.samples, kept.count, kept.total = nil, 0, 0
			for _, sample := range run.samples {
				if !slices.Contains(files, run.leaf(sample).Mapping.DSO()) {
					kept.samples, kept.count, kept.total = append(kept.samples, sample), kept.count+sample.Count, kept.total+sample.Value
				}
			}
			rest.sides[i].runs = append(rest.sides[i].runs, &kept)
		}
	}
	return rest
}

// ownDecisions returns a side's conditions outside the foreign files, or nil.
func (c *comparison) ownDecisions(side Side, foreign []string) []lbr.Conditional {
	if side.Decisions == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(keptDecisions(c.opts.Filter, side.Decisions).Conditionals),
		func(branch lbr.Conditional) bool { return slices.Contains(foreign, branch.Mapping.DSO()) })
}

// fileRows gives the share of each file in the field and in one benchmark, the field's heaviest first.
func (c *comparison) fileRows(names []string, side int) []FitRow {
	rows := []FitRow{}
	if len(names) == 0 {
		return rows
	}
	files, _ := c.fileWeights()
	for _, name := range names {
		shares := files[name].shares
		rows = append(rows, FitRow{Label: Label{Name: name, DSO: name}, FieldShare: &shares[0], BenchmarkShare: &shares[side]})
	}
	slices.SortStableFunc(rows, func(a, b FitRow) int { return cmp.Compare(*b.FieldShare, *a.FieldShare) })
	return rows
}

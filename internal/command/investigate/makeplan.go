package investigate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/command/bench"
)

// makePlan checks the options and copies the given files into the folder.
func (v *investigation) makePlan(ctx context.Context) (*plan, error) {
	v.plan = &plan{
		Version: planVersion, Field: cmp.Or(v.Field, "field"), Better: v.Better,
		Threshold: v.Threshold, Command: v.CommandLine(), MaxTime: v.MaxTime, Layouts: v.Layouts,
	}
	build := func() error { return v.compileBuilds(ctx) }
	for _, step := range []func() error{v.planWorkloads, build, v.planBuilds, v.planGiven} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return v.plan, nil
}

func (v *investigation) checkOptions() error {
	errs := []error{v.checkCompile()}
	for flag, list := range map[string][]Named{"--build": v.Builds, "--workload": v.Workloads, "--profile": v.Profiles} {
		for i, named := range list {
			errs = append(errs, checkName(flag, named.Name))
			if slices.ContainsFunc(list[:i], func(other Named) bool { return other.Name == named.Name }) {
				errs = append(errs, fmt.Errorf("%s: the name %s is given twice", flag, named.Name))
			}
		}
	}
	if _, err := regexp.Compile(v.Score); err != nil {
		errs = append(errs, fmt.Errorf("--score: %w", err))
	}
	if _, err := regexp.Compile(v.IgnoreOutput); err != nil {
		errs = append(errs, fmt.Errorf("--ignore-output: %w", err))
	}
	varies := slices.ContainsFunc(slices.Concat(v.Builds, v.Workloads), func(n Named) bool {
		return strings.Contains(n.Value, bench.LayoutMark)
	})
	if varies != (v.Layouts > 0) && (v.Compile == "" || len(v.Builds) > 0) {
		errs = append(errs, errors.New("--layouts N fills {layout} in a build's path or a workload, so give both or neither"))
	}
	if v.Layouts < 0 || v.Layouts == 1 {
		errs = append(errs, errors.New("--layouts needs 2 or more"))
	}
	if v.Slice > 0 && v.Score != "" {
		errs = append(errs, errors.New("--score cannot go with --slice: a program's own clock runs on during the other's turns"))
	}
	if len(v.Recordings)+len(v.Scores)+len(v.Profiles) == 0 && (len(v.Builds) < 2 || len(v.Workloads) == 0) {
		errs = append(errs, errors.New("give at least two --build NAME=BINARY and one --workload NAME='{} ARGS', "+
			"or files that were made elsewhere"))
	}
	return errors.Join(errs...)
}

func (v *investigation) planBuilds() error {
	for _, named := range v.Builds {
		build, err := v.planBuild(named)
		if err != nil {
			return fmt.Errorf("--build %s: %w", named.Name, err)
		}
		v.plan.Builds = append(v.plan.Builds, build)
	}
	return nil
}

func (v *investigation) planBuild(named Named) (Build, error) {
	path := named.Value
	if _, err := os.Stat(path); err != nil {
		if onPath, err := exec.LookPath(path); err == nil {
			path = onPath
		}
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return Build{}, err
	}
	build := Build{Name: named.Name, Binary: path}
	for layout := range max(v.Layouts, 1) {
		if _, err := os.Stat(withLayout(path, layout+1)); err != nil {
			return build, err
		}
	}
	if !isDir(build.first()) {
		build.Copy, err = v.keep(build.first())
		build.Image = cmp.Or(imageDigest(build.first()), filepath.Dir(build.Copy))
	} else if slices.ContainsFunc(v.plan.Workloads, func(w Workload) bool { return w.Args("{}")[0] == "{}" }) {
		err = fmt.Errorf("%s is a directory, so a workload must name the program within it, as in '{}/bin/app input'", named.Value)
	}
	return build, err
}

func withLayout(text string, layout int) string {
	return strings.ReplaceAll(text, bench.LayoutMark, strconv.Itoa(layout))
}

// first is the build's first layout, which is the one that is recorded.
func (b Build) first() string { return withLayout(b.Binary, 1) }

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (v *investigation) planWorkloads() error {
	for _, named := range v.Workloads {
		workload := Workload{Name: named.Name, Command: named.Value}
		if err := workload.Check(); err != nil {
			return err
		}
		v.plan.Workloads = append(v.plan.Workloads, workload)
	}
	return nil
}

func (v *investigation) planGiven() error {
	for _, given := range v.Recordings {
		if given.Build == "" || given.Workload == "" || v.plan.recording(given.Build, given.Workload) != nil {
			return fmt.Errorf("--recording %s: write BUILD/WORKLOAD=PATH, once for each pair; PATH may be a directory of repeats",
				given.Path)
		}
		if err := v.addGiven("--recording", given, &v.plan.Recordings); err != nil {
			return err
		}
	}
	for _, given := range v.Scores {
		if err := v.addGiven("--scores", given, &v.plan.Scores); err != nil {
			return err
		}
	}
	for _, named := range v.Profiles {
		kept, err := v.keep(named.Value)
		if err != nil {
			return fmt.Errorf("--profile %s: %w", named.Name, err)
		}
		v.plan.Profiles = append(v.plan.Profiles, Given{Workload: named.Name, Path: kept})
	}
	if v.Field != "" && v.plan.workload(v.Field) == nil &&
		!slices.ContainsFunc(v.Profiles, func(p Named) bool { return p.Name == v.Field }) {
		return fmt.Errorf("--field %s: no workload or profile has that name", v.Field)
	}
	return nil
}

// addGiven keeps a file, and adds the build and the workload that it names.
func (v *investigation) addGiven(flag string, given Given, list *[]*measurement) error {
	for _, name := range []string{given.Build, given.Workload} {
		if err := checkName(flag, name); name != "" && err != nil {
			return err
		}
	}
	m := &measurement{Given: given, Origin: given.Path}
	var err error
	if m.Path, err = v.keep(given.Path); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	*list = append(*list, m)
	if given.Build != "" && v.plan.build(given.Build) == nil {
		v.plan.Builds = append(v.plan.Builds, Build{Name: given.Build})
	}
	if given.Workload != "" && v.plan.workload(given.Workload) == nil {
		v.plan.Workloads = append(v.plan.Workloads, Workload{Name: given.Workload})
	}
	return nil
}

// planMeasurements names the files that running will make. Each name follows what its runs read.
func (v *investigation) planMeasurements() {
	for _, workload := range v.plan.Workloads {
		if workload.Command == "" {
			continue
		}
		inputs, problem := workloadDigest(workload), ""
		benchKey := []string{inputs, v.Score}
		for _, build := range v.plan.runnable() {
			s := v.plan.survey(build.Name, workload.Name)
			benchKey, problem = append(benchKey, s.key(build.Name, build.Binary, build.Copy)...), cmp.Or(problem, s.Problem)
			if v.plan.recording(build.Name, workload.Name) == nil {
				given := Given{build.Name, workload.Name, v.recordingPath(build, workload, s)}
				v.plan.Recordings = append(v.plan.Recordings, &measurement{Given: given, Problem: s.Problem})
			}
		}
		if v.Slice > 0 || v.Layouts > 0 || v.IgnoreOutput != "" {
			benchKey = append(benchKey, v.Slice.String(), strconv.Itoa(v.Layouts), v.IgnoreOutput)
		}
		scored := slices.ContainsFunc(v.Scores, func(g Given) bool { return g.Workload == "" || g.Workload == workload.Name })
		if !scored && len(v.plan.runnable()) > 1 {
			path := fmt.Sprintf("raw/bench/%s-%s.json", workload.Name, digest(benchKey...))
			v.plan.Scores = append(v.plan.Scores, &measurement{Given: Given{Workload: workload.Name, Path: path}, Problem: problem})
		}
	}
	// Warnings of earlier runs still hold for the files that they made.
	for _, m := range slices.Concat(v.plan.Scores, v.plan.Recordings) {
		for _, earlier := range slices.Concat(v.earlier.Scores, v.earlier.Recordings) {
			if earlier.Path == m.Path {
				m.setDiagnostics(earlier.diagnostics())
				m.Failures = earlier.Failures
			}
		}
	}
}

func (v *investigation) recordingPath(build Build, workload Workload, s *survey) string {
	path := func(chains bool) string {
		key := digest(s.key(workloadDigest(workload), build.Binary, build.Copy, strconv.FormatBool(chains))...)
		return fmt.Sprintf("raw/recordings/%s-on-%s-%s", build.Name, workload.Name, key)
	}
	// The first release recorded no call chains unless it was asked to.
	if s.State == "" && !isDir(v.path(path(v.CallChains))) {
		return path(!v.CallChains)
	}
	return path(v.CallChains)
}

func (p *plan) runnable() []Build {
	return slices.DeleteFunc(slices.Clone(p.Builds), func(b Build) bool { return b.Binary == "" })
}

// workloadDigest covers the command, where it runs, and the files that it names.
func workloadDigest(workload Workload) string {
	dir, _ := os.Getwd()
	parts := []string{dir, workload.Command}
	for _, arg := range workload.Args("") {
		if sum, err := fileDigest(arg[strings.LastIndexByte(arg, '=')+1:]); err == nil {
			parts = append(parts, sum)
		}
	}
	return digest(parts...)
}

// firstArgs is the command for a build's first layout.
func (b Build) firstArgs(w Workload) []string {
	args := w.Args(b.Binary)
	for i, arg := range args {
		args[i] = withLayout(arg, 1)
	}
	return args
}

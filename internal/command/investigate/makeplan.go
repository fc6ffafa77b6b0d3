package investigate

import (
	"cmp"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"io"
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
func (v *investigation) makePlan() (*plan, error) {
	v.plan = &plan{Version: planVersion, Field: cmp.Or(v.Field, "field"), Better: v.Better}
	for _, step := range []func() error{v.checkOptions, v.planBuilds, v.planWorkloads, v.planGiven, v.planMeasurements} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	// Warnings of earlier runs still hold for the files that they made.
	if old, err := v.readPlan(); err == nil {
		for _, m := range slices.Concat(v.plan.Scores, v.plan.Recordings) {
			for _, earlier := range slices.Concat(old.Scores, old.Recordings) {
				if earlier.Path == m.Path {
					m.setDiagnostics(earlier.diagnostics())
				}
			}
		}
	}
	return v.plan, v.writePlan(v.plan)
}

func (v *investigation) checkOptions() error {
	var errs []error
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
	if len(v.Recordings)+len(v.Scores)+len(v.Profiles) == 0 && (len(v.Builds) < 2 || len(v.Workloads) == 0) {
		errs = append(errs, errors.New("give at least two --build NAME=BINARY and one --workload NAME='{} ARGS', "+
			"or files that were made elsewhere"))
	}
	return errors.Join(errs...)
}

func (v *investigation) planBuilds() error {
	for _, named := range v.Builds {
		binary := named.Value
		if _, err := os.Stat(binary); err != nil {
			if onPath, err := exec.LookPath(binary); err == nil {
				binary = onPath
			}
		}
		binary, err := filepath.Abs(binary)
		if err != nil {
			return err
		}
		kept, err := v.keep(binary)
		if err != nil {
			return fmt.Errorf("--build %s: %w", named.Name, err)
		}
		v.plan.Builds = append(v.plan.Builds,
			Build{Name: named.Name, Binary: binary, Copy: kept, Image: cmp.Or(imageDigest(binary), filepath.Dir(kept))})
	}
	return nil
}

// imageDigest leaves out debug information and build IDs, which differ between
// builds of the same code. It is empty for a file that is not ELF.
func imageDigest(path string) string {
	file, err := elf.Open(path)
	if err != nil || len(file.Sections) == 0 {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	for _, section := range file.Sections {
		if section.Flags&elf.SHF_ALLOC != 0 && section.Type != elf.SHT_NOTE && section.Type != elf.SHT_NOBITS {
			if _, err := io.Copy(hash, section.Open()); err != nil {
				return ""
			}
		}
	}
	return digest(string(hash.Sum(nil)))
}

func (v *investigation) planWorkloads() error {
	for _, named := range v.Workloads {
		_, special, err := bench.Split(named.Value)
		switch {
		case err != nil:
			return fmt.Errorf("--workload %s: %w", named.Name, err)
		case !strings.Contains(named.Value, "{}"):
			return fmt.Errorf("--workload %s: write {} where the build's binary goes, as in '{} input.js'", named.Name)
		case special != 0:
			return fmt.Errorf("--workload %s: no shell runs it, so quote the %c, or write sh -c '\"$0\" …' {}", named.Name, special)
		}
		v.plan.Workloads = append(v.plan.Workloads, Workload{named.Name, named.Value})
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

// planMeasurements names the files that running will make.
func (v *investigation) planMeasurements() error {
	for _, workload := range v.plan.Workloads {
		if workload.Command == "" {
			continue
		}
		inputs := workloadDigest(workload)
		benchKey := []string{inputs, v.Score}
		for _, build := range v.plan.runnable() {
			benchKey = append(benchKey, build.Name, build.Binary, build.Copy)
			if v.plan.recording(build.Name, workload.Name) == nil {
				key := digest(inputs, build.Binary, build.Copy, strconv.FormatBool(v.CallChains))
				path := fmt.Sprintf("raw/recordings/%s-on-%s-%s", build.Name, workload.Name, key)
				v.plan.Recordings = append(v.plan.Recordings, &measurement{Given: Given{build.Name, workload.Name, path}})
			}
		}
		scored := slices.ContainsFunc(v.Scores, func(g Given) bool { return g.Workload == "" || g.Workload == workload.Name })
		if !scored && len(v.plan.runnable()) > 1 {
			path := fmt.Sprintf("raw/bench/%s-%s.json", workload.Name, digest(benchKey...))
			v.plan.Scores = append(v.plan.Scores, &measurement{Given: Given{Workload: workload.Name, Path: path}})
		}
	}
	return nil
}

func (p *plan) runnable() []Build {
	return slices.DeleteFunc(slices.Clone(p.Builds), func(b Build) bool { return b.Binary == "" })
}

// workloadDigest covers the command, where it runs, and the files that it names.
func workloadDigest(workload Workload) string {
	dir, _ := os.Getwd()
	parts := []string{dir, workload.Command}
	for _, arg := range workload.args("") {
		if sum, err := fileDigest(arg[strings.LastIndexByte(arg, '=')+1:]); err == nil {
			parts = append(parts, sum)
		}
	}
	return digest(parts...)
}

// args is the workload's command for one binary. The plan has checked its quoting.
func (w Workload) args(binary string) []string {
	args, _, _ := bench.Split(w.Command)
	for i, arg := range args {
		args[i] = strings.ReplaceAll(arg, "{}", binary)
	}
	return args
}

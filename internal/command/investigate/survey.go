package investigate

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// A survey lists the files that a build runs and reads on a workload. Its
// measurements hold for as long as those files stay as they were.
type survey struct {
	Build    string `json:"build"`
	Workload string `json:"workload"`
	// Subject is a digest of the command and its surroundings.
	Subject string `json:"subject"`
	// State is a digest of the files. It is empty for the measurements of the first release.
	State string `json:"state,omitempty"`
	// Traced is false if Files has only those in which samples fell.
	Traced  bool    `json:"traced"`
	Failed  bool    `json:"failed,omitempty"`
	Seconds float64 `json:"seconds"`
	Files   []*file `json:"files"`
	// Problem says why it is unfinished. Nothing is measured then.
	Problem string `json:"problem,omitempty"`
}

// key adds the survey to the parts of a raw file's name.
func (s *survey) key(parts ...string) []string {
	if s.State == "" {
		return parts
	}
	return append(parts, s.State)
}

func (s *survey) duration() time.Duration { return time.Duration(s.Seconds * float64(time.Second)) }

func (s *survey) holds() bool {
	return s.Problem == "" && !slices.ContainsFunc(s.Files, (*file).hasChanged)
}

func (s *survey) setState() {
	parts := []string{s.Subject}
	for _, f := range s.Files {
		parts = append(parts, f.Path+" "+f.Digest)
	}
	slices.Sort(parts)
	s.State = digest(parts...)
}

// surveyAll keeps the surveys that still hold, and makes the others.
func (v *investigation) surveyAll(ctx context.Context) {
	for _, workload := range v.plan.Workloads {
		for _, build := range v.plan.runnable() {
			if workload.Command != "" {
				v.plan.Surveys = append(v.plan.Surveys, v.survey(ctx, build, workload))
			}
		}
	}
	v.keepOwnFiles()
}

func (v *investigation) survey(ctx context.Context, build Build, workload Workload) *survey {
	subject := digest(workloadDigest(workload), build.Binary, build.Copy, os.Getenv("LD_LIBRARY_PATH"), os.Getenv("LD_PRELOAD"))
	s := &survey{Build: build.Name, Workload: workload.Name, Subject: subject}
	earlier := v.earlier.survey(build.Name, workload.Name)
	if earlier != nil && earlier.Subject == subject && earlier.holds() {
		return earlier
	}
	if earlier == nil && v.adopt(s, v.recordingPath(build, workload, s)) {
		return s
	}
	v.progress("surveying " + cell{build.Name, workload.Name}.String())
	ctx, cancel := context.WithDeadline(ctx, v.deadline(1))
	defer cancel()
	err := s.trace(ctx, build.firstArgs(workload))
	switch {
	case ctx.Err() != nil:
		s.Problem = v.problem(ctx, ctx.Err())
	case err == nil:
		v.advanced = true
		s.addOtherLayouts(build, v.Layouts)
	case earlier != nil: // the files that it is known to have run, as they are now
		for _, f := range earlier.Files {
			s.Files = append(s.Files, newFile(f.Path, f.Role))
		}
	}
	s.setState()
	return s
}

// addOtherLayouts takes the files of each layout to lie where those of the first do.
func (s *survey) addOtherLayouts(build Build, layouts int) {
	for _, f := range s.Files {
		rest, err := filepath.Rel(build.first(), f.Path)
		for layout := 2; layout <= layouts && err == nil && filepath.IsLocal(rest); layout++ {
			s.Files = append(s.Files, newFile(filepath.Join(withLayout(build.Binary, layout), rest), otherLayout))
		}
	}
}

// adopt resumes the recordings of the first release, which made no surveys,
// unless a file that they sampled has been written since.
func (v *investigation) adopt(s *survey, recordings string) bool {
	files, made, err := v.sampledFiles(recordings)
	newer := func(f *file) bool {
		info, err := os.Stat(f.Path)
		return err != nil || info.ModTime().After(made)
	}
	if err != nil || slices.ContainsFunc(files, newer) {
		return false
	}
	s.Files = files
	return true
}

// sampledFiles lists the files in which the first recording of a directory has samples, and says when it was made.
func (v *investigation) sampledFiles(recordings string) (files []*file, made time.Time, err error) {
	runs, err := proflens.Runs(v.path(recordings))
	if err != nil {
		return nil, made, err
	}
	info, statErr := os.Stat(runs[0])
	p, err := (&proflens.Reader{Options: profile.ReadOptions{LeafOnly: true}}).Read(runs[0])
	if err = errors.Join(statErr, err); err != nil {
		return nil, made, err
	}
	for _, m := range p.Mappings {
		if !m.Kernel && isELF(m.Path) && !slices.ContainsFunc(files, func(f *file) bool { return f.Path == m.Path }) {
			files = append(files, newFile(m.Path, library))
		}
	}
	return files, info.ModTime(), nil
}

// reviewSurveys runs after the measuring. What the runs themselves rewrite is no input, but code must not have changed.
func (v *investigation) reviewSurveys() {
	for _, s := range v.plan.Surveys {
		m := v.plan.recording(s.Build, s.Workload)
		if len(s.Files) == 0 && m.Origin == "" {
			s.Files, _, _ = v.sampledFiles(m.Path)
		}
		if !v.advanced {
			continue
		}
		s.Files = slices.DeleteFunc(s.Files, func(f *file) bool { return f.Role == input && f.hasChanged() })
		if i := slices.IndexFunc(s.Files, (*file).hasChanged); i >= 0 {
			m.setDiagnostics(append(m.diagnostics(), warn.ChangedWhileMeasured.New(warn.Subject(s.Files[i].Path))))
		}
	}
	v.keepOwnFiles()
}

// keepOwnFiles copies the code that not all builds share, so that the report can be rebuilt without it.
func (v *investigation) keepOwnFiles() {
	for _, s := range v.plan.Surveys {
		for _, f := range s.Files {
			lacks := func(other *survey) bool { return other.Workload == s.Workload && other.file(f.Path) == nil }
			if f.Image == "" && f.Role != otherLayout && slices.ContainsFunc(v.plan.Surveys, lacks) {
				v.describe(f)
			}
		}
	}
}

func (v *investigation) describe(f *file) {
	if f.Role == input {
		f.Image = cmp.Or(textDigest(f.Path, v.plan.ownNames()), f.Digest)
		return
	}
	f.Image = cmp.Or(imageDigest(f.Path), f.Digest)
	f.Copy, _ = v.keep(f.Path) // without it, the file is read where it is
}

func (s *survey) file(path string) *file {
	if i := slices.IndexFunc(s.Files, func(f *file) bool { return f.Path == path }); i >= 0 {
		return s.Files[i]
	}
	return nil
}

// ownNames lists the paths by which the builds may call themselves, longest first.
func (p *plan) ownNames() (names []string) {
	for _, build := range p.runnable() {
		for layout := range max(p.Layouts, 1) {
			names = append(names, withLayout(build.Binary, layout+1), withLayout(build.home(), layout+1))
		}
	}
	for _, s := range p.Surveys {
		for _, f := range s.Files {
			if f.Role == program {
				names = append(names, f.Path)
			}
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "/" })
}

// home is the directory that is the build, or that holds it.
func (b Build) home() string {
	if b.Copy == "" {
		return b.Binary
	}
	return filepath.Dir(b.Binary)
}

func (v *investigation) deadline(share float64) time.Time {
	return v.spanStart.Add(time.Duration(share * float64(v.span)))
}

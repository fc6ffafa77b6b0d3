package module

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/binary/debuginfod"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/profile"
)

// An origin is how a candidate was come upon.
type origin uint8

const (
	// asserted: the user says that this is the file.
	asserted origin = iota
	// atPath: it is where the recording says.
	atPath
	// cached: it is filed under the recorded build ID.
	cached
	// nearby: a search turned it up.
	nearby
)

// A search looks for the file behind one mapping.
type search struct {
	*Recording
	mapping *profile.Mapping
	path    string
	// current is the file that is at path now, or nil.
	current *elffile.File
	// idDoubt says why the recorded build ID is another file's, if it is.
	idDoubt string

	best     *elffile.File
	verdict  verdict
	rejected []Rejection
	// collision is a file with best's build ID and other code.
	collision *elffile.File
}

func (r *Recording) searchFor(m *profile.Mapping) *search {
	s := &search{Recording: r, mapping: m, path: strings.TrimSuffix(m.Path, deletedMark)}
	s.current, _ = r.finder.open(s.path)
	s.idDoubt = s.doubtID()
	return s
}

func (r *Recording) findFile(m *profile.Mapping) *Match {
	s := r.searchFor(m)
	for path, origin := range s.candidates() {
		if s.try(path, origin); s.settled() {
			break
		}
	}
	match := s.conclude()
	match.Rejected = s.rejected
	if match.Err == nil {
		r.locate(match, m)
	}
	return match
}

// candidates yields paths, the likely and cheap ones first.
func (s *search) candidates() iter.Seq2[string, origin] {
	f, m := s.finder, s.mapping
	return func(yield func(string, origin) bool) {
		all := func(origin origin, paths ...string) bool {
			return !slices.ContainsFunc(paths, func(path string) bool { return path != "" && !yield(path, origin) })
		}
		for _, path := range f.options.Binaries {
			if origin := s.originOfBinary(path); !all(origin, path) {
				return
			}
		}
		rooted := f.underRoots(s.path)
		for _, root := range f.options.SymFS {
			rooted = slices.Insert(rooted, len(rooted)-1, filepath.Join(root, filepath.Base(s.path)))
		}
		ok := all(asserted, rooted[:len(rooted)-1]...) && all(atPath, s.path) && all(nearby, s.processRoot(m, s.path))
		for _, id := range spellings(m.BuildID) {
			ok = ok && all(cached, f.indexed(id, m.Fingerprint)...)
		}
		for _, dir := range f.options.DebugDirs {
			ok = ok && all(nearby, filepath.Join(dir, filepath.Base(s.path)), filepath.Join(dir, s.path)) &&
				(m.File.Inode == 0 || all(nearby, f.list(dir, true).byInode()[m.File.Inode]...))
		}
		for _, dir := range f.options.DebugDirs {
			ok = ok && (m.BuildID == "" || all(nearby, f.list(dir, true).byID()[idKey(m.BuildID)]...))
		}
		// A file that is replaced is often kept beside the new one.
		ok = ok && (m.File.Inode == 0 || !s.local() || all(nearby, f.list(filepath.Dir(s.path), false).byInode()[m.File.Inode]...))
		ok = ok && all(nearby, s.path+".debug", filepath.Join(systemDebugDir, s.path+".debug"))
		for _, id := range spellings(m.BuildID) {
			ok = ok && s.idDoubt == "" && (s.verdict.strength > describes || all(cached, f.fetch(id, debuginfod.Executable))) &&
				(s.best != nil || all(cached, f.fetch(id, debuginfod.DebugInfo)))
		}
	}
}

// originOfBinary says whether a --binary is meant for this mapping.
func (s *search) originOfBinary(path string) origin {
	program := s.profile.Has(profile.ProgramFirst) && len(s.finder.options.Binaries) == 1 &&
		slices.Index(s.profile.Mappings, s.mapping) == 0
	if program || filepath.Base(path) == filepath.Base(s.path) {
		return asserted
	}
	return nearby
}

// processRoot returns a path as the process sees it, if that may still be running.
func (r *Recording) processRoot(m *profile.Mapping, path string) string {
	if m.PID <= 0 || r.isForeign() {
		return ""
	}
	return filepath.Join("/proc", strconv.Itoa(m.PID), "root", path)
}

// spellings returns a recorded build ID, and what it is if it was padded.
func spellings(buildID string) []string {
	ids := []string{buildID}
	for _, digits := range []int{32, 16} {
		if len(buildID) > digits && strings.Trim(buildID[digits:], "0") == "" {
			ids = append(ids, buildID[:digits])
		}
	}
	return ids
}

func (s *search) try(path string, origin origin) {
	file, err := s.finder.open(path)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) && origin <= atPath {
			s.rejected = append(s.rejected, Rejection{path, strings.TrimPrefix(err.Error(), path+": ")})
		}
		return
	}
	v := s.judge(file, origin)
	if v.strength == refuted {
		if origin != nearby {
			s.rejected = append(s.rejected, Rejection{path, v.why})
		}
		return
	}
	if v.strength >= lateIDMatch && s.verdict.strength >= lateIDMatch &&
		s.finder.factsOf(file).fingerprint() != s.finder.factsOf(s.best).fingerprint() {
		s.collision = file
		if v.strength > s.verdict.strength {
			s.collision = s.best
		}
		s.rejected = append(s.rejected, Rejection{s.collision.Path, "it has the recorded build ID, but other code"})
	}
	if v.strength > s.verdict.strength {
		s.best, s.verdict = file, v
	}
}

// settled reports whether no other file could be better evidence.
func (s *search) settled() bool {
	return s.verdict.strength == proven || s.verdict.strength == idMatch && (s.mapping.File.Inode == 0 || !s.local())
}

func (s *search) conclude() *Match {
	const cure = "name the file that ran with --binary or --debug-dir"
	switch {
	case s.best == nil && s.idDoubt != "":
		return failure("%s; %s", s.idDoubt, cure)
	case s.best == nil && len(s.rejected) > 0:
		return failure("%s is not the file that ran: %s; %s", s.rejected[0].Path, s.rejected[0].Why, cure)
	case s.best == nil && s.path == "":
		return failure("the profile names no file; %s", cure)
	case s.best == nil && s.mapping.BuildID != "":
		return failure("%s (build ID %s) is not here; %s", s.path, s.mapping.BuildID, cure)
	case s.best == nil:
		return failure("%s is not here; %s", s.path, cure)
	case s.collision != nil && s.verdict.strength < proven && s.mapping.File.Inode != 0 && s.local():
		return failure("%s and %s have the recorded build ID but different code, and neither is the inode that ran; %s",
			s.best.Path, s.collision.Path, cure)
	}
	home := s.path
	if !strings.HasPrefix(home, "/") {
		home = s.best.Path
	}
	match := &Match{Module: s.finder.module(s.best, home), Inferred: s.verdict.why}
	if s.collision != nil && s.verdict.strength < proven {
		match.infer(fmt.Sprintf("the age of %s, because %s has the same build ID and other code", s.best.Path, s.collision.Path))
	}
	match.doubtful = match.Inferred != ""
	return match
}

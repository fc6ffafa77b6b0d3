package module

import (
	"cmp"
	"fmt"
	"time"

	"github.com/proflens/proflens/internal/binary/elffile"
)

// A strength says how well a file is known to be the one that ran.
type strength uint8

const (
	refuted strength = iota
	// assumed: only its name speaks for it.
	assumed
	// describes: it is the debug file of that build, without the code.
	describes
	// lateIDMatch: it has the build ID, but was written after the recording.
	lateIDMatch
	// idMatch: it has the build ID.
	idMatch
	// proven: it is the very file, or has the very contents.
	proven
)

// A verdict's why gives the refutation, or what was assumed.
type verdict struct {
	strength strength
	why      string
}

func refute(format string, args ...any) verdict {
	return verdict{refuted, fmt.Sprintf(format, args...)}
}

func (s *search) judge(file *elffile.File, origin origin) verdict {
	m, facts := s.mapping, s.finder.factsOf(file)
	if file.Same(s.current) {
		// Pointing at the same file again makes it no more likely.
		origin = atPath
	}
	hasID := sameID(m.BuildID, file.BuildID)
	switch {
	case facts.debugOnly && hasID && s.idDoubt == "":
		return verdict{strength: describes}
	case facts.debugOnly && (hasID || m.BuildID == ""):
		return refute("it is a debug file, and no build ID ties it to the recording")
	case m.Fingerprint != "" && (hasID || m.BuildID == ""):
		if facts.fingerprint() == m.Fingerprint {
			return verdict{strength: proven}
		}
		return refute("its contents are not those that were recorded")
	case s.isInode(file, origin, hasID):
		return verdict{strength: proven}
	case hasID && s.idDoubt == "" && s.writtenAfter(file, s.profile.RecordedBy) && origin == atPath:
		return verdict{strength: lateIDMatch}
	case hasID && s.idDoubt == "":
		return verdict{strength: idMatch}
	case m.BuildID != "" && s.idDoubt == "":
		return refute("its build ID is %s, not %s", cmp.Or(file.BuildID, "absent"), m.BuildID)
	}
	return s.judgeByName(file, origin)
}

// isInode reports whether a file is the inode that was mapped, with the
// contents that it had then.
func (s *search) isInode(file *elffile.File, origin origin, hasID bool) bool {
	m := s.mapping
	inode, device := s.finder.hasInode(file, m.File)
	switch {
	case !inode || s.writtenAfter(file, s.mappedBy()):
		return false
	case hasID:
		return true
	case m.BuildID == "":
		// cp -p leaves an old time on new contents. Links and renames move the
		// time of change too, but they also show in other ways.
		facts, end := s.finder.factsOf(file), s.profile.RecordedBy
		restamped := origin == atPath && !facts.shared && !end.IsZero() && facts.changed.After(end)
		return !restamped && (device || origin <= atPath)
	default:
		// perf read the ID from the path, and that was another file by then.
		return !m.BuildIDAtMap && device && (origin == asserted || origin == nearby) && !s.profile.RecordedBy.IsZero()
	}
}

// judgeByName weighs a file when no build ID can.
func (s *search) judgeByName(file *elffile.File, origin origin) verdict {
	inode, _ := s.finder.hasInode(file, s.mapping.File)
	switch {
	case s.idDoubt != "" && origin != asserted:
		return verdict{refuted, s.idDoubt}
	case origin > atPath:
		return refute("nothing ties it to the recording")
	case (origin == atPath || inode) && s.writtenAfter(file, s.mappedBy()):
		return refute("it was written after the program had started, and the recording has no build ID for it")
	case origin == atPath && inode:
		return refute("it was changed after the recording, which has no build ID for it")
	case origin == atPath && s.mapping.File.Inode != 0:
		return refute("it is not the inode that was mapped, and the recording has no build ID for it")
	case !fits(file, s.mapping):
		return refute("its code is not where the recording has it")
	}
	return verdict{assumed, fmt.Sprintf("the name of %s alone, as nothing in the recording identifies the file", file.Path)}
}

// doubtID says why the recorded build ID is not that of the file that ran, or
// returns "". perf reads IDs from the paths when it stops, so it takes the
// wrong one if a path names another file by then, or in another mount namespace.
func (s *search) doubtID() string {
	m, end := s.mapping, s.profile.RecordedBy
	if m.BuildIDAtMap || m.File.Inode == 0 || s.current == nil || !sameID(m.BuildID, s.current.BuildID) ||
		end.IsZero() || s.writtenAfter(s.current, end) {
		return ""
	}
	if inode, _ := s.finder.hasInode(s.current, m.File); inode {
		if s.writtenAfter(s.current, s.mappedBy()) {
			return s.path + " was overwritten during the recording, so the recorded build ID is that of its new contents"
		}
		return ""
	}
	facts := s.finder.factsOf(s.current)
	if arrived := cmp.Or(facts.deep().born, facts.changed); arrived.After(end) || !s.local() {
		return ""
	}
	return fmt.Sprintf("the recorded build ID was read from %s, but inode %d ran and that is another file "+
		"(it was replaced during the recording, or the process had its own mounts)", s.path, m.File.Inode)
}

// clockSlack covers the coarse clock with which files are stamped.
const clockSlack = 20 * time.Millisecond

// mappedBy is a time after which writing to the file makes it another, or zero.
func (s *search) mappedBy() time.Time {
	if s.profile.RecordedBy.IsZero() {
		return time.Time{}
	}
	return s.profile.RecordedBy.Add(-max(s.mapping.Age-clockSlack, 0))
}

func (s *search) writtenAfter(file *elffile.File, limit time.Time) bool {
	return !limit.IsZero() && file.Info != nil && file.Info.ModTime().After(limit)
}

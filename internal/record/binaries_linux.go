package record

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/internal/perf/proc"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// maxHeld bounds the files that are held open in case they get a sample.
const maxHeld = 512

var errGone = errors.New("it was gone, changed or unreadable by the time its mapping was reported")

// binaries identifies each file when it is mapped, and copies it into the
// build-ID cache at its first sample.
type binaries struct {
	writer *perffile.Writer
	// dir is "" if nothing is to be copied.
	dir    string
	latest map[binaryKey]*mappedFile
	held   []*mappedFile

	copies sync.WaitGroup
	// copying lets one copy run at a time, and guards what follows.
	copying sync.Mutex
	// failed holds the paths that were not copied, by reason.
	failed  map[string][]string
	reasons []string
}

// A binaryKey is all that a record says of a file.
type binaryKey struct {
	path, buildID string
	file          perfevent.FileID
}

// A mappedFile is one version of a file that holds code.
type mappedFile struct {
	located
	// mmap is its latest mapping.
	mmap         perfevent.Mmap
	note         perffile.FileNote
	notELF, kept bool
}

func newBinaries(writer *perffile.Writer, dir string) *binaries {
	return &binaries{writer: writer, dir: dir, latest: map[binaryKey]*mappedFile{}, failed: map[string][]string{}}
}

// mapped returns the binary behind a new mapping, or nil if there is none.
func (b *binaries) mapped(m *perfevent.Mmap) *mappedFile {
	key := binaryKey{m.Path, hex.EncodeToString(m.BuildID), m.File}
	file := b.latest[key]
	switch {
	case m.Path == buildcache.VDSO && m.Start >= 1<<32: // a 32-bit process has another
		if file == nil {
			file = &mappedFile{mmap: *m}
		}
	case !strings.HasPrefix(m.Path, "/") || strings.HasPrefix(m.Path, "//"):
		return nil
	default:
		found := locate(m)
		if file != nil && (found.version == file.version || found.file == nil && key.buildID != "") {
			_ = found.file.Close()
			file.mmap = *m
		} else {
			file = b.identify(m, found, file == nil)
		}
	}
	b.latest[key] = file
	if file.notELF {
		return nil
	}
	return file
}

func (b *binaries) identify(m *perfevent.Mmap, found located, first bool) *mappedFile {
	file := &mappedFile{located: found, mmap: *m, note: perffile.FileNote{
		Path: m.Path, Major: m.File.Major, Minor: m.File.Minor, Inode: m.File.Inode,
		Since: m.Origin.Time, BuildID: hex.EncodeToString(m.BuildID),
	}}
	if found.file != nil {
		id, err := buildcache.BuildID(found.file)
		file.notELF = err != nil
		if file.notELF {
			file.release()
			return file
		}
		if buildcache.Recordable(id) {
			file.note.BuildID = id
		} else { // nothing else would show that it was overwritten before its first sample
			file.note.Fingerprint, _ = buildcache.Fingerprint(found.file, found.version.size)
		}
		b.hold(file)
	} else {
		file.notELF = len(m.BuildID) == 0 && holdsGeneratedCode(m.Path)
	}
	if !first || len(m.BuildID) == 0 && found.file != nil {
		_ = b.writer.NoteFile(file.note) // the writer keeps its error
	}
	return file
}

// holdsGeneratedCode knows the names of shared memory that JIT compilers use.
func holdsGeneratedCode(path string) bool {
	prefixes := []string{"/memfd:", "/dev/zero", "/anon_hugepage", "/SYSV"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

func (b *binaries) hold(file *mappedFile) {
	b.held = append(b.held, file)
	if len(b.held) > maxHeld {
		b.held[0].release()
		b.held = b.held[1:]
	}
}

func (f *mappedFile) release() {
	_ = f.file.Close()
	f.file = nil
}

// keep is called for each sample. It acts on the first.
func (b *binaries) keep(file *mappedFile) {
	if file.kept {
		return
	}
	file.kept = true
	entry, err := file.take()
	if file.note.Inode != 0 || len(file.mmap.BuildID) > 0 {
		_ = b.writer.NoteFile(file.note)
	}
	if id, _ := hex.DecodeString(file.note.BuildID); len(id) > 0 {
		b.writer.AddBuildID(perffile.BuildID{Path: file.mmap.Path, ID: id})
	}
	b.copies.Go(func() {
		b.copying.Lock()
		defer b.copying.Unlock()
		if closer, ok := entry.Content.(io.Closer); ok {
			defer closer.Close()
		}
		if b.dir == "" {
			return
		}
		if err == nil {
			err = buildcache.Add(b.dir, entry)
		}
		if err != nil {
			reason := rootCause(err).Error()
			b.reasons, b.failed[reason] = words.AppendNew(b.reasons, reason), append(b.failed[reason], file.mmap.Path)
		}
	})
}

// take completes the binary's identity, and hands over its content.
func (f *mappedFile) take() (entry buildcache.Binary, err error) {
	if f.mmap.Path == buildcache.VDSO {
		entry, err = ownVDSO()
		f.note.BuildID = entry.BuildID
		return entry, err
	}
	if f.file == nil {
		f.file = locate(&f.mmap).file
	}
	var stat unix.Stat_t
	if f.file == nil || unix.Fstat(int(f.file.Fd()), &stat) != nil {
		return entry, errGone
	}
	entry = buildcache.Binary{Path: f.mmap.Path, BuildID: f.note.BuildID, Fingerprint: f.note.Fingerprint, Content: f.file, Size: stat.Size}
	f.file = nil
	if entry.Fingerprint != "" {
		return entry, nil // the cache checks its copy against that
	}
	entry.Fingerprint, err = buildcache.Fingerprint(entry.Content, entry.Size)
	id, _ := buildcache.BuildID(entry.Content)
	if err != nil || id != entry.BuildID || f.version != (version{}) && f.version != versionOf(&stat) {
		return entry, buildcache.ErrChanged
	}
	f.note.Fingerprint = entry.Fingerprint
	return entry, nil
}

func ownVDSO() (entry buildcache.Binary, err error) {
	image, err := proc.VDSO()
	if err != nil {
		return entry, err
	}
	entry = buildcache.Binary{Path: buildcache.VDSO, Content: bytes.NewReader(image), Size: int64(len(image))}
	entry.BuildID, err = buildcache.BuildID(entry.Content)
	if err == nil {
		entry.Fingerprint, err = buildcache.Fingerprint(entry.Content, entry.Size)
	}
	return entry, err
}

// close waits for the copies, and returns a warning for each kind of failure.
func (b *binaries) close() (warnings diagnostic.List) {
	for _, file := range b.held {
		file.release()
	}
	b.copies.Wait()
	for _, reason := range b.reasons {
		warnings.Add(warn.BinaryNotKept.New(words.List(b.failed[reason], 3), b.dir, reason))
	}
	return warnings
}

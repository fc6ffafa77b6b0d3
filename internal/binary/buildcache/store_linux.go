package buildcache

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/proflens/proflens/internal/stream/atomicfile"
)

// ErrChanged means that a file was overwritten before its copy was complete.
var ErrChanged = errors.New("it was overwritten while it was being recorded")

// A Binary is an open ELF file with the identity that it had when it ran.
type Binary struct {
	// Path is its name in the recording.
	Path                 string
	BuildID, Fingerprint string
	Content              io.ReaderAt
	Size                 int64
}

// Add copies a binary into the cache, unless a sound copy is there.
func Add(dir string, binary Binary) error {
	if !Recordable(binary.BuildID) {
		path := fingerprintPath(dir, binary.Fingerprint)
		if inspect(path).serves(binary) {
			return nil
		}
		return binary.copyTo(path)
	}
	entry, name := entryPath(dir, binary.Path, binary.BuildID), "elf"
	if binary.Path == VDSO {
		name = "vdso"
	}
	path := filepath.Join(entry, name)
	old := inspect(path)
	if old.serves(binary) {
		return link(dir, binary.BuildID, entry)
	}
	if old.buildID == binary.BuildID && old.fingerprint != binary.Fingerprint && old.fingerprint != "" {
		// Another build has the same ID. perf gets the newer, and earlier recordings still find theirs.
		if err := setAside(path, fingerprintPath(dir, old.fingerprint), old); err != nil {
			return err
		}
	}
	var err error
	if old.fingerprint == binary.Fingerprint && old.size > binary.Size {
		err = setAside(path, path, old) // perf's link to an unstripped twin
	} else {
		err = binary.copyTo(path)
	}
	if err != nil {
		return err
	}
	return link(dir, binary.BuildID, entry)
}

// AddKallsyms stores a copy of a kernel's list of symbols.
func AddKallsyms(dir, buildID, source string) error {
	symbols, err := os.Open(source)
	if err != nil {
		return err
	}
	defer symbols.Close()
	path := Kallsyms(dir, buildID)
	// The addresses are a secret from other users.
	if err := install(path, symbols, 0o600, func(string) error { return nil }); err != nil {
		return err
	}
	return link(dir, buildID, filepath.Dir(path))
}

// entryPath returns the folder that an ID's link leads to, or a new one.
func entryPath(dir, path, buildID string) string {
	link := linkPath(dir, buildID)
	if target, err := os.Readlink(link); err == nil {
		entry := filepath.Join(filepath.Dir(link), target)
		inside, _ := filepath.Rel(dir, entry)
		if info, err := os.Stat(entry); err == nil && info.IsDir() && filepath.IsLocal(inside) {
			return entry
		}
	}
	return filepath.Join(dir, filepath.Clean("/"+path), buildID)
}

// A stored file is what the cache holds at a path now.
type stored struct {
	buildID, fingerprint string
	size                 int64
	// linked is set if writing to another name would change it.
	linked bool
}

func inspect(path string) stored {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return stored{}
	}
	file, err := os.Open(path)
	if err != nil {
		return stored{}
	}
	defer file.Close()
	buildID, _ := BuildID(file)
	fingerprint, err := Fingerprint(file, info.Size())
	if err != nil {
		return stored{}
	}
	return stored{buildID, fingerprint, info.Size(), info.Sys().(*syscall.Stat_t).Nlink > 1}
}

// serves accepts a larger twin too, which has the symbols that were stripped.
func (s stored) serves(binary Binary) bool {
	return s.fingerprint == binary.Fingerprint && s.size >= binary.Size && !s.linked
}

func setAside(from, to string, old stored) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	return Binary{Fingerprint: old.fingerprint, Content: file, Size: old.size}.copyTo(to)
}

func (b Binary) copyTo(path string) error {
	var content io.Reader = io.NewSectionReader(b.Content, 0, b.Size)
	mode := os.FileMode(0o644)
	if file, ok := b.Content.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			mode = info.Mode().Perm()&0o755 | 0o600 // a private program stays private
		}
		if _, err := file.Seek(0, io.SeekStart); err == nil {
			content = file // lets the kernel copy, or share the blocks
		}
	}
	return install(path, content, mode, func(copied string) error {
		if got := inspect(copied); got.fingerprint != b.Fingerprint || got.size != b.Size {
			return ErrChanged
		}
		return nil
	})
}

// install stores content, if its copy passes a check.
func install(path string, content io.Reader, mode os.FileMode, check func(path string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Install(path, mode, func(file *os.File) error {
		if _, err := io.Copy(file, content); err != nil {
			return err
		}
		return check(file.Name())
	})
}

func link(dir, buildID, entry string) error {
	path := linkPath(dir, buildID)
	target, err := filepath.Rel(filepath.Dir(path), entry)
	if old, _ := os.Readlink(path); err != nil || old == target {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return renameio.Symlink(target, path)
}

// Package countfile opens an instrumented profile of either compiler, and turns it into
// samples. Start with [Read] or [ReadDirectory], and then [File.Flatten].
package countfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/instrumented/gcda"
	"github.com/proflens/proflens/internal/instrumented/profdata"
	"github.com/proflens/proflens/internal/stream/inflate"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// A File is a profile with what a user should know of its reading.
type File struct {
	*instrumented.Profile
	Diagnostics diagnostic.List
}

// Detect reports whether head is the start of an instrumented profile.
func Detect(head []byte) bool { return gcda.Detect(head) || profdata.Detect(head) }

// Read reads a profile that starts with head.
func Read(r io.Reader, head []byte) (f File, err error) {
	if gcda.Detect(head) {
		f.Profile, err = gcda.Read(r)
	} else {
		f.Profile, f.Diagnostics, err = profdata.Read(r)
	}
	return f, err
}

// Open reads a file, which may be compressed, or a directory.
func Open(path string) (File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return ReadDirectory(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	head, content, err := inflate.Unpack(file)
	if err != nil {
		return File{}, err
	}
	return Read(content, head)
}

// Write writes the form that the compiler reads; see [Save].
func (f File) Write(w io.Writer) error {
	if f.Kind == instrumented.Arcs {
		return gcda.Write(w, f.Profile)
	}
	return profdata.WriteIndexed(w, f.Profile)
}

// NeedsConverting reports whether path is an instrumented profile that no compiler reads as it is.
func NeedsConverting(path string) bool {
	if files, err := Files(path); err == nil {
		return isRaw(files[0])
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _, _ := inflate.Unpack(file) // whoever reads the file reports its errors
	packed := make([]byte, 12)
	_, _ = file.ReadAt(packed, 0)
	return Detect(head) && !profdata.IsIndexed(packed) && !gcda.Detect(packed)
}

// Name finds the names that GCC's files lack. path is the file or directory that was read, or empty.
func (f File) Name(path string, binaries []string) error {
	if f.Kind != instrumented.Arcs {
		return nil
	}
	return gcda.Name(f.Profile, path, binaries)
}

// ErrNoCounters is the error for a directory that is no instrumented profile.
var ErrNoCounters = errors.New("this is a directory without .gcda or .profraw files; name one of the profiles in it")

// Files lists the files that make a directory one profile: GCC's at any depth, or else LLVM's raw ones at the top.
func Files(dir string) ([]string, error) {
	files, err := gcda.Files(dir)
	if len(files) > 0 {
		return files, err
	}
	entries, _ := os.ReadDir(dir) // what cannot be read is none
	for _, entry := range entries {
		if isRaw(entry.Name()) {
			files = append(files, entry.Name())
		}
	}
	if len(files) == 0 {
		return nil, ErrNoCounters
	}
	return files, nil
}

// Contents lists the paths that a copy of a directory needs: its [Files], and the notes and programs in it that name their functions.
func Contents(dir string) (paths []string, err error) {
	files, err := Files(dir)
	for _, file := range files {
		paths = append(paths, filepath.Join(dir, file))
	}
	for _, companion := range gcda.Companions(dir, slices.DeleteFunc(files, isRaw)) {
		if within, err := filepath.Rel(dir, companion); err == nil && filepath.IsLocal(within) && filepath.Ext(within) != ".o" {
			paths = append(paths, companion)
		}
	}
	return paths, err
}

func isRaw(name string) bool { return filepath.Ext(name) == ".profraw" }

// ReadDirectory reads the [Files] of a directory.
func ReadDirectory(dir string) (f File, err error) {
	files, err := Files(dir)
	if err != nil {
		return f, err
	}
	if !slices.ContainsFunc(files, isRaw) {
		f.Profile, err = gcda.ReadDirectory(dir, files)
		return f, err
	}
	var sum instrumented.Sum
	var empty []string
	for _, name := range files {
		// A process that is killed leaves an empty file.
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Size() == 0 {
			empty = append(empty, name)
		} else if err := f.addRaw(&sum, filepath.Join(dir, name)); err != nil {
			return f, fmt.Errorf("%s: %w", name, err)
		}
	}
	if len(empty) == len(files) {
		return f, errors.New("its .profraw files are all empty; a program writes them only when it exits normally")
	} else if len(empty) > 0 {
		f.Diagnostics.Add(warn.EmptyRawProfiles.New(words.List(empty, 3)))
	}
	if sum.Mismatches > 0 {
		f.Diagnostics.Add(warn.CountersDoNotFit.New(words.Count(sum.Mismatches, "record")))
	}
	f.Profile = &sum.Profile
	return f, nil
}

func (f *File) addRaw(sum *instrumented.Sum, path string) error {
	part, err := Open(path)
	if err != nil {
		return err
	}
	f.Diagnostics.Add(part.Diagnostics...)
	if _, err = sum.Add(part.Profile, 1); err != nil {
		return fmt.Errorf("it does not go with the files before it: %w", err)
	}
	return nil
}

package bisect

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/command/compile"
	"github.com/proflens/proflens/internal/instrumented/countfile"
	"github.com/proflens/proflens/internal/stream/atomicfile"
	"github.com/proflens/proflens/profile/merge"
)

// A folder keeps each trial's profile and answer under a digest of all that
// they depend on, so that nothing stale is ever read.
type folder struct {
	root string
	// extension is the bad profile's, since a build may go by it.
	extension string
}

func newFolder(dir, bad string, format merge.Format) (folder, error) {
	if slices.Contains([]string{".gz", ".xz", ".zst"}, filepath.Ext(bad)) && !strings.HasSuffix(bad, ".pb.gz") {
		bad = strings.TrimSuffix(bad, filepath.Ext(bad))
	}
	f := folder{dir, filepath.Ext(bad)}
	if format == merge.Profdata { // raw profiles are written indexed
		f.extension = ".profdata"
	} else if format == merge.GCDA && f.extension != ".gcda" {
		f.extension = ""
	}
	return f, errors.Join(os.MkdirAll(f.path("profiles"), 0o777), os.MkdirAll(f.path("trials"), 0o777))
}

func (f folder) path(names ...string) string { return filepath.Join(f.root, filepath.Join(names...)) }

// store keeps a profile, and returns its path.
func (f folder) store(write func(io.Writer) error) (string, error) {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return "", err
	}
	path := f.path("profiles", compile.Digest(content.String())+f.extension)
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content.Bytes()) {
		return path, nil
	}
	return path, countfile.Save(path, func(w io.Writer) error {
		_, err := content.WriteTo(w)
		return err
	})
}

// copyOf gives a directory as the stream that countfile.Save takes.
func copyOf(path string) func(io.Writer) error {
	return func(w io.Writer) error {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			counters, err := countfile.ReadDirectory(path)
			if err != nil {
				return err
			}
			return counters.Write(w)
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(w, file)
		return err
	}
}

// recall reads what remember wrote. A damaged file counts as none.
func recall[T any](f folder, key string) (value T, known bool) {
	var read T
	content, err := os.ReadFile(f.path("trials", key+".json"))
	if err != nil || json.Unmarshal(content, &read) != nil {
		return value, false
	}
	return read, true
}

func (f folder) remember(key string, value any) error {
	return atomicfile.Write(f.path("trials", key+".json"), func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
}

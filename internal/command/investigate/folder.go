package investigate

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/internal/command/compile"
	"github.com/proflens/proflens/internal/instrumented/countfile"
	"github.com/proflens/proflens/internal/stream/atomicfile"
)

// A folder holds a report, and under raw/ the files that it is computed from.
// Each raw file's name has a digest of all that it depends on, so a changed
// binary or script is measured anew, and nothing is overwritten.
type folder string

const (
	planFile = "raw/plan.json"
	// cacheDir is a build-ID cache of the sampled binaries.
	cacheDir = "raw/cache"
)

var errNewerPlan = errors.New("use a newer one")

// path resolves a path of the plan, which is relative so that the folder can move.
func (f folder) path(relative string) string {
	return filepath.Join(string(f), filepath.FromSlash(relative))
}

func (f folder) readPlan() (*plan, error) {
	content, err := os.ReadFile(f.path(planFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no earlier investigation; give --build and --workload, or --recording or --scores", f)
	} else if err != nil {
		return nil, err
	}
	p := &plan{}
	if err := json.Unmarshal(content, p); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); run the first command again to write it anew", f.path(planFile), err)
	}
	if p.Version != planVersion {
		return nil,
			fmt.Errorf("%s has version %d, and this proflens reads version %d; %w", f.path(planFile), p.Version, planVersion, errNewerPlan)
	}
	return p, nil
}

func (f folder) writePlan(p *plan) error { return f.writeJSON(planFile, p) }

// readJSON reports whether a raw file is there and whole.
func (f folder) readJSON(relative string, value any) bool {
	content, err := os.ReadFile(f.path(relative))
	return err == nil && json.Unmarshal(content, value) == nil
}

func (f folder) writeJSON(relative string, value any) error {
	return f.write(relative, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
}

func (f folder) write(relative string, fill func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(f.path(relative)), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(f.path(relative), fill)
}

// keep copies a file, or a directory of recordings or counters, and returns its path in the folder.
func (f folder) keep(path string) (string, error) {
	files, err := proflens.Runs(path)
	if err != nil {
		return "", err
	}
	if counters, err := countfile.Contents(path); err == nil && files[0] == path {
		files = counters
	}
	var digests []string
	for _, file := range files {
		sum, err := fileDigest(file)
		if err != nil {
			return "", err
		}
		digests = append(digests, sum)
	}
	kept := "raw/inputs/" + digest(digests...) + "/" + filepath.Base(path)
	for _, file := range files {
		to := kept
		if file != path {
			within, _ := filepath.Rel(path, file) // it was joined to path
			to += "/" + within
		}
		if err := f.copy(file, to); err != nil {
			return "", err
		}
	}
	return kept, nil
}

// copy keeps the file's time, which tells whether a binary is newer than a recording.
func (f folder) copy(from, to string) error {
	if _, err := os.Stat(f.path(to)); err == nil {
		return nil
	}
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := f.write(to, func(w io.Writer) error { _, err := io.Copy(w, file); return err }); err != nil {
		return err
	}
	return os.Chtimes(f.path(to), info.ModTime(), info.ModTime())
}

const digestBytes = 6

// digest is shorter than compile's, as in the names that released folders hold.
func digest(parts ...string) string { return compile.Digest(parts...)[:2*digestBytes] }

func fileDigest(path string) (string, error) {
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)[:digestBytes]), nil
}

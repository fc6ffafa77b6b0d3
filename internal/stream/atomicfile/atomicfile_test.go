package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writing(text string, result error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, _ = io.WriteString(w, text)
		return result
	}
}

func TestFailureKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out")
	if err := Write(path, writing("old", nil)); err != nil {
		t.Fatal(err)
	}
	failure := errors.New("broke halfway")
	if err := Write(path, writing(strings.Repeat("new", 1<<16), failure)); !errors.Is(err, failure) {
		t.Fatalf("got %v", err)
	}
	content, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(dir)
	if string(content) != "old" || len(entries) != 1 {
		t.Errorf("left %q among %d files", content, len(entries))
	}
}

func TestLinkAndModeSurvive(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(target, nil, 0o600), os.Symlink(target, link), Write(link, writing("new", nil))); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(target)
	info, _ := os.Stat(target)
	if string(content) != "new" || info.Mode().Perm() != 0o600 {
		t.Errorf("target holds %q with mode %v", content, info.Mode())
	}
}

func TestErrorNamesTheUsersPath(t *testing.T) {
	for _, path := range []string{"/dev/full", filepath.Join(t.TempDir(), "absent", "out")} {
		err := Write(path, writing("text", nil))
		if err == nil || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), "/.") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

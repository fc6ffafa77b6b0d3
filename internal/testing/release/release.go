// Package release gives tests the source and the binary of each released
// commit, from the checkout's history.
package release

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// commits lists every release. What each one offers and stores must keep working.
var commits = []string{
	"799dcec761e5ae235593eac5f6ff47fb4352b935",
}

// A Release is a released commit.
type Release struct{ commit string }

// ForEach runs a subtest for each release. Without its commit that one skips, but fails under CI.
func ForEach(t *testing.T, test func(*testing.T, Release)) {
	for _, commit := range commits {
		t.Run(commit[:7], func(t *testing.T) {
			output, err := exec.Command("git", "-C", fixture.Root(), "cat-file", "-e", commit+"^{commit}").CombinedOutput()
			if err != nil {
				stop := t.Skipf
				if os.Getenv("CI") != "" {
					stop = t.Fatalf
				}
				stop("the git history lacks the released commit; use a full clone (%v: %s)", err, bytes.TrimSpace(output))
			}
			test(t, Release{commit})
		})
	}
}

// Source returns a folder with the release's files. Tests share it, so they must not change it.
func (r Release) Source(t testing.TB) string {
	t.Helper()
	return r.Cached(t, "source", func(dir string) {
		testenv.Run(t, fixture.Root(), "sh", "-ec", `mkdir -p "$1"; git archive -o "$1.tar" "$0"; tar -xf "$1.tar" -C "$1"`, r.commit, dir)
	})
}

// Binary returns the release's program.
func (r Release) Binary(t testing.TB) string {
	t.Helper()
	return r.Cached(t, "proflens", func(path string) {
		testenv.Run(t, r.Source(t), "go", "build", "-buildvcs=false", "-o", path, "./cmd/proflens")
	})
}

// Cached returns a file that build makes once for the release and this version of Go.
func (r Release) Cached(t testing.TB, name string, build func(path string)) string {
	t.Helper()
	path, err := fixture.Cached(name, fmt.Sprint(r.commit, runtime.Version()), func(path string) error {
		build(path)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return path
}

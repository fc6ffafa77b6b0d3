package buildcache_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/testing/testenv"
)

const sharedID = "0123456789abcdef0123456789abcdef01234567"

func build(t testing.TB, dir, name string, result int, flags ...string) string {
	testenv.WriteFile(t, dir, "main.c", fmt.Sprintf("int _start(void) { return %d; }", result))
	testenv.Run(t, dir, "gcc", append([]string{"-g", "-nostdlib", "-Wl,--build-id=0x" + sharedID, "-o", name, "main.c"}, flags...)...)
	return filepath.Join(dir, name)
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func identify(t *testing.T, path string) buildcache.Binary {
	t.Helper()
	content := bytes.NewReader(read(t, path))
	id, idErr := buildcache.BuildID(content)
	fingerprint, err := buildcache.Fingerprint(content, content.Size())
	if err = errors.Join(idErr, err); err != nil {
		t.Fatal(err)
	}
	return buildcache.Binary{Path: path, BuildID: id, Fingerprint: fingerprint, Content: content, Size: content.Size()}
}

func add(t *testing.T, cache, path string) buildcache.Binary {
	t.Helper()
	binary := identify(t, path)
	if err := buildcache.Add(cache, binary); err != nil {
		t.Fatal(err)
	}
	return binary
}

func expectCopy(t *testing.T, cache string, binary buildcache.Binary, want []byte) {
	t.Helper()
	if got := read(t, firstExisting(buildcache.Candidates(cache, binary.BuildID, binary.Fingerprint))); !bytes.Equal(got, want) {
		t.Errorf("the cache has another file for %s", binary.Path)
	}
}

func firstExisting(paths []string) string {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

func TestPerfsHardLinksAreReplacedByCopies(t *testing.T) {
	for _, ruined := range []bool{false, true} {
		dir := t.TempDir()
		cache, prog := filepath.Join(dir, "cache"), build(t, dir, "prog", 1)
		build(t, dir, "other", 2, "-Wl,--build-id=sha1")
		want := read(t, prog)
		testenv.Run(t, dir, "perf", "--buildid-dir", cache, "buildid-cache", "--add", prog)
		if ruined {
			testenv.Run(t, dir, "sh", "-c", "cp prog saved; cp other prog; mv saved prog")
		}
		binary := add(t, cache, prog)
		testenv.Run(t, dir, "cp", "other", "prog")
		expectCopy(t, cache, binary, want)
	}
}

func TestTwoFilesWithOneIDAreBothKept(t *testing.T) {
	dir, cache := t.TempDir(), t.TempDir()
	first, second := build(t, dir, "first", 1), build(t, dir, "second", 2)
	a, b := add(t, cache, first), add(t, cache, second)
	expectCopy(t, cache, a, read(t, first))
	expectCopy(t, cache, b, read(t, second))
	if got := testenv.Run(t, dir, "perf", "--buildid-dir", cache, "buildid-cache", "--list"); !strings.Contains(got, sharedID) {
		t.Errorf("perf lists %q", got)
	}
}

func TestTheUnstrippedTwinWins(t *testing.T) {
	dir, cache := t.TempDir(), t.TempDir()
	full := build(t, dir, "full", 1, "-Wl,-z,noseparate-code")
	testenv.Run(t, dir, "strip", "-o", "stripped", "full")
	stripped := add(t, cache, filepath.Join(dir, "stripped"))
	add(t, cache, full)
	add(t, cache, stripped.Path)
	expectCopy(t, cache, stripped, read(t, full))
}

func TestAChangedFileLeavesNoEntry(t *testing.T) {
	dir, cache := t.TempDir(), t.TempDir()
	binary := identify(t, build(t, dir, "first", 1))
	binary.Content = identify(t, build(t, dir, "second", 2)).Content
	if err := buildcache.Add(cache, binary); !errors.Is(err, buildcache.ErrChanged) {
		t.Errorf("got %v", err)
	}
	if left := testenv.Run(t, cache, "find", "-not", "-type", "d"); left != "" {
		t.Errorf("left %s", left)
	}
}

func TestKeysCannotLeaveTheCache(t *testing.T) {
	if got := buildcache.Candidates("cache", "../../x", "/x/y"); got != nil || buildcache.Kallsyms("cache", "../x") != "" {
		t.Errorf("got %v", got)
	}
}

func FuzzIdentity(f *testing.F) {
	f.Add(read(f, build(f, f.TempDir(), "prog", 1, "-s", "-Wl,-z,noseparate-code", "-static")))
	f.Fuzz(func(t *testing.T, content []byte) {
		_, idErr := buildcache.BuildID(bytes.NewReader(content))
		if _, err := buildcache.Fingerprint(bytes.NewReader(content), int64(len(content))); idErr != nil && err == nil {
			t.Error("a file that is not ELF has a fingerprint")
		}
	})
}

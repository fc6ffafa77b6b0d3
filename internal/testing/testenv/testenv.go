// Package testenv gives tests the tools, shared files and fixtures that they need.
package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/proflens/proflens/internal/testing/fixture"
)

// Tool returns the path of a program, also under Debian's name for LLVM's.
// A missing tool skips the test, but fails it under CI.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := fixture.Tool(name)
	if err != nil {
		Missing(t, err.Error())
	}
	return path
}

// File returns the path of a file that a Debian package installs, as Tool does.
func File(t testing.TB, path string) string {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		Missing(t, err.Error())
	}
	return path
}

// Missing skips a test for want of something that scripts/test installs, but
// fails it under CI.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s; scripts/test should have installed it", reason)
	}
	t.Skipf("%s; run scripts/test to install it", reason)
}

// Shared returns a path in the folder of public files beside the checkout, and
// skips the test if it is absent.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	path := fixture.Shared(elem...)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the shared test files are absent: %v", err)
	}
	return path
}

// Run runs a tool in dir and returns its standard output. Failure ends the test.
func Run(t testing.TB, dir, tool string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Tool(t, tool), args...)
	cmd.Dir = dir
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, &stdout, &stderr)
	}
	return stdout.String()
}

// WriteFile writes a file under dir, with its parents, and returns its path.
func WriteFile(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// Proflens returns the path of the program, built from this checkout.
func Proflens(t testing.TB) string {
	t.Helper()
	path, err := fixture.Proflens()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Duktape returns the JavaScript engine of testdata/workload, built with extra
// compiler flags. Tests share the file, so they must not change it.
func Duktape(t testing.TB, flags ...string) string {
	t.Helper()
	Tool(t, "clang")
	File(t, fixture.DuktapeSource)
	path, err := fixture.Duktape(flags...)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

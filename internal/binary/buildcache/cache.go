// Package buildcache keeps copies of the binaries that were sampled, in the
// layout of perf's build-ID cache:
//
//	PATH/ID/elf         the copy (or vdso, or kallsyms)
//	.build-id/XX/REST   a link to PATH/ID
//	.fingerprint/HASH   a file that has no ID, or whose ID another file took
//
// A reader must check what it finds: perf's own entries are hard links, which
// change when the original is overwritten.
package buildcache

import (
	"os"
	"path/filepath"
	"strings"
)

// The names that perf gives to code that has no file.
const (
	VDSO   = "[vdso]"
	Kernel = "[kernel.kallsyms]"
)

// Default returns the directory that perf uses, or "" if there is no home.
func Default() string {
	if dir := os.Getenv("PERF_BUILDID_DIR"); dir != "" {
		return dir
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".debug")
}

// Candidates returns the paths at which the cache may hold a binary or its
// debug file, best first. Either key may be empty.
func Candidates(dir, buildID, fingerprint string) []string {
	var paths []string
	if dir != "" && isKey(fingerprint) {
		paths = append(paths, fingerprintPath(dir, fingerprint))
	}
	if dir != "" && isKey(buildID) {
		link := linkPath(dir, buildID)
		if info, err := os.Stat(link); err == nil && info.Mode().IsRegular() {
			return append(paths, link) // perf's layout before 4.8
		}
		paths = append(paths, filepath.Join(link, "elf"), filepath.Join(link, "vdso"), filepath.Join(link, "debug"))
	}
	return paths
}

// Kallsyms returns the path at which the cache may hold a kernel's symbols, or "".
func Kallsyms(dir, buildID string) string {
	if dir == "" || !isKey(buildID) {
		return ""
	}
	return filepath.Join(dir, Kernel, buildID, "kallsyms")
}

// isKey keeps a recording's text from naming a path outside the cache.
func isKey(key string) bool { return len(key) > 2 && strings.Trim(key, "0123456789abcdef") == "" }

func linkPath(dir, buildID string) string {
	return filepath.Join(dir, ".build-id", buildID[:2], buildID[2:])
}

func fingerprintPath(dir, fingerprint string) string {
	return filepath.Join(dir, ".fingerprint", fingerprint)
}

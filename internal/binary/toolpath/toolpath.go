// Package toolpath finds the other tools that a user has installed.
package toolpath

import (
	"iter"
	"os/exec"
	"strconv"
	"strings"
)

// Find looks for a program on PATH, also under the names that distributions give it.
func Find(name string) (path string, ok bool) {
	for path := range All(name) {
		return path, true
	}
	return "", false
}

// All yields each release of a program that is on PATH, in the order that Find prefers.
func All(name string) iter.Seq[string] {
	names := []string{name}
	if strings.HasPrefix(name, "llvm-") {
		const oldest, newest = 11, 30
		for version := newest; version >= oldest; version-- {
			names = append(names, name+"-"+strconv.Itoa(version))
		}
	}
	return func(yield func(string) bool) {
		for _, name := range names {
			if path, err := exec.LookPath(name); err == nil && !yield(path) {
				return
			}
		}
	}
}

// Package toolpath finds the other tools that a user has installed.
package toolpath

import (
	"os/exec"
	"strconv"
	"strings"
)

// Find looks for a program on PATH, also under the names that distributions give it.
func Find(name string) (path string, ok bool) {
	names := []string{name}
	if strings.HasPrefix(name, "llvm-") {
		const oldest, newest = 11, 30
		for version := newest; version >= oldest; version-- {
			names = append(names, name+"-"+strconv.Itoa(version))
		}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, true
		}
	}
	return "", false
}

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/proflens/proflens/internal/testing/fixture"
)

// conda installs packages that Debian lacks from conda-forge, once, and returns the folder of their programs.
func conda(packages ...string) string {
	return filepath.Join(must(fixture.Cached("conda", strings.Join(packages, " "), func(prefix string) error {
		args := append([]string{"create", "--quiet", "--yes", "--prefix", prefix, "--channel", "conda-forge"}, packages...)
		if said, err := exec.Command("micromamba", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("installing %s with micromamba: %w\n%s", packages, err, said)
		}
		return nil
	})), "bin")
}

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/internal/testing/release"
	"github.com/proflens/proflens/internal/testing/testenv"
)

func TestPromiseExportedAPIIsCompatible(t *testing.T) {
	const module = "github.com/proflens/proflens"
	release.ForEach(t, func(t *testing.T, r release.Release) {
		apidiff := strings.TrimSpace(testenv.Run(t, filepath.Join(fixture.Root(), "tools"), "go", "tool", "-n", "apidiff"))
		released := filepath.Join(t.TempDir(), "released.api")
		testenv.Run(t, r.Source(t), apidiff, "-m", "-w", released, module)
		// It exits with 0 whatever it finds.
		if breaks := testenv.Run(t, fixture.Root(), apidiff, "-m", "-incompatible", released, module); breaks != "" {
			t.Errorf("programs that use the released API would break:\n%s", breaks)
		}
	})
}

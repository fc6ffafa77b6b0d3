package main

import (
	"testing"

	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/internal/testing/release"
	"github.com/proflens/proflens/internal/testing/testenv"
)

func TestPromiseExportedAPIIsCompatible(t *testing.T) {
	release.ForEach(t, func(t *testing.T, r release.Release) {
		testenv.Run(t, fixture.Root(), "go", "run", "-C", "tools", "./apicheck", r.Source(t), fixture.Root())
	})
}

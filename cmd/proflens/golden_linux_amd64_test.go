package main

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/proflens/proflens/internal/testing/golden"
	"github.com/proflens/proflens/internal/testing/testenv"
)

var (
	update      = flag.Bool("update", false, "rewrite the golden output")
	otherBinary = flag.String("proflens", "", "run the golden cases with the binary at this absolute `path`")
)

// TestGolden holds what users see. Package golden says how to write a case.
func TestGolden(t *testing.T) {
	program := *otherBinary
	if program == "" {
		program = testenv.Tool(t, "proflens")
	}
	inputs := golden.Inputs(t)
	for _, c := range golden.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			got := c.Transcript(t, program, inputs)
			if *update {
				testenv.WriteFile(t, filepath.Dir(c.Path()), filepath.Base(c.Path()), got)
				return
			}
			want, err := os.ReadFile(c.Path())
			if err != nil {
				t.Fatalf("%v; -update writes it", err)
			}
			if changes := diff.Diff(c.Path(), want, "now", []byte(got)); changes != nil {
				t.Errorf("the output changed; if that is meant, run with -update\n%s", changes)
			}
		})
	}
}

func TestGoldenFilesAndCommandsHaveCases(t *testing.T) {
	cases := golden.Cases(t)
	files, _ := filepath.Glob(filepath.Join(golden.Dir(), "*", "*.golden"))
	for _, file := range files {
		if !slices.ContainsFunc(cases, func(c golden.Case) bool { return c.Path() == file }) {
			t.Errorf("%s has no case; delete it", file)
		}
	}
	for _, cmd := range newRoot(commands).Commands() {
		covers := func(c golden.Case) bool { return strings.HasPrefix(c.Name, cmd.Name()+"/") }
		if cmd.Flags().Lookup("format") != nil && !slices.ContainsFunc(cases, covers) {
			t.Errorf("%s has no golden case", cmd.Name())
		}
	}
}

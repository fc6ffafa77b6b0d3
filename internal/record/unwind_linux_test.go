package record_test

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/internal/testing/testenv"
)

func TestStacksAreWholeWithoutFramePointers(t *testing.T) {
	w, sources := newWorkspace(t), filepath.Join(fixture.Root(), "testdata", "stacks")
	testenv.Run(t, w.dir, "g++", "-O1", "-fomit-frame-pointer", "-pthread", "-o", "threads", filepath.Join(sources, "threads.cc"))
	testenv.Run(t, w.dir, "go", "build", "-o", "goroutines", filepath.Join(sources, "goroutines.go"))
	commands := []string{"-g -e cpu-clock:u ./threads 0.2", "--call-graph dwarf,4096 -e cpu-clock:u ./goroutines"}
	if runtime.GOARCH == "amd64" {
		commands = append(commands, "-g --branch-source software --overhead 50 ./threads 0.2")
	}
	for _, command := range commands {
		w.run("$record " + command)
		recorded := w.summary()
		top, err := new(proflens.Reader).Top(w.path("perf.data"), compare.Options{})
		w.check(err)
		if *recorded.CompleteStacks < 0.95 || *top.CompleteStacks < 0.9 {
			t.Errorf("%s: %v are complete, and %v as read: %+v", command,
				*recorded.CompleteStacks, *top.CompleteStacks, recorded.BrokenStacks)
		}
		if frames := w.run("perf script -F ip,sym"); !strings.Contains(frames, "start_thread") &&
			!strings.Contains(frames, "runtime.goexit") {
			t.Errorf("%s: perf sees no thread's start in %.500s", command, frames)
		}
	}

	w.run("$record --call-graph dwarf,64 -e cpu-clock:u ./threads 0.1")
	top, err := new(proflens.Reader).Top(w.path("perf.data"), compare.Options{})
	w.check(err)
	if s := w.summary(); !s.warns("beyond the part that was copied") || top.BrokenStacks[0].Reason != s.BrokenStacks[0].Reason {
		t.Errorf("recorded %+v, and read %+v", s, top.BrokenStacks)
	}
	w.refused("$record --call-graph dwarf,70000 true", "at most 65528")
}

package record_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/record"
)

const inSoftware = "$record --branch-source software --overhead 20 "

func TestSoftwareBranchesAreAnOrdinaryRecording(t *testing.T) {
	w := newWorkspace(t)
	w.run(inSoftware + "-g ./prog family")
	s := w.expect("in_thread", "in_child", "hot_first", "renamed")
	entries := len(strings.Fields(w.run("perf script -G -F brstack")))
	if *s.BranchSource != record.Software || entries == 0 || int(s.BranchEntries) != entries || s.Software.StoppedSeconds <= 0 {
		t.Errorf("perf sees %d branches; got %+v", entries, s)
	}
	w.expectKept("perf.data", "prog")
	if stdout, _ := w.try(5, "echo in | "+inSoftware+"sh -c 'cat; exit 5'"); stdout != "in\n" {
		t.Errorf("got %q", stdout)
	}
}

func TestAutoFallsBackAndSaysSo(t *testing.T) {
	w := newWorkspace(t)
	if len(pmu.Host.Cores()) > 0 {
		t.Skip("this machine has a PMU")
	}
	w.run("$record -j any,u -e br_inst_retired.near_taken:u ./prog spin")
	if s := w.expect("hot_first"); *s.BranchSource != record.Software || !s.warns("software sampler") || !s.warns("no effect") {
		t.Errorf("got %+v", s)
	}
	w.refused("$record --branch-source hardware true", "no hardware PMU")
	w.refused("$record -j any_call true", "every kind of branch")
}

func TestASeccompFilterLeavesTheSoftwareSampler(t *testing.T) {
	w := newWorkspace(t)
	w.unprivileged()
	for _, flags := range []string{"", "-b"} {
		w.run("./prog seccomp $record --overhead 20 " + flags + " ./prog spin")
		s := w.expect("hot_first")
		if !s.warns("software sampler") || (s.BranchEntries > 0) != (flags != "") || flags == "" && !s.warns("seccomp") {
			t.Errorf("%q: got %+v", flags, s)
		}
	}
}

func TestAFrequencyBeyondTheBudgetDrawsAWarning(t *testing.T) {
	w := newWorkspace(t)
	if w.run(inSoftware + "-F 1000000 ./prog spin"); !w.summary().warns("not 1000000") {
		t.Errorf("got %+v", w.summary())
	}
}

func TestSoftwareSamplerNoticesALibraryInAnothersPlace(t *testing.T) {
	w := newWorkspace(t)
	w.build("first.so", "-shared", "-fPIC")
	w.build("second.so", "-shared", "-fPIC", "-DHOT=hot_second", "-DROUNDS=200001")
	w.run(inSoftware + "./prog plugins ./first.so hot_first ./second.so hot_second")
	w.expect("hot_first", "hot_second")
}

func TestSoftwareSamplerAttachesAndStopsOnASignal(t *testing.T) {
	w := newWorkspace(t)
	target := w.start("./prog await").ready()
	recorder := w.start(fmt.Sprintf("%s -p %d sh -c 'echo ready; read line'", inSoftware, target.Process.Pid)).ready()
	target.proceed().ready()
	recorder.proceed().ends(0)
	w.expect("in_thread", "in_child", "hot_first")
	target.proceed().ends(0)

	recorder = w.start(inSoftware + "./prog linger").ready()
	w.check(recorder.Process.Signal(syscall.SIGINT))
	recorder.ends(128 + int(syscall.SIGINT))
	w.expect("hot_first")
}

package record_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/record"
	"github.com/proflens/proflens/internal/testing/testenv"
)

func TestThreadsForksAndExecsAreFollowed(t *testing.T) {
	w := newWorkspace(t)
	w.run("$record -- ./prog family")
	s := w.expect("in_thread", "in_child", "hot_first", "renamed")
	if len(pmu.Host.Cores()) == 0 && (!strings.HasPrefix(s.Event, "cpu-clock") || !s.warns("no hardware PMU")) {
		t.Errorf("without a PMU: %+v", s)
	}
	if got := w.run("perf report --stdio -q -n --sort cpu | awk '{n += $2} END {print n}'"); got != fmt.Sprintln(s.Samples) {
		t.Errorf("perf report sees %s samples, and the summary %d", got, s.Samples)
	}
}

func TestCallChains(t *testing.T) {
	w := newWorkspace(t)
	w.run("$record -g ./prog family")
	stacks := strings.Join(strings.Fields(w.run("perf script -F ip,sym | awk '{print $2}'")), " ")
	if !strings.Contains(stacks, "in_child family main") {
		t.Errorf("no such chain in %.500s", stacks)
	}
}

func TestEventListsAndRates(t *testing.T) {
	w := newWorkspace(t)
	w.run("$record -e major-faults:u,faults/period=10/u -e task-clock:u -c 1000000 ./prog flood </dev/null")
	s, counts := w.expect(), w.perf("perf.data", "event")
	for _, event := range s.Events {
		if counts[event.Name+":"] != int(event.Samples) {
			t.Errorf("%+v, but perf sees %v", event, counts)
		}
	}
	if faults := s.Events[1].Samples; s.Event != "faults/period=10/u" || faults < 495 || faults > 530 {
		t.Errorf("5,000 faults gave %+v", s)
	}
	w.run("$record -e cpu-clock:up -F 500 ./prog spin")
	if s := w.expect("hot_first"); w.perf("perf.data", "period")["2000000"] != int(s.Samples) {
		t.Error("500 Hz is not a period of 2 ms")
	}
	if w.run("$record -e cpu-clock:u -F 99999999 true"); !w.summary().warns("lowered the frequency") {
		t.Errorf("got %+v", w.summary())
	}
}

func TestStreamsAndStatusAreTheCommands(t *testing.T) {
	w := newWorkspace(t)
	stdout, stderr := w.try(7, `echo in | $proflens record --format csv sh -c 'cat; echo side >&3; exit 7' 3>side`)
	if stdout != "in\n" || string(w.read("side")) != "side\n" || !strings.Contains(stderr, "event,samples") {
		t.Errorf("got %q and %q", stdout, stderr)
	}
	w.try(128+int(syscall.SIGUSR1), `$record sh -c 'kill -USR1 $$'`)
}

func TestAnEarlierRecordingSurvives(t *testing.T) {
	w := newWorkspace(t)
	w.run("echo older > perf.data.old; echo old > perf.data; echo junk > junk; chmod +x junk")
	w.refused("$record ./absent", "no such file")
	w.refused("$record ./junk", "exec format error")
	w.refused("$record -e cylces true", "unknown name")
	w.refused("$record -o absent/x touch ran", "cannot write absent/x")
	w.refused("$proflens record --summary absent/x touch ran", "cannot write absent/x")
	w.refused("ulimit -f 0; $record touch ran", "cannot write perf.data")
	if got := w.run("cat perf.data perf.data.old; ls -A"); got != "old\nolder\njunk\nperf.data\nperf.data.old\nprog\n" {
		t.Errorf("got %q", got)
	}
	if w.run("$record true"); string(w.read("perf.data.old")) != "old\n" {
		t.Error("the old recording is gone")
	}
}

func TestSignalsLeaveACompleteFile(t *testing.T) {
	for _, c := range []struct {
		mode         string
		sent, endsBy syscall.Signal
	}{{"linger", syscall.SIGINT, syscall.SIGINT}, {"linger", syscall.SIGTERM, syscall.SIGTERM},
		{"stubborn", syscall.SIGINT, syscall.SIGTERM}} {
		t.Run(c.mode+" "+c.sent.String(), func(t *testing.T) {
			w := newWorkspace(t)
			recorder := w.start("$record ./prog " + c.mode).ready()
			w.check(recorder.Process.Signal(c.sent))
			recorder.ends(128 + int(c.endsBy))
			if !w.expect("hot_first").Interrupted || !strings.Contains(w.run("perf buildid-list"), "/prog") {
				t.Error("the file is incomplete")
			}
		})
	}
}

func TestAKilledRecorderLeavesAReadableFile(t *testing.T) {
	w := newWorkspace(t)
	recorder := w.start("$record -e cpu-clock:u ./prog linger").ready()
	w.await("perf.data", 6000)
	w.check(recorder.Process.Kill())
	recorder.ends(-1)
	if w.perf("perf.data", "ip,sym")["hot_first"] == 0 {
		t.Error("perf finds no samples")
	}
}

func TestAFullDiskSparesTheCommand(t *testing.T) {
	w := newWorkspace(t)
	stdout, stderr := w.try(2, `ulimit -f 40; $record -N -e cpu-clock:u sh -c './prog spin; ./prog family; echo finished'`)
	if stdout != "finished\n" || !strings.Contains(stderr, "cannot write perf.data") || !strings.Contains(stderr, "can be read") {
		t.Errorf("got %q and %q", stdout, stderr)
	}
	counts := w.perf("perf.data", "ip,sym")
	ours := w.run("$proflens info --format json perf.data")
	if counts["hot_first"] == 0 || !strings.Contains(ours, fmt.Sprintf(`"samples": %d,`, counts[""])) {
		t.Errorf("perf finds %v, and info %s", counts, ours)
	}
}

func TestEveryLostSampleIsCounted(t *testing.T) {
	w := newWorkspace(t)
	recorder := w.start("$record -m 1 -e faults:u -c 1 ./prog flood").ready()
	w.check(recorder.Process.Signal(syscall.SIGSTOP))
	recorder.proceed().ready()
	w.check(recorder.Process.Signal(syscall.SIGCONT))
	recorder.proceed().ends(0)
	if s := w.expect(); s.Lost == 0 || s.Lost+s.Samples < 5000 || s.Lost+s.Samples > 5300 || !s.warns("dropped") {
		t.Errorf("5,000 faults gave %+v", s)
	}
}

func TestAttachEndsWithTheProcessOrTheCommand(t *testing.T) {
	w := newWorkspace(t)
	target := w.start("./prog await").ready()
	recorder := w.start(fmt.Sprintf("$record -p %d", target.Process.Pid))
	w.await("perf.data", 0)
	target.proceed().ready().proceed()
	recorder.ends(0)
	w.expect("in_thread", "in_child", "hot_first")

	target = w.start("./prog await").ready()
	recorder = w.start(fmt.Sprintf("$record -p %d sh -c 'echo ready; read line; exit 3'", target.Process.Pid)).ready()
	target.proceed().ready()
	recorder.proceed().ends(3)
	w.expect("in_thread", "in_child")

	recorder = w.start(fmt.Sprintf("$record -p %d sh -c 'echo ready; read line'", target.Process.Pid)).ready()
	target.proceed().ends(0)
	recorder.ends(0)
	w.refused(fmt.Sprintf("$record -p %d", target.Process.Pid), "no process")
}

func TestThreadsBornWhileAttachingAreCountedOnce(t *testing.T) {
	w := newWorkspace(t)
	target := w.start("./prog breed").ready()
	recorder := w.start(fmt.Sprintf("$record -e faults:u -c 1 -m 1024 -p %d", target.Process.Pid))
	w.await("perf.data", 0)
	target.proceed()
	recorder.ends(0)
	got := w.run("perf script -F tid,ip,sym | awk '$3 == \"fault\" {n[$1]++} END {for (t in n) print n[t]}' | sort | uniq -c")
	got = strings.Join(strings.Fields(got), " ")
	if got != "200 100" {
		t.Errorf("want 200 threads with 100 faults each, got %s", got)
	}
}

func TestUnprivileged(t *testing.T) {
	w := newWorkspace(t)
	if level, _ := pmu.Host.Sysctl("kernel.perf_event_paranoid"); level != 2 {
		t.Skip("kernel.perf_event_paranoid is not 2")
	}
	w.unprivileged()
	w.run("$record -g ./prog family")
	if s := w.expect("in_thread", "in_child", "hot_first"); !strings.HasSuffix(s.Event, ":u") || s.warns("copy") {
		t.Errorf("got %+v", s)
	}
	w.refused("$record -e cpu-clock:k true", "perf_event_paranoid=1")
	w.refused("$record -a true", "perf_event_paranoid=0")
	w.refused("ulimit -l 0; $record -m 65536 true", "locked-memory limit")
	if w.user != nil {
		w.refused(fmt.Sprintf("$record -p %d true", os.Getpid()), "another user")
	}
	w.refused("./prog seccomp $record -e page-faults true", "seccomp filter")
}

func TestRepeat(t *testing.T) {
	w := newWorkspace(t)
	w.run("$record --repeat 3 -o runs ./prog spin; echo line > input")
	if got := w.run("$record --repeat 2 -o runs cat < input; ls runs"); got != "line\nline\n"+
		"run-001.data\nrun-001.data.old\nrun-002.data\nrun-002.data.old\nrun-003.data.old\n" {
		t.Errorf("got %q", got)
	}
	if s := w.summary(); len(s.Runs) != 2 || s.Samples != s.Runs[0].Samples+s.Runs[1].Samples {
		t.Errorf("got %+v", s)
	}
	if w.try(1, "$record --repeat 3 -o failing false"); !w.summary().warns("stopped after run 1 of 3") {
		t.Errorf("got %+v", w.summary())
	}
}

func TestRunInProcess(t *testing.T) {
	w := newWorkspace(t)
	options := record.Options{Command: []string{"sh", "-c", "cat; echo $WORD; ./prog spin"}, Dir: w.dir, Env: []string{"WORD=env"},
		BuildIDDir: w.path(".debug")}
	for _, name := range []string{"a", "b", "c"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, options := &workspace{T: t, dir: w.dir}, options
			var stdout bytes.Buffer
			options.Output, options.Stdin, options.Stdout = w.path(name), strings.NewReader(name), &stdout
			result, err := record.Run(t.Context(), options)
			w.check(err)
			pids := w.run("perf script -F comm,pid -i " + name + " | awk '$1 == \"prog\" {print $2}' | sort -u")
			if stdout.String() != name+"env\n" || result.Samples == 0 || strings.Count(pids, "\n") != 1 {
				t.Errorf("got %q, %+v, processes %q", &stdout, result, pids)
			}
		})
	}
}

func TestCancellingKillsTheCommand(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	result, err := record.Run(ctx, record.Options{Command: []string{testenv.Tool(t, "sleep"), "600"}, Output: os.DevNull, NoCache: true})
	if !errors.Is(err, context.Canceled) || result.ExitStatus != 128+int(syscall.SIGKILL) {
		t.Errorf("got %+v, %v", result, err)
	}
}

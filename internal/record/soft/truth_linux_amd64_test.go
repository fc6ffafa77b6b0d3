package soft

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/perf/proc"
	"github.com/proflens/proflens/internal/record/sampler"
	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/internal/testing/testenv"
)

var bursts = flag.Int("bursts", 2, "how many bursts of each program TestTruth checks")

const busyPython = `import json, re
while True:
    rows = [{"id": i, "name": "item-%d" % (i * 7919 % 10007), "x": i / 7} for i in range(500)]
    rows = sorted(json.loads(json.dumps(rows)), key=lambda row: row["name"])
    re.sub(r"item-(\d+)", r"<\1>", " ".join(row["name"] for row in rows)).upper().split()`

// build compiles a file of testdata once for each content. The output's path follows the arguments.
func build(t *testing.T, compiler, source string, args ...string) string {
	t.Helper()
	source, compiler = filepath.Join("testdata", source), testenv.Tool(t, compiler)
	content, err := os.ReadFile(source)
	if err != nil {
		t.Fatal(err)
	}
	path, err := fixture.Cached("subject", fmt.Sprint(string(content), args), func(path string) error {
		if output, err := exec.Command(compiler, append(args, "-o", path, source)...).CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, output)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func buildC(t *testing.T, source string) string {
	return build(t, "gcc", source, "-O1", "-fno-builtin", "-fno-omit-frame-pointer", "-pthread", "-Wl,--no-as-needed", "-lm")
}

// TestTruth predicts bursts of real programs, and then single-steps them.
func TestTruth(t *testing.T) {
	withLibc := func(tunables string) func(*testing.T) []string {
		return func(t *testing.T) []string {
			return []string{"env", "GLIBC_TUNABLES=glibc.cpu.hwcaps=" + tunables, buildC(t, "libc.c")}
		}
	}
	for name, program := range map[string]func(*testing.T) []string{
		"Duktape": func(t *testing.T) []string {
			return []string{testenv.Duktape(t), fixture.Workload("field.js"), "1000000"}
		},
		"Python": func(t *testing.T) []string { return []string{testenv.Tool(t, "python3.11d"), "-c", busyPython} },
		"gzip": func(t *testing.T) []string {
			python := testenv.Tool(t, "python3.11d")
			return []string{testenv.Tool(t, "gzip"), "-9c", python, python, python, python}
		},
		"Go":         func(t *testing.T) []string { return []string{build(t, "go", "gowork/main.go", "build"), "1000000"} },
		"Rust":       func(t *testing.T) []string { return []string{build(t, "rustc", "work.rs", "-O")} },
		"glibc":      withLibc(""),
		"glibc-AVX2": withLibc("-AVX512F,-AVX512VL"),
		"glibc-SSE":  withLibc("-AVX512F,-AVX512VL,-AVX2,-AVX,-FMA,-AVX_Fast_Unaligned_Load"),
	} {
		t.Run(name, func(t *testing.T) {
			o := &oracle{ends: map[string]int{}}
			o.arch, _ = newArchitecture(&o.remote)
			if err := o.examine(program(t)); err != nil {
				t.Fatal(err)
			}
			t.Logf("%s %d of %d branches are real; %d of %d bursts complete: %v", name, o.right, o.predicted, o.ends[complete], o.bursts,
				o.ends)
			if o.right*1000 < o.predicted*999 {
				t.Errorf("too many are wrong: %q", o.mistakes)
			}
		})
	}
}

type oracle struct {
	arch                     architecture
	remote                   remote
	bursts, predicted, right int
	ends                     map[string]int
	mistakes                 []string
}

func (o *oracle) examine(program []string) error {
	cmd := exec.Command(program[0], program[1:]...)
	if err := cmd.Start(); err != nil {
		return err
	}
	defer cmd.Wait()         //nolint:errcheck // it was killed
	defer cmd.Process.Kill() //nolint:errcheck // it is our child
	for range 10_000 {
		if proc.CPUTime(cmd.Process.Pid) > 30*time.Millisecond {
			break
		}
		time.Sleep(time.Millisecond)
	}
	for tries := 0; o.bursts < *bursts || o.predicted < 200**bursts; tries++ {
		if tries > 1000**bursts {
			return fmt.Errorf("%s gave too few branches: %v", program[0], o.ends)
		}
		time.Sleep(3 * time.Millisecond)
		if err := onDisposableThread(func() error { return o.freezeAndCheck(cmd.Process.Pid) }); err != nil {
			return err
		}
	}
	return nil
}

// freezeAndCheck stops every thread. In the time that single steps take, the
// others would change far more than they can during a real burst.
func (o *oracle) freezeAndCheck(pid int) error {
	held := map[int]unix.Signal{}
	defer func() {
		for tid, signal := range held {
			_ = ptrace(unix.PTRACE_DETACH, tid, 0, uintptr(signal))
		}
	}()
	for count := -1; count != len(held); {
		count = len(held)
		for _, tid := range proc.Threads(pid) {
			if ptrace(unix.PTRACE_SEIZE, tid, 0, 0) == nil && ptrace(unix.PTRACE_INTERRUPT, tid, 0, 0) == nil {
				status, _ := waitFor(tid, 0)
				held[tid] = 0
				if status>>16 == 0 {
					held[tid] = status.StopSignal()
				}
			}
		}
	}
	for tid, signal := range held {
		if regs, ok := o.arch.read(tid); signal == 0 && ok && !regs.inSystemCall() {
			b := o.arch.beginBurst(standardBurst, nil)
			b.advance()
			ahead := b.outcome()
			predicted, end := beforeVDSO(pid, ahead.branches), ahead.end
			o.ends[end]++
			o.bursts++
			o.predicted += len(predicted)
			var err error
			held[tid], err = o.follow(tid, regs, predicted)
			return err
		}
	}
	return nil
}

// beforeVDSO drops what follows a reading of the clock, whose data the kernel changes while a thread is stepped.
func beforeVDSO(pid int, branches []sampler.Branch) []sampler.Branch {
	for m := range proc.Mappings(fmt.Sprint(pid), unix.PROT_EXEC) {
		within := func(b sampler.Branch) bool { return b.From-m.Start < m.Length }
		if first := slices.IndexFunc(branches, within); m.Path == "[vdso]" && first >= 0 {
			return branches[:first]
		}
	}
	return branches
}

// follow single-steps a thread for as long as it does what was predicted. It
// returns a signal that it held back.
func (o *oracle) follow(tid int, regs registers, predicted []sampler.Branch) (held unix.Signal, err error) {
	for len(predicted) > 0 {
		from, code := regs.ip, make([]byte, x86.MaxLen)
		o.remote.ReadMemory(from, code)
		if err := ptrace(unix.PTRACE_SINGLESTEP, tid, 0, 0); err != nil {
			return held, err
		}
		status, err := waitFor(tid, 0)
		var alive bool
		regs, alive = o.arch.read(tid)
		if err != nil || !alive {
			return held, fmt.Errorf("lost the thread, with status %#x", status)
		} else if status.StopSignal() != unix.SIGTRAP {
			held = status.StopSignal()
			continue
		}
		in, _ := x86.Decode(code)
		taken := (sampler.Branch{From: from, To: regs.ip})
		switch {
		case taken == predicted[0]:
			o.right, predicted = o.right+1, predicted[1:]
		case taken.To != from+uint64(in.Len) && taken.To != from || in.Branch.AlwaysTaken(): // rep stays in place
			o.mistakes = append(o.mistakes, fmt.Sprintf("predicted %x, but took %x", predicted[0], taken))
			return held, nil
		}
	}
	return held, nil
}

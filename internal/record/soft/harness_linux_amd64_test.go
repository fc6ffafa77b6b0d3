package soft

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/record/sampler"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// A bench runs commands in a folder that is also their HOME.
type bench struct {
	*testing.T
	dir, proflens, subject string
	// forbidden are the system calls that a seccomp filter denies the recorder.
	forbidden []int
}

func newBench(t *testing.T, forbidden ...int) *bench {
	return &bench{T: t, dir: t.TempDir(), proflens: testenv.Proflens(t), subject: buildC(t, "subject.c"), forbidden: forbidden}
}

// inBothModes tests with timers, and as in a container, where threads must be interrupted.
func inBothModes(t *testing.T, test func(*bench)) {
	t.Run("timers", func(t *testing.T) { test(newBench(t)) })
	t.Run("interrupts", func(t *testing.T) { test(newBench(t, unix.SYS_PERF_EVENT_OPEN)) })
}

func (b *bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(b.Context(), 2*time.Minute)
	b.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = b.dir, append(cmd.Environ(), "HOME="+b.dir), time.Second
	return cmd
}

// record samples far more often than by default, to provoke whatever can go wrong.
func (b *bench) record(args ...string) *exec.Cmd {
	var line []string
	for _, number := range b.forbidden {
		line = append(line, b.subject, "forbid", strconv.Itoa(number))
	}
	line = append(line, b.proflens, "record", "--branch-source", "software", "--overhead", "40", "-N", "--summary", "summary.json")
	return b.command(append(line, args...)...)
}

// A server is the subject in its mode of that name.
type server struct {
	*bench
	cmd    *exec.Cmd
	pid    int
	input  io.Closer
	output *bufio.Reader
}

func (b *bench) serve(cmd *exec.Cmd) *server {
	input, err := cmd.StdinPipe()
	b.check(err)
	output, err := cmd.StdoutPipe()
	b.check(err)
	b.check(cmd.Start())
	s := &server{bench: b, cmd: cmd, input: input, output: bufio.NewReader(output)}
	b.Cleanup(func() { _ = cmd.Wait() })
	line, _ := s.output.ReadString('\n')
	s.pid, err = strconv.Atoi(strings.TrimSpace(line))
	b.check(err)
	return s
}

func (s *server) finishesUndisturbed() {
	s.Helper()
	s.input.Close()
	if rest, _ := io.ReadAll(s.output); string(rest) != "done\n" {
		s.Errorf("the program went on to print %q", rest)
	}
}

// A collector is a sink that keeps everything.
type collector struct {
	samples []sampler.Sample
	// enough, if set, is called at the twentieth sample.
	enough func()
}

func (*collector) Begin() error        { return nil }
func (*collector) Exec(int)            {}
func (*collector) Fork(_, _, _, _ int) {}
func (*collector) Exit(_, _ int)       {}

func (c *collector) Sample(s *sampler.Sample) {
	kept := *s
	kept.Branches, kept.Callers = slices.Clone(s.Branches), slices.Clone(s.Callers)
	c.samples = append(c.samples, kept)
	if len(c.samples) == 20 && c.enough != nil {
		c.enough()
	}
}

func (b *bench) collect(options Options, args ...string) ([]sampler.Sample, Result) {
	var sink collector
	result, err := Run(b.Context(), sampler.Target{Command: exec.Command(args[0], args[1:]...)}, options, &sink)
	b.check(err)
	return sink.samples, result
}

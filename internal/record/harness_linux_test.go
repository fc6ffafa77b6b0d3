package record_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/proflens/proflens/internal/record"
	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// A workspace is a folder, also used as HOME, that holds testdata/program.c as ./prog.
type workspace struct {
	*testing.T
	dir string
	// user is nil for the test's own.
	user *syscall.Credential
}

func newWorkspace(t *testing.T) *workspace {
	t.Parallel()
	w := &workspace{T: t, dir: t.TempDir()}
	w.build("prog")
	return w
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workspace) read(path string) []byte {
	w.Helper()
	if !filepath.IsAbs(path) {
		path = w.path(path)
	}
	content, err := os.ReadFile(path)
	w.check(err)
	return content
}

func (w *workspace) build(name string, flags ...string) {
	w.Helper()
	source := filepath.Join(fixture.Root(), "internal/record/testdata/program.c")
	gcc := testenv.Tool(w, "gcc")
	built, err := fixture.Cached("program", fmt.Sprint(flags, string(w.read(source))), func(path string) error {
		return exec.Command(gcc, append([]string{"-O0", "-g", "-pthread", "-Wl,--build-id", "-o", path, source}, flags...)...).Run()
	})
	w.check(err)
	// A descriptor for writing here could leak into a parallel test's child, and make the file busy.
	testenv.Run(w, w.dir, "cp", built, name)
}

// unprivileged makes later commands run as nobody, if the test is root.
func (w *workspace) unprivileged() {
	if os.Getuid() == 0 {
		w.user = &syscall.Credential{Uid: 65534, Gid: 65534}
		w.check(os.Chmod(filepath.Dir(w.dir), 0o755))
		w.check(os.Chmod(w.dir, 0o777))
	}
}

// shell prepares a script in which $record is the command under test, with its summary in summary.json.
func (w *workspace) shell(script string) *exec.Cmd {
	cmd := exec.CommandContext(w.Context(), "sh", "-c", script)
	cmd.Dir = w.dir
	cmd.Env = append(os.Environ(), "HOME="+w.dir, "DEBUGINFOD_URLS=", "proflens="+testenv.Proflens(w),
		"record="+testenv.Proflens(w)+" record --summary summary.json")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: w.user, Setsid: true}
	cmd.WaitDelay = time.Second
	return cmd
}

// try runs a script and checks its exit status. It returns stdout and stderr.
func (w *workspace) try(status int, script string) (string, string) {
	w.Helper()
	cmd := w.shell(script)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		w.Fatalf("%s: %v, want status %d\n%s%s", script, err, status, &stdout, &stderr)
	}
	return stdout.String(), stderr.String()
}

func (w *workspace) run(script string) string {
	w.Helper()
	stdout, _ := w.try(0, script)
	return stdout
}

func (w *workspace) refused(script, cause string) {
	w.Helper()
	if _, stderr := w.try(2, script); !strings.Contains(stderr, cause) {
		w.Errorf("%s: want %q in\n%s", script, cause, stderr)
	}
}

type summary struct {
	record.Result
	Warnings []string `json:"warnings"`
}

func (s summary) warns(text string) bool {
	return strings.Contains(strings.Join(s.Warnings, "\n"), text)
}

func (w *workspace) summary() (s summary) {
	w.Helper()
	w.check(json.Unmarshal(w.read("summary.json"), &s))
	return s
}

// perf counts the samples of a file by the fields that perf script prints. It allows no complaint.
func (w *workspace) perf(file, fields string) map[string]int {
	w.Helper()
	stdout, stderr := w.try(0, fmt.Sprintf("%s script -f -G -i %s -F %s", testenv.Tool(w, "perf"), file, fields))
	if stderr != "" && !strings.Contains(stderr, "lost") {
		w.Errorf("perf script: %s", stderr)
	}
	counts := map[string]int{}
	for line := range strings.Lines(stdout) {
		counts[""]++
		for word := range strings.FieldsSeq(line) {
			counts[word]++
		}
	}
	return counts
}

// expect checks that perf sees the summary's count, and that each function had a fair part of it.
func (w *workspace) expect(functions ...string) summary {
	w.Helper()
	s, counts := w.summary(), w.perf("perf.data", "comm,ip,sym")
	if counts[""] != int(s.Samples) {
		w.Errorf("perf sees %d samples, and the summary %d", counts[""], s.Samples)
	}
	for _, function := range functions {
		if counts[function] == 0 || counts[function] < counts[""]/20 {
			w.Errorf("%s has %d of %d samples", function, counts[function], counts[""])
		}
	}
	return s
}

// A child is a script that says "ready" and then waits for a line.
type child struct {
	*exec.Cmd
	w      *workspace
	input  io.WriteCloser
	output *bufio.Reader
}

func (w *workspace) start(script string) *child {
	w.Helper()
	c := &child{Cmd: w.shell("exec " + script), w: w}
	input, err := c.StdinPipe()
	w.check(err)
	output, err := c.StdoutPipe()
	w.check(err)
	c.input, c.output = input, bufio.NewReader(output)
	w.check(c.Start())
	w.Cleanup(func() { _ = c.Wait() })
	return c
}

func (c *child) ready() *child {
	c.w.Helper()
	if line, err := c.output.ReadString('\n'); line != "ready\n" {
		c.w.Fatalf("got %q, %v", line, err)
	}
	return c
}

func (c *child) proceed() *child {
	_, err := io.WriteString(c.input, "\n")
	c.w.check(err)
	return c
}

func (c *child) ends(status int) {
	c.w.Helper()
	if err := c.Wait(); c.ProcessState.ExitCode() != status {
		c.w.Fatalf("got %v, want status %d", err, status)
	}
}

// await waits until a file has reached a size.
func (w *workspace) await(name string, size int64) {
	w.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if info, err := os.Stat(w.path(name)); err == nil && info.Size() >= size {
			return
		}
	}
	w.Fatalf("%s never had %d bytes", name, size)
}

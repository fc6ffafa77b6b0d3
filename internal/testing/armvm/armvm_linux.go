// Package armvm boots an emulated arm64 machine that has a PMU, and runs commands in it.
//
// QEMU emulates the PMU, and Debian's kernel drives it. The machine's clock
// follows the instructions that it runs, so a busy host does not disturb it.
package armvm

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/proflens/proflens/internal/testing/armvm/protocol"
	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/internal/testing/testenv"
)

const kernel = "/usr/lib/debian-installer/images/12/arm64/text/debian-installer/arm64/linux"

// A Machine runs one command at a time.
type Machine struct {
	requests io.Writer
	console  *bufio.Reader
}

// Go runs a go command in the checkout, to build for the machine, and returns all that it prints.
func Go(t *testing.T, args ...string) string {
	t.Helper()
	const script = `GOOS=linux GOARCH=arm64 CGO_ENABLED=0 go "$@" 2>&1`
	return testenv.Run(t, fixture.Root(), "sh", append([]string{"-c", script, "sh"}, args...)...)
}

// Boot starts a machine whose files are those under root, which must have a folder "work". It stops with the test.
func Boot(t *testing.T, root string) *Machine {
	t.Helper()
	qemu, initrd := testenv.Tool(t, "qemu-system-aarch64"), filepath.Join(t.TempDir(), "initrd")
	Go(t, "build", "-ldflags=-s", "-o", filepath.Join(root, "init"), "./internal/testing/armvm/agent")
	testenv.Run(t, root, "sh", "-c", `find . | "$0" --quiet -o -H newc > "$1"`, testenv.Tool(t, "cpio"), initrd)

	// The PMU counts instructions only with -icount.
	cmd := exec.Command(qemu, "-accel", "tcg", "-icount", "shift=0", "-M", "virt",
		"-cpu", "neoverse-n1,pmu=on", "-m", "1G", "-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-kernel", testenv.File(t, kernel), "-initrd", initrd, "-append", "console=ttyAMA0 quiet panic=-1 cryptomgr.notests")
	cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	requests, err := cmd.StdinPipe()
	check(t, err)
	console, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	m := &Machine{requests, bufio.NewReader(console)}
	m.receive(t)
	return m
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (m *Machine) receive(t *testing.T) (reply protocol.Reply) {
	t.Helper()
	for printed := ""; ; {
		line, err := m.console.ReadString('\n')
		if err != nil {
			t.Fatalf("the machine has stopped: %v\n%s", err, printed)
		}
		if text, ok := strings.CutPrefix(line, protocol.Prefix); ok {
			check(t, json.Unmarshal([]byte(text), &reply))
			return reply
		}
		printed += line
	}
}

// Ask sends a request, and ends the test unless its status is the one wanted.
func (m *Machine) Ask(t *testing.T, request protocol.Request, status int) protocol.Reply {
	t.Helper()
	check(t, json.NewEncoder(m.requests).Encode(request))
	reply := m.receive(t)
	if reply.Status != status {
		t.Fatalf("%s%s: status %d, want %d\n%s%s", fmt.Sprint(request.Args), request.File, reply.Status, status, reply.Output, reply.Errors)
	}
	return reply
}

// ReadFile returns one of the machine's files.
func (m *Machine) ReadFile(t *testing.T, path string) []byte {
	t.Helper()
	compressed, err := gzip.NewReader(bytes.NewReader(m.Ask(t, protocol.Request{File: path}, 0).Output))
	check(t, err)
	content, err := io.ReadAll(compressed)
	check(t, err)
	return content
}

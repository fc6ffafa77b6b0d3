// Agent is the emulated machine's first process. It does what the host asks on the console.
package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/testing/armvm/protocol"
)

func check(err error) {
	if err != nil {
		log.Fatal(err) // the kernel panics, and QEMU exits
	}
}

func main() {
	for dir, kind := range map[string]string{"/proc": "proc", "/sys": "sysfs", "/dev": "devtmpfs", "/tmp": "tmpfs"} {
		check(os.MkdirAll(dir, 0o755))
		check(unix.Mount(kind, dir, kind, 0, ""))
	}
	check(os.Chmod("/", 0o755))
	check(os.Chmod("/work", 0o777))
	check(os.Chdir("/work"))
	console, err := unix.IoctlGetTermios(0, unix.TCGETS)
	check(err)
	console.Lflag, console.Iflag, console.Oflag = 0, 0, 0
	check(unix.IoctlSetTermios(0, unix.TCSETS, console))

	var reply protocol.Reply
	for requests := json.NewDecoder(os.Stdin); ; {
		line, err := json.Marshal(reply)
		check(err)
		fmt.Printf("\n%s%s\n", protocol.Prefix, line)
		var request protocol.Request
		check(requests.Decode(&request))
		reply = serve(request)
	}
}

func serve(request protocol.Request) protocol.Reply {
	var stdout, stderr bytes.Buffer
	var err error
	status := -1
	switch {
	case request.Args != nil:
		cmd := exec.Command(request.Args[0], request.Args[1:]...)
		cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
		cmd.Env = []string{"HOME=/tmp/" + fmt.Sprint(request.User), "PATH=/bin"}
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Credential: &syscall.Credential{Uid: request.User, Gid: request.User}, AmbientCaps: request.Capabilities,
		}
		err = cmd.Run()
		status = cmd.ProcessState.ExitCode()
	case request.Content != nil:
		err = os.WriteFile(request.File, request.Content, 0o644)
	default:
		var content []byte
		content, err = os.ReadFile(request.File)
		compressed := gzip.NewWriter(&stdout)
		_, _ = compressed.Write(content) // a buffer takes all
		compressed.Close()
	}
	if err == nil {
		status = 0
	} else {
		fmt.Fprintln(&stderr, err)
	}
	return protocol.Reply{Status: status, Output: stdout.Bytes(), Errors: stderr.Bytes()}
}

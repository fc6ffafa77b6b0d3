package watch

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A call is the start of the kernel's struct ptrace_syscall_info.
type call struct {
	op     uint8
	_      [23]byte
	number uint64
	args   [6]uint64
}

// legacyOpen is open on x86-64, which musl still calls.
const legacyOpen = 2

func (w *watcher) onSystemCall(tid int, t *thread) {
	var c call
	_, _,
		_ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(tid), unsafe.Sizeof(c), uintptr(unsafe.Pointer(&c)), 0, 0)
	if c.op != unix.PTRACE_SYSCALL_INFO_ENTRY {
		if t.call.number == unix.SYS_MMAP && t.call.args[2]&unix.PROT_EXEC != 0 && t.call.args[3]&unix.MAP_ANONYMOUS == 0 {
			w.noteCode(tid, w.traps.plant)
		}
		t.call = call{}
		return
	}
	t.call = c
	switch {
	case c.number == unix.SYS_OPENAT:
		w.files.note(tid, int(int32(c.args[0])), readPath(tid, c.args[1]), c.args[2])
	case c.number == legacyOpen && runtime.GOARCH == "amd64":
		w.files.note(tid, unix.AT_FDCWD, readPath(tid, c.args[0]), c.args[1])
	case c.number == unix.SYS_EXECVE:
		w.files.note(tid, unix.AT_FDCWD, readPath(tid, c.args[0]), unix.O_RDONLY)
	}
}

func readPath(tid int, address uint64) string {
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", tid))
	if err != nil {
		return ""
	}
	defer memory.Close()
	buffer := make([]byte, unix.PathMax)
	n, _ := memory.ReadAt(buffer, int64(address)) // short at the end of a mapping
	path, _, _ := bytes.Cut(buffer[:n], []byte{0})
	return string(path)
}

// files are the paths that were asked for.
type files struct {
	order   []string
	written map[string]bool
}

func (f *files) note(tid, dir int, path string, flags uint64) {
	if path == "" || flags&(unix.O_DIRECTORY|unix.O_PATH) != 0 {
		return
	}
	if !filepath.IsAbs(path) {
		link := fmt.Sprintf("/proc/%d/fd/%d", tid, dir)
		if dir == unix.AT_FDCWD {
			link = fmt.Sprintf("/proc/%d/cwd", tid)
		}
		from, _ := os.Readlink(link)
		path = from + "/" + path
	}
	if !strings.Contains(path, "/../") { // which may leave a link
		path = filepath.Clean(path)
	}
	written, known := f.written[path]
	if !known {
		f.order = append(f.order, path)
	}
	f.written[path] = written || flags&unix.O_ACCMODE != unix.O_RDONLY
}

func (f *files) read() []string {
	return slices.DeleteFunc(f.order, func(path string) bool {
		return f.written[path] || strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/sys/") ||
			strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/dev/shm/")
	})
}

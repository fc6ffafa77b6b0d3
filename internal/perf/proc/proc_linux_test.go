package proc

import (
	"debug/elf"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestParseMapping(t *testing.T) {
	const line = "7f00-7f80 r--s 00001000 fe:01 42      /a  b/c\\012d (deleted)\n"
	m, ok := ParseMapping(line, unix.PROT_READ)
	if !ok || m.Start != 0x7f00 || m.Length != 0x80 || m.Offset != 0x1000 || m.File.Major != 0xfe || m.File.Inode != 42 ||
		m.Flags != unix.MAP_SHARED || m.Path != "/a  b/c\nd (deleted)" {
		t.Errorf("got %+v, %v", m, ok)
	}
	if _, ok := ParseMapping(line, unix.PROT_EXEC); ok {
		t.Error("data passed for code")
	}
}

func TestParseKernelSymbol(t *testing.T) {
	for line, want := range map[string]KernelSymbol{
		"ffff1000 T _text\n":       {0xffff1000, 'T', "_text", ""},
		"00000000 t init\t[snd]\n": {0, 't', "init", "snd"},
		"ffff1000 T":               {},
		"no symbol here":           {},
	} {
		if got, ok := ParseKernelSymbol(line); got != want || ok != (want.Name != "") {
			t.Errorf("%q: got %+v, %v", line, got, ok)
		}
	}
}

func TestOwnProcess(t *testing.T) {
	pid := os.Getpid()
	if s := ReadStatus(pid); s.PID != pid || s.Parent != os.Getppid() || s.UID != os.Getuid() || s.PeakKilobytes == 0 || s.Ended() {
		t.Errorf("got %+v", s)
	}
	if threads := Threads(pid); !slices.Contains(threads, pid) {
		t.Errorf("the threads are %v", threads)
	}
	if image, err := VDSO(); !strings.HasPrefix(string(image), elf.ELFMAG) {
		t.Errorf("the vDSO has %d bytes: %v", len(image), err)
	}
	if _, named := Name(-1); named || !ReadStatus(-1).Ended() {
		t.Error("a thread that does not exist was found")
	}
}

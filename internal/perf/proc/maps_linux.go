package proc

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/perfevent"
)

// Mappings yields, in order of address, the mappings that allow some access, such as
// PROT_EXEC, as the kernel's records would give them. The task is an ID or "self".
func Mappings(task string, access uint32) iter.Seq[perfevent.Mmap] {
	return func(yield func(perfevent.Mmap) bool) {
		text, _ := os.ReadFile("/proc/" + task + "/maps")
		for line := range strings.Lines(string(text)) {
			if m, ok := ParseMapping(line, access); ok && !yield(m) {
				return
			}
		}
	}
}

// ParseMapping reads "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH", if it allows the access.
func ParseMapping(line string, access uint32) (m perfevent.Mmap, ok bool) {
	fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 6)
	if len(fields) < 5 || len(fields[1]) != 4 {
		return m, false
	}
	for i, bit := range []uint32{unix.PROT_READ, unix.PROT_WRITE, unix.PROT_EXEC} {
		if fields[1][i] != '-' {
			m.Prot |= bit
		}
	}
	if m.Prot&access == 0 { // before the dear part, since a sampled thread may be waiting
		return m, false
	}
	var start, end, offset uint64
	var file perfevent.FileID
	_, err := fmt.Sscanf(line, "%x-%x %s %x %x:%x %d", &start, &end, new(string), &offset, &file.Major, &file.Minor, &file.Inode)
	if err != nil || end <= start {
		return m, false
	}
	m.Misc, m.Start, m.Length, m.Offset, m.File, m.Flags = perfevent.MiscUser, start, end-start, offset, file, unix.MAP_PRIVATE
	if fields[1][3] == 's' {
		m.Flags = unix.MAP_SHARED
	}
	if len(fields) == 6 {
		m.Path = strings.ReplaceAll(strings.TrimLeft(fields[5], " "), `\012`, "\n")
	}
	if m.Path == "" || strings.HasPrefix(m.Path, "[anon:") {
		m.Path, m.Offset = "//anon", m.Start
	}
	if len(m.Path) > unix.PathMax {
		m.Path = "//toolong"
	}
	return m, true
}

// VDSO reads the vDSO that every 64-bit process shares.
func VDSO() ([]byte, error) {
	memory, err := os.Open("/proc/self/mem")
	if err != nil {
		return nil, err
	}
	defer memory.Close()
	for m := range Mappings("self", unix.PROT_EXEC) {
		if m.Path == "[vdso]" {
			image := make([]byte, m.Length)
			n, err := memory.ReadAt(image, int64(m.Start))
			return image[:n], err
		}
	}
	return nil, errors.New("this process has no vDSO")
}

package profile

import (
	"path"
	"strings"
	"time"
)

// A Mapping is a range of a process's addresses and the file behind it.
// Where a format names only the file, Start and End are 0.
type Mapping struct {
	// Path is the name as recorded, such as "/usr/bin/node", "//anon" or "[vdso]".
	Path       string
	Start, End uint64
	// Offset is the offset in the file of the byte at Start.
	Offset uint64
	// PID is the process that made the mapping. Its children may share it.
	PID int
	// Kernel is set for the kernel and its modules.
	Kernel bool

	// BuildID is in lower-case hex, or empty. Old recordings pad it with zeros.
	BuildID string
	// BuildIDAtMap is set when BuildID was taken from the very file that was
	// mapped. Otherwise it was read from Path later, and may be another file's.
	BuildIDAtMap bool
	// File identifies the mapped file on the recorded machine. It is zero if unknown.
	File FileID
	// Fingerprint is a digest of the very file that was mapped, where the
	// recorder took one. It tells apart files that have one build ID, or none.
	Fingerprint string
	// Age is how long the mapping had existed, at least, when the recording
	// ended. A file written after Profile.RecordedBy less Age is not this one.
	Age time.Duration

	// SplitFrom is the whole mapping, when this is a piece left over after
	// another one was placed on top of it.
	SplitFrom *Mapping
	// CopyOf is set on anonymous or memfd code that stands where a file's text
	// was or would be, as after a move onto huge pages. It maps the same
	// addresses to that file.
	CopyOf *Mapping
	// Doubt says why the addresses may not belong to this mapping, if so.
	Doubt string
}

// A FileID is a file's device and inode.
type FileID struct {
	Major, Minor      uint32
	Inode, Generation uint64
}

// FileOffset turns an address within the mapping into an offset in its file.
func (m *Mapping) FileOffset(address uint64) uint64 { return address - m.Start + m.Offset }

// Anonymous reports whether the mapping is memory with no file behind it.
func (m *Mapping) Anonymous() bool {
	for _, prefix := range [...]string{"//anon", "/anon_hugepage", "/dev/zero", "/SYSV", "[anon", "[heap]", "[stack"} {
		if strings.HasPrefix(m.Path, prefix) {
			return true
		}
	}
	return false
}

// DSO is the short name by which reports group the mapping. It is "[unknown]"
// for a nil mapping.
func (m *Mapping) DSO() string {
	switch {
	case m == nil || m.Path == "":
		return "[unknown]"
	case m.CopyOf != nil:
		return m.CopyOf.DSO()
	case strings.HasPrefix(m.Path, "["):
		// The kernel's own name ends in its reference symbol: "[kernel.kallsyms]_text".
		if end := strings.IndexByte(m.Path, ']'); end > 0 && m.Kernel {
			return m.Path[:end+1]
		}
		return m.Path
	case m.Path == "//anon":
		return m.Path
	case m.Kernel && strings.Contains(path.Base(m.Path), ".ko"):
		// perf and kallsyms know a module as "[snd_hda]", not as snd-hda.ko.xz.
		module, _, _ := strings.Cut(path.Base(m.Path), ".ko")
		return "[" + strings.ReplaceAll(module, "-", "_") + "]"
	default:
		return path.Base(strings.TrimSuffix(m.Path, " (deleted)"))
	}
}

package record

import (
	"encoding/hex"
	"fmt"
	"iter"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/proc"
	"github.com/proflens/proflens/internal/record/sampler"
)

const deletedSuffix = " (deleted)"

// A version changes when a file is replaced or written to.
type version struct {
	device, inode uint64
	size          int64
	modified      unix.Timespec
}

func versionOf(stat *unix.Stat_t) version { return version{stat.Dev, stat.Ino, stat.Size, stat.Mtim} }

// A located file is the one that a record describes.
type located struct {
	file    *os.File
	version version
}

// locate opens the very file that was mapped. It returns a nil file if that is gone.
func locate(m *perfevent.Mmap) located {
	for path, inUse := range candidatePaths(m) {
		var stat unix.Stat_t
		// Merely opening a device or a pipe can have effects.
		if unix.Stat(path, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
			continue
		}
		file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
		if err != nil {
			continue
		}
		if unix.Fstat(int(file.Fd()), &stat) == nil && isMapped(m, file, &stat, inUse) {
			return located{file, versionOf(&stat)}
		}
		_ = file.Close()
	}
	return located{}
}

// candidatePaths yields the paths that may lead to a mapped file, surest first, and
// whether each goes by the process's own use of the file rather than by name.
func candidatePaths(m *perfevent.Mmap) iter.Seq2[string, bool] {
	name := strings.TrimSuffix(m.Path, deletedSuffix)
	return func(yield func(string, bool) bool) {
		// A link to another name is another file, unless the inode says otherwise.
		link := func(path string) bool {
			target, err := os.Readlink(path)
			return err != nil || strings.TrimSuffix(target, deletedSuffix) != name && !hasIdentity(path, m) || yield(path, true)
		}
		for _, task := range []int32{m.PID, m.TID} {
			dir := fmt.Sprintf("/proc/%d/", task)
			// Opening the first needs privilege.
			if !link(mappingLink(task, m)) || !link(dir+"exe") || !yield(dir+"root"+m.Path, false) {
				return
			}
		}
		if !yield(m.Path, false) {
			return
		}
		dir := fmt.Sprintf("/proc/%d/fd/", m.PID)
		for _, fd := range proc.Numbered(dir) { // a library in a memfd has no other name
			if !link(fmt.Sprint(dir, fd)) {
				return
			}
		}
	}
}

func mappingLink(task int32, m *perfevent.Mmap) string {
	return fmt.Sprintf("/proc/%d/map_files/%x-%x", task, m.Start, m.Start+m.Length)
}

// hasIdentity reports whether a file under another name may be the mapped one, renamed.
func hasIdentity(path string, m *perfevent.Mmap) bool {
	var stat unix.Stat_t
	return len(m.BuildID) > 0 || unix.Stat(path, &stat) == nil && stat.Dev == unix.Mkdev(m.File.Major, m.File.Minor)
}

func isMapped(m *perfevent.Mmap, file *os.File, stat *unix.Stat_t, inUse bool) bool {
	if len(m.BuildID) > 0 {
		id, _ := buildcache.BuildID(file)
		return id == hex.EncodeToString(m.BuildID)
	}
	// The devices are not compared, since overlayfs and btrfs give stat another.
	if stat.Ino != m.File.Inode {
		return false
	}
	if m.Origin.Time == 0 {
		return true // the mapping holds the inode, so the number was not reused
	}
	// An inode is reused at once, or overwritten by cp. Renaming a file that is in use changes only its ctime.
	mappedAt := time.Now().UnixNano() - int64(sampler.Now()-m.Origin.Time)
	return stat.Ctim.Nano() <= mappedAt || inUse && stat.Mtim.Nano() <= mappedAt
}

package module

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/profile"
)

func statusOf(info fs.FileInfo) status {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return status{}
	}
	return status{
		id:      profile.FileID{Major: unix.Major(stat.Dev), Minor: unix.Minor(stat.Dev), Inode: stat.Ino},
		changed: time.Unix(stat.Ctim.Unix()),
		shared:  stat.Nlink > 1,
	}
}

// getVersion is FS_IOC_GETVERSION, which differs from FS_IOC_GETFLAGS in its type letter.
const getVersion = unix.FS_IOC_GETFLAGS&^0xff00 | 'v'<<8

func deepStatusOf(path string) (deep deepStatus) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return deep
	}
	defer unix.Close(fd)
	if generation, err := unix.IoctlGetInt(fd, getVersion); err == nil {
		deep.generation = uint64(uint32(generation))
	}
	var stat unix.Statx_t
	if unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_BTIME, &stat) == nil && stat.Mask&unix.STATX_BTIME != 0 {
		deep.born = time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec))
	}
	return deep
}

// ownMapping returns the first of this process's mappings whose line is wanted.
func ownMapping(wanted func(line string) bool) (m profile.Mapping) {
	maps, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(maps)) {
		if wanted(line) {
			var permissions string
			_, _ = fmt.Sscanf(line, "%x-%x %s %x %x:%x %d", &m.Start, &m.End, &permissions, &m.Offset, &m.File.Major, &m.File.Minor, &m.File.Inode)
			break
		}
	}
	return m
}

// mappedID returns the device and inode that the kernel shows for a mapped file.
func mappedID(mapped []byte) profile.FileID {
	start := fmt.Sprintf("%08x-", uintptr(unsafe.Pointer(unsafe.SliceData(mapped))))
	return ownMapping(func(line string) bool { return strings.HasPrefix(line, start) }).File
}

// ownVDSO returns the vDSO of the running kernel, or nil.
func ownVDSO() *elffile.File {
	m := ownMapping(func(line string) bool { return strings.HasSuffix(line, " "+buildcache.VDSO+"\n") })
	memory, err := os.Open("/proc/self/mem")
	if err != nil {
		return nil
	}
	defer memory.Close()
	image := make([]byte, m.End-m.Start)
	n, _ := memory.ReadAt(image, int64(m.Start))
	file, _ := elffile.FromBytes(buildcache.VDSO, image[:n])
	return file
}

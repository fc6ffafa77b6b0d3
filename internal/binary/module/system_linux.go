package module

import (
	"io/fs"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/perf/proc"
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

// mappedID returns the device and inode that the kernel shows for a mapped file.
func mappedID(mapped []byte) profile.FileID {
	for m := range proc.Mappings("self", unix.PROT_READ) {
		if uintptr(m.Start) == uintptr(unsafe.Pointer(unsafe.SliceData(mapped))) {
			return profile.FileID(m.File)
		}
	}
	return profile.FileID{}
}

// ownVDSO returns the vDSO of the running kernel, or nil.
func ownVDSO() *elffile.File {
	image, _ := proc.VDSO() // an empty one is no ELF file
	file, _ := elffile.FromBytes(buildcache.VDSO, image)
	return file
}

//go:build unix

package elffile

import (
	"os"

	"golang.org/x/sys/unix"
)

func mapFile(file *os.File, size int64) (data []byte, release func() error, err error) {
	data, err = unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_PRIVATE)
	return data, func() error { return unix.Munmap(data) }, err
}

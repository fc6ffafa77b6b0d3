package symname

import (
	"crypto/md5"
	"encoding/binary"
)

// GUID is the number by which LLVM's profiles and probes know a name.
func GUID(name string) uint64 {
	sum := md5.Sum([]byte(name))
	return binary.LittleEndian.Uint64(sum[:])
}

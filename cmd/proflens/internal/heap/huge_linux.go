package heap

import (
	"runtime"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

const hugeSize = 44 << 20

// ballast raises the floor, so that no garbage is collected before the huge pages are used up.
var ballast []byte //nolint:unused // only its size matters

func useHugePages() {
	percent := debug.SetGCPercent(-1) // one collection is enough
	ballast = make([]byte, hugeSize/2)
	// The block is never touched. Once it is freed, the allocator hands out its
	// addresses first, and they keep the advice.
	_ = unix.Madvise(make([]byte, hugeSize), unix.MADV_HUGEPAGE) // without huge pages, it is only slower
	debug.SetGCPercent(percent)
	runtime.GC()
}

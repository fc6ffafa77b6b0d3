package hugeheap

import (
	"runtime"

	"golang.org/x/sys/unix"
)

const size = 44 << 20

// ballast is never touched either. It counts as live heap, so that no garbage is
// collected before the huge pages are used up.
var ballast []byte //nolint:unused // only its size matters

func advise() {
	ballast = make([]byte, size/2)
	// The block is never touched. Once it is freed, the allocator hands out its
	// addresses first, and they keep the advice.
	if unix.Madvise(make([]byte, size), unix.MADV_HUGEPAGE) == nil {
		runtime.GC()
	}
}

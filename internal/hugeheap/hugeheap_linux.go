package hugeheap

import (
	"runtime"

	"golang.org/x/sys/unix"
)

const size = 20 << 20

func advise() {
	// The block is never touched. Once it is freed, the allocator hands out its
	// addresses first, and they keep the advice.
	if unix.Madvise(make([]byte, size), unix.MADV_HUGEPAGE) == nil {
		runtime.GC()
	}
}

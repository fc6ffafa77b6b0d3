// Package heap fits Go's heap to commands that last some milliseconds, in which
// each collection and each page fault shows.
package heap

import (
	"runtime"
	"runtime/debug"
)

const floorSize = 24 << 20

// floor is never touched, so it takes no memory. It counts as live heap, which makes collections rare.
var floor []byte //nolint:unused // only its size matters

// SetFloor spares the short commands from collecting garbage at all. Call it first.
func SetFloor() {
	// Until the first collection has counted the floor, the runtime's own minimum has to cover it.
	const runtimeMinimum = 4 << 20
	percent := debug.SetGCPercent(100 * 2 * floorSize / runtimeMinimum)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, percent)
	floor = make([]byte, floorSize)
}

// UseHugePages puts the next part of the heap on huge pages, where the system has them. Call it once,
// before the work: it collects garbage. Without it, top on 300,000 samples of python3.11d
// takes three times the page faults and 18% longer (6% to 31%, by bench).
func UseHugePages() { useHugePages() }

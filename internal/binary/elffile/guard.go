package elffile

import (
	"errors"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// ErrChanged says that a mapped file was cut short while it was in use.
var ErrChanged = errors.New("the file changed while it was being read; try again")

// Guard runs read, and returns ErrChanged where a mapped file that has shrunk
// would crash the program. It covers only the calling goroutine.
func Guard(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = ErrChanged
		default:
			panic(cause)
		}
	}()
	return read()
}

// InParallel calls do for 0 to n-1 on all processors, each under Guard. A
// worker takes runs of neighbours.
func InParallel(n int, do func(i int)) error {
	workers := min(runtime.GOMAXPROCS(0), n)
	var taken atomic.Int64
	work := func() error {
		for run := max(1, n/(16*workers)); ; {
			start := int(taken.Add(int64(run))) - run
			if start >= n {
				return nil
			}
			for i := start; i < min(start+run, n); i++ {
				do(i)
			}
		}
	}
	var group errgroup.Group
	for range workers {
		group.Go(func() error { return Guard(work) })
	}
	return group.Wait()
}

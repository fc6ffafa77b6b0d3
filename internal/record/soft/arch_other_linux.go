//go:build !amd64 && !arm64

package soft

import (
	"fmt"
	"runtime"
)

const standardBurst, glimpsedRegisters = 0, 0

func newArchitecture(*remote) (architecture, error) {
	return nil, fmt.Errorf("the software sampler works only on x86-64 and arm64 Linux, and this is %s/%s", runtime.GOOS, runtime.GOARCH)
}

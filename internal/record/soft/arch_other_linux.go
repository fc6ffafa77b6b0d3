//go:build !amd64

package soft

import (
	"fmt"
	"runtime"
)

func newArchitecture(*remote) (architecture, error) {
	return nil, fmt.Errorf("the software sampler works only on x86-64 Linux, and this is %s/%s", runtime.GOOS, runtime.GOARCH)
}

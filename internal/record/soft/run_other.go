//go:build !(linux && amd64)

package soft

import (
	"context"
	"fmt"
	"runtime"

	"github.com/proflens/proflens/internal/record/sampler"
)

// Run refuses, as Check does.
func Run(context.Context, sampler.Target, Options, sampler.Sink) (Result, error) {
	return Result{}, Check()
}

// Check says why the sampler cannot work here.
func Check() error {
	return fmt.Errorf("the software sampler works only on x86-64 Linux, and this is %s/%s", runtime.GOOS, runtime.GOARCH)
}

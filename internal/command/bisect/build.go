package bisect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/proflens/proflens/internal/command/compile"
)

// A build is a profile, compiled in each layout.
type build struct {
	outs []string
	// digest is equal for builds that came out the same.
	digest  string
	failure *compile.Failure
}

// build compiles profiles, Jobs at a time, and returns when all have ended.
func (t *timer) build(ctx context.Context, trials ...Trial) ([]build, error) {
	t.clock.say("building")
	layouts := max(t.Layouts, 1)
	builds, errs := make([]build, len(trials)), make([]error, len(trials)*layouts)
	var running sync.WaitGroup
	slots := make(chan struct{}, t.Jobs)
	for i, trial := range trials {
		builds[i].outs = make([]string, layouts)
		for layout := range layouts {
			slots <- struct{}{}
			running.Go(func() {
				builds[i].outs[layout], errs[i*layouts+layout] = t.builder.Build(ctx, trial.Profile, layout+1)
				<-slots
			})
		}
	}
	running.Wait()
	for i := range builds {
		b, err := &builds[i], errors.Join(errs[i*layouts:][:layouts]...)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if errors.As(err, &b.failure) {
			continue
		}
		if err == nil {
			b.digest, err = digestOf(b.outs)
		}
		if err != nil {
			return nil, fmt.Errorf("building with %s: %w", trials[i].Profile, err)
		}
	}
	return builds, nil
}

// digestOf also covers what a build put beside {out}, which it may load.
func digestOf(outs []string) (string, error) {
	var parts []string
	for _, out := range outs {
		beside, err := os.ReadDir(filepath.Dir(out))
		if err != nil {
			return "", err
		}
		for _, entry := range beside {
			if entry.Name() == compile.LogName {
				continue
			}
			contents, err := compile.Contents(filepath.Join(filepath.Dir(out), entry.Name()))
			if err != nil {
				return "", err
			}
			parts = append(parts, contents)
		}
	}
	return compile.Digest(parts...), nil
}

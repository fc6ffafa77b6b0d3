package symbolize

import (
	"sync"
	"sync/atomic"

	"github.com/proflens/proflens/profile"
)

// preparation is the work that Prepare started.
type preparation struct {
	running sync.WaitGroup
	// turn keeps it to one core.
	turn      sync.Mutex
	abandoned atomic.Bool
}

// Prepare starts to read the symbols of a mapping's file in the background, so
// that Resolve has less to do. It changes no result. Use it as
// profile.ReadOptions.Sampled.
func (s *Symbolizer) Prepare(m *profile.Mapping) {
	if m.Kernel || m.Anonymous() {
		return
	}
	p, path := &s.preparation, m.Path
	p.running.Go(func() {
		p.turn.Lock()
		defer p.turn.Unlock()
		if !p.abandoned.Load() {
			s.finder.Prepare(path)
		}
	})
}

func (p *preparation) stop() {
	p.abandoned.Store(true)
	p.running.Wait()
}

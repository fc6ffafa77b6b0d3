package module

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/symtab"
)

// preparation is the work that Prepare started.
type preparation struct {
	running sync.WaitGroup
	// turn keeps it to one core.
	turn      sync.Mutex
	abandoned atomic.Bool
}

// Prepare starts to index the symbols of the file at a path, in case it proves
// to be one that ran. It downloads nothing, and leaves errors to whoever needs the file.
func (f *Finder) Prepare(path string) {
	if !strings.HasPrefix(path, "/") {
		return
	}
	p := &f.preparation
	p.running.Go(func() {
		p.turn.Lock()
		defer p.turn.Unlock()
		if !p.abandoned.Load() {
			f.index(path)
		}
	})
}

func (f *Finder) index(path string) {
	_ = elffile.Guard(func() error {
		m, err := f.Open(path)
		if err == nil && (f.servers == nil || symtab.HasLocals(m.File)) {
			m.Table().Namesake(0)
		}
		return err
	})
}

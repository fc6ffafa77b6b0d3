package module

import (
	"strings"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/symtab"
)

// Prepare indexes the symbols of the file at a path, in case it proves to be
// one that ran. It downloads nothing, and leaves errors to whoever needs the file.
func (f *Finder) Prepare(path string) {
	if !strings.HasPrefix(path, "/") {
		return
	}
	_ = elffile.Guard(func() error {
		m, err := f.Open(path)
		if err == nil && (f.servers == nil || symtab.HasLocals(m.File)) {
			m.Table().Namesake(0)
		}
		return err
	})
}

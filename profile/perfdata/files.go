package perfdata

import (
	"cmp"
	"encoding/hex"
	"math"
	"path"
	"strings"
	"time"

	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/profile"
)

const kernelName = "[kernel.kallsyms]"

// fileKey is how the tables of a recording name a mapping's file.
func fileKey(m *profile.Mapping) string {
	if m.Kernel {
		return m.DSO()
	}
	return m.Path
}

// A fileIndex holds what a recording says of its files.
type fileIndex struct {
	buildIDs map[string]string
	notes    map[identity][]perffile.FileNote
}

type identity struct {
	path, buildID string
	file          profile.FileID
}

func newFileIndex(f *perffile.File) fileIndex {
	x := fileIndex{map[string]string{}, map[identity][]perffile.FileNote{}}
	for _, entry := range f.BuildIDs {
		key := fileKey(&profile.Mapping{Path: entry.Path, Kernel: entry.Kernel})
		if entry.Kernel && (!strings.HasPrefix(key, "[") || strings.HasPrefix(key, "[kernel")) {
			key = kernelName // perf lists the kernel under the path of a vmlinux that it found
		}
		if strings.HasPrefix(key, "/tmp/perf-vdso.so-") {
			key = "[vdso]"
		}
		x.buildIDs[key] = hex.EncodeToString(entry.ID)
	}
	for _, note := range f.Notes {
		for _, key := range []identity{
			{path: note.Path, buildID: note.BuildID},
			{file: profile.FileID{Major: note.Major, Minor: note.Minor, Inode: note.Inode}},
		} {
			x.notes[key] = append(x.notes[key], note)
		}
	}
	return x
}

// identifyFiles gives each mapping what the recording knows of its file.
func (r *reader) identifyFiles() {
	r.index = newFileIndex(&r.file)
	first, last := r.tally.Span()
	r.tracker.Identify(func(m *profile.Mapping) {
		if made := cmp.Or(r.mappedAt[m], first); made < last && !r.tracker.Unordered && !isInjected(m) {
			m.Age = time.Duration(min(last-made, math.MaxInt64))
		}
		r.identify(m)
	})
}

func (r *reader) identify(m *profile.Mapping) {
	key := identity{path: m.Path, buildID: m.BuildID}
	if m.File.Inode != 0 {
		key = identity{file: m.File}
		key.file.Generation = 0
	}
	noted := false
	for _, note := range r.index.notes[key] {
		if note.Since <= r.mappedAt[m] {
			m.BuildID, m.BuildIDAtMap, m.Fingerprint, noted = note.BuildID, note.BuildID != "", note.Fingerprint, true
		}
	}
	if m.BuildID == "" && !noted {
		m.BuildID = r.index.buildIDs[fileKey(m)]
	}
}

// isInjected knows the files that perf inject --jit makes of generated code. They
// are written after the program has run, and their mappings have a made-up generation.
func isInjected(m *profile.Mapping) bool {
	return strings.HasSuffix(m.Path, ".so") && strings.HasPrefix(path.Base(m.Path), "jitted-")
}

// nameLocations applies the symbols that the recording itself holds.
func (r *reader) nameLocations(p *profile.Profile) {
	if len(r.file.Symbols)+len(r.generated) == 0 {
		return
	}
	symbols := map[perffile.Symbol]*profile.Symbol{}
	for i := range p.Locations {
		l := &p.Locations[i]
		found := r.storedSymbol(l)
		if found == nil {
			continue
		}
		if symbols[*found] == nil {
			symbols[*found] = &profile.Symbol{Name: found.Name, Start: found.Start, Size: found.Size}
		}
		l.Symbol, l.Confidence = symbols[*found], profile.Exact
	}
}

func (r *reader) storedSymbol(l *profile.Location) *perffile.Symbol {
	m, address := l.Mapping, l.Address
	if m == nil || m.Doubt != "" {
		return nil
	}
	if r.generated[m] {
		return &perffile.Symbol{Name: m.Path, Start: m.Start, Size: m.End - m.Start}
	}
	if l.Return {
		address--
	}
	for _, name := range []string{m.Path, fileKey(m)} {
		if table := r.file.Symbols[name]; table != nil {
			return table.Find(address, m.Start, m.Offset)
		}
	}
	return nil
}

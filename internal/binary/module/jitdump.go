package module

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/span"
	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// A runtime writes a jitdump file for perf inject --jit, and maps it so that recordings learn of it.

const (
	jitdumpMagic               = 0x4a695444
	jitCodeLoad, jitCodeMove   = 0, 1
	jitdumpHeader, recordStart = 40, 16
)

func isJITDump(path string) bool {
	name := filepath.Base(path)
	return strings.HasPrefix(name, "jit-") && strings.HasSuffix(name, ".dump")
}

// jitDumps returns the mappings of such files, by process.
func (r *Recording) jitDumps() map[int]*profile.Mapping {
	dumps := map[int]*profile.Mapping{}
	for _, m := range r.profile.Mappings {
		if isJITDump(m.Path) {
			dumps[m.PID] = m
		}
	}
	return dumps
}

// findJITDump returns nil unless the process mapped a jitdump file that is still to be had.
func (r *Recording) findJITDump(m *profile.Mapping) *Match {
	dump := r.dumps()[m.PID]
	if dump == nil {
		return nil
	}
	var paths []string
	for _, dir := range slices.Concat(r.finder.options.DebugDirs, r.finder.options.SymFS) {
		paths = append(paths, filepath.Join(dir, filepath.Base(dump.Path)), filepath.Join(dir, dump.Path))
	}
	if !r.isForeign() {
		paths = append(paths, dump.Path, r.processRoot(dump, dump.Path))
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || path == dump.Path && dump.File.Inode != 0 && statusOf(info).id.Inode != dump.File.Inode {
			continue
		}
		match := &Match{Module: r.finder.jitMaps.Get(path, func() *Module { return readJITDump(path) })}
		if end := r.profile.RecordedBy; path == dump.Path && !end.IsZero() && info.ModTime().After(end) {
			match.infer(path + ", which was written to after the recording")
		}
		if match.Module != nil {
			return match
		}
	}
	return nil
}

func readJITDump(path string) *Module {
	data, _, release, err := elffile.Map(path)
	if err != nil {
		return nil
	}
	defer func() { _ = release() }()
	entries, end := parseJITDump(data)
	if end == 0 {
		return nil
	}
	module := listModule(path, nil)
	module.jit = entries
	if end < len(data) {
		module.faults.Add(warn.DamagedJITDump.New(warn.Subject(path), fmt.Sprint(end)))
	}
	return module
}

// parseJITDump also returns where the whole records end, or 0 for another kind of file.
func parseJITDump(data []byte) (entries jitMap, end int) {
	if len(data) < jitdumpHeader {
		return nil, 0
	}
	order := perfevent.Order(binary.BigEndian.Uint32(data) == jitdumpMagic)
	end = int(order.Uint32(data[8:]))
	if order.Uint32(data) != jitdumpMagic || end < jitdumpHeader || end > len(data) {
		return nil, 0
	}
	names := map[uint64]string{}
	for len(data)-end >= recordStart {
		kind, size := order.Uint32(data[end:]), int(order.Uint32(data[end+4:]))
		if size < recordStart || size > len(data)-end {
			break
		}
		c := perfevent.Cursor{Rest: data[end+recordStart : end+size], Order: order}
		end += size
		c.Bytes(16) // the task, and the address again
		if kind == jitCodeMove {
			c.Uint64() // where the code was
		}
		start, length, index := c.Uint64(), c.Uint64(), c.Uint64()
		if kind == jitCodeLoad {
			names[index] = perfevent.CString(c.Rest)
		}
		if code := (span.Range{Start: start, End: start + length}); kind <= jitCodeMove &&
			!c.Short && names[index] != "" && code.End > start {
			entries.Add(code, jitEntry{code, names[index], end})
		}
	}
	entries.Sort()
	return entries, end
}

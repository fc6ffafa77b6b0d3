package module

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/binary/span"
	"github.com/proflens/proflens/internal/binary/symtab"
	"github.com/proflens/proflens/internal/stream/textin"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// findJIT looks for the jitdump file or the perf-PID.map in which a runtime lists the code that it made.
func (r *Recording) findJIT(m *profile.Mapping) *Match {
	if match := r.findJITDump(m); match != nil {
		return match
	}
	name := fmt.Sprintf("perf-%d.map", m.PID)
	if isJITMap(m.Path) {
		name = filepath.Base(m.Path)
	}
	usual := filepath.Join("/tmp", name)
	var paths []string
	for _, dir := range slices.Concat(r.finder.options.DebugDirs, r.finder.options.SymFS) {
		paths = append(paths, filepath.Join(dir, name), filepath.Join(dir, usual))
	}
	// Another machine's process IDs mean nothing here.
	if !r.isForeign() {
		paths = append(paths, usual, r.containedMap(m))
	}
	for _, path := range paths {
		if module := r.finder.jitMaps.Get(path, func() *Module { return readJITMap(path) }); module != nil {
			return &Match{Module: module}
		}
	}
	return failure("it is anonymous memory, and no %s names its code; "+
		"have the runtime write one, or give its directory with --debug-dir", usual)
}

// containedMap is the map of a process that still runs in a container, where it
// knows itself by another ID.
func (r *Recording) containedMap(m *profile.Mapping) string {
	status, _ := readRegular(fmt.Sprintf("/proc/%d/status", m.PID))
	_, rest, _ := strings.Cut(status, "\nNSpid:")
	line, _, _ := strings.Cut(rest, "\n")
	ids := strings.Fields(line)
	if len(ids) == 0 {
		return ""
	}
	return r.processRoot(m, "/tmp/perf-"+ids[len(ids)-1]+".map")
}

// readRegular reads a text file, but no pipe or device that may have taken its name.
func readRegular(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(textin.Decode(file))
	return string(text), err
}

// A jitMap holds the entries of a perf-PID.map.
type jitMap = span.Index[jitEntry]

type jitEntry struct {
	span.Range
	name string
	line int
}

func readJITMap(path string) *Module {
	text, err := readRegular(path)
	if err != nil {
		return nil
	}
	module := listModule(path, nil)
	entries, skipped := parseJITMap(text)
	module.jit = entries
	if skipped > 0 {
		module.faults.Add(warn.DamagedJITMap.New(warn.Subject(path), skipped))
	}
	return module
}

// parseJITMap also returns the number of the first line that it skipped, or 0.
func parseJITMap(text string) (entries jitMap, skipped int) {
	number := 0
	for line := range strings.Lines(text) {
		number++
		start, rest, startOK := cutHex(line)
		size, rest, sizeOK := cutHex(rest)
		if name := strings.TrimSpace(rest); startOK && sizeOK && name != "" && start+size >= start {
			code := span.Range{Start: start, End: start + size}
			entries.Add(code, jitEntry{code, name, number})
		} else if strings.TrimSpace(line) != "" {
			skipped = cmp.Or(skipped, number)
		}
	}
	entries.Sort()
	return entries, skipped
}

// cutHex reads the number with which a line starts.
func cutHex(line string) (value uint64, rest string, ok bool) {
	line = strings.TrimLeft(line, " \t")
	end := strings.IndexAny(line, " \t")
	if end < 0 {
		return 0, "", false
	}
	value, err := strconv.ParseUint(strings.TrimPrefix(line[:end], "0x"), 16, 64)
	return value, line[end+1:], err == nil
}

// lookupJIT takes the last entry for an address. The map has no times, and a
// runtime adds an entry when it reuses memory.
func lookupJIT(entries jitMap, address uint64) (function symtab.Function, found bool) {
	var last jitEntry
	for e := range entries.Covering(address) {
		if found && last.name != e.name {
			function.Inferred = "the last of several entries for the address in the JIT's map, which has no times"
		}
		if e.line > last.line {
			last, found = e, true
		}
	}
	function.Name, function.Start, function.Size = last.name, last.Start, last.Size()
	return function, found
}

// Superseded returns the names that a JIT's map gave an address before its last
// entry for it. It is nil for other modules.
func (m *Module) Superseded(address uint64) (names []string) {
	current, _ := lookupJIT(m.jit, address)
	for e := range m.jit.Covering(address) {
		if e.name != current.Name {
			names = append(names, e.name)
		}
	}
	return names
}

// isJITMap reports whether perf has put the map's name in place of "//anon".
func isJITMap(path string) bool {
	return strings.HasPrefix(path, "/tmp/perf-") && strings.HasSuffix(path, ".map")
}

package tally

import (
	"strconv"
	"strings"

	"github.com/proflens/proflens/profile"
)

// Names makes locations of what a text says about them. It shares one mapping
// among the mentions of a file, and one symbol among those of a function.
type Names struct {
	Mappings []*profile.Mapping
	files    map[string]*profile.Mapping
	symbols  map[symbolKey]*profile.Symbol
}

type symbolKey struct{ file, name string }

// File returns the mapping of a file whose addresses are unknown, or nil for no file.
func (n *Names) File(path string) *profile.Mapping {
	if path == "" || path == "[unknown]" || path == "unknown" {
		return nil
	}
	if n.files == nil {
		n.files = map[string]*profile.Mapping{}
	}
	if n.files[path] == nil {
		path = strings.Clone(path)
		n.files[path] = &profile.Mapping{Path: path, Kernel: strings.HasPrefix(path, "[kernel") || strings.HasSuffix(path, ".ko")}
		n.Mappings = append(n.Mappings, n.files[path])
	}
	return n.files[path]
}

// Location returns a location in the function of this name, which may be
// empty or a tool's placeholder for none.
func (n *Names) Location(m *profile.Mapping, name string) profile.Location {
	file, unnamed := placeholder(name)
	if m == nil {
		m = n.File(file)
	}
	if unnamed {
		return profile.Location{Mapping: m, Reason: "the text gives no name"}
	}
	key := symbolKey{name: name}
	if m != nil {
		key.file = m.Path
	}
	if n.symbols == nil {
		n.symbols = map[symbolKey]*profile.Symbol{}
	}
	if n.symbols[key] == nil {
		key.name = strings.Clone(name)
		n.symbols[key] = &profile.Symbol{Name: key.name}
	}
	return profile.Location{Mapping: m, Symbol: n.symbols[key], Confidence: profile.Exact}
}

// SourceFrame returns the frame at a position written as "FILE:LINE". Anything
// else, such as perf's "??:0", gives a frame without a position.
func SourceFrame(function, position string) profile.Frame {
	frame := profile.Frame{Function: function}
	if colon := strings.LastIndexByte(position, ':'); colon > 0 {
		if line, err := strconv.Atoi(position[colon+1:]); err == nil && line > 0 {
			frame.File, frame.Line = position[:colon], line
		}
	}
	return frame
}

// ClockUnit returns the unit of the periods of an event that perf names so.
func ClockUnit(event string) string {
	if strings.HasPrefix(event, "cpu-clock") || strings.HasPrefix(event, "task-clock") {
		return "nanoseconds"
	}
	return "count"
}

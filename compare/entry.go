package compare

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/profile"
)

// An entry is what a grouping makes of a location, within one build.
type entry struct {
	// name is empty where it is unknown.
	name string
	dso  string
	// unit and start tell apart entries of one name.
	unit  string
	start uint64
}

func (p entry) label() string { return cmp.Or(p.name, symname.Unknown) }

// An entrySet numbers the entries of one build.
type entrySet struct {
	by      Grouping
	entries []entry
	// symbols holds, for each entry, a function that it lies in, or nil.
	symbols []*profile.Symbol
	// nameless holds the entries that are functions without a name.
	nameless map[entry]*profile.NamelessFunction
	// writers holds the source function of each line, or "" if it has several.
	writers map[int32]string
	// firsts holds the first entry of each name, which is mostly the only one, and namesakes the others.
	firsts    map[string]int32
	namesakes map[entry]int32
	// identities holds the names that symname.Identity changes, or must leave alone.
	identities map[string]string
	// recent spares the lookups for the neighbouring locations of one source function.
	recent struct {
		written entry
		number  int32
	}
	// relativeLines is set for a compiler profile, whose lines count from their function's start.
	relativeLines bool
}

// newEntrySet takes the names that only seem to have a suffix; see wholeNames.
func newEntrySet(by Grouping, whole ...string) *entrySet {
	s := &entrySet{by: by, firsts: map[string]int32{}, namesakes: map[entry]int32{}, identities: map[string]string{},
		writers: map[int32]string{}, nameless: map[entry]*profile.NamelessFunction{}}
	for _, name := range whole {
		s.identities[name] = name
	}
	return s
}

func (s *entrySet) number(p entry, symbol *profile.Symbol) int32 {
	n, named := s.firsts[p.name]
	if named && s.entries[n] == p {
		return n
	}
	if n, known := s.namesakes[p]; known {
		return n
	}
	if n = int32(len(s.entries)); named {
		s.namesakes[p] = n
	} else {
		s.firsts[p.name] = n
	}
	s.entries, s.symbols = append(doubled(s.entries), p), append(doubled(s.symbols), symbol)
	return n
}

// doubled makes room in a full slice. append would grow a large one by a quarter, and so copy it over and over.
func doubled[T any](s []T) []T {
	if len(s) < cap(s) {
		return s
	}
	return slices.Grow(s, len(s))
}

// leaves returns the entry of each selected sample.
func (s *entrySet) leaves(selected *selection) []int32 {
	s.relativeLines = selected.Feedback != nil
	leaves := make([]int32, len(selected.samples))
	byLocation := make([]int32, len(selected.Locations)) // the number plus 1
	previous, byFunction := &nowhere, map[functionKey]int32{}
	for i, sample := range selected.samples {
		switch {
		case s.by == ByComm && sample.Task != nil:
			leaves[i] = s.number(entry{name: sample.Task.Comm}, nil)
		case s.by == ByComm || len(sample.Stack) == 0:
			leaves[i] = s.number(entry{}, nil)
		default:
			location := sample.Stack[0]
			if l := &selected.Locations[location]; byLocation[location] == 0 && s.alike(l, previous) {
				byLocation[location] = leaves[i-1] + 1
			} else if byLocation[location] == 0 {
				byLocation[location] = s.innermost(l, byFunction) + 1
			}
			leaves[i] = byLocation[location] - 1
		}
		previous = selected.leaf(sample)
	}
	return leaves
}

type functionKey struct {
	mapping *profile.Mapping
	symbol  *profile.Symbol
}

// innermost is at(l, 0), without hashing a function's name for each of its addresses.
func (s *entrySet) innermost(l *profile.Location, known map[functionKey]int32) int32 {
	if s.by != ByFunction || len(l.Frames) > 0 || l.Nameless != nil {
		return s.at(l, 0)
	}
	key := functionKey{l.Mapping, l.Symbol}
	n, ok := known[key]
	if !ok {
		n = s.at(l, 0)
		known[key] = n
	}
	return n
}

// alike reports whether two locations are plainly in one entry, as the
// neighbouring lines of a compiler profile mostly are.
func (s *entrySet) alike(a, b *profile.Location) bool {
	if a.Symbol == nil || a.Symbol != b.Symbol || a.Mapping != b.Mapping {
		return false
	}
	return s.by == ByFunction || s.by == ByInline && len(a.Frames) > 0 && len(a.Frames) == len(b.Frames) &&
		a.Frames[0].Function == b.Frames[0].Function && a.Frames[0].Unit == b.Frames[0].Unit
}

// nested returns the entries at a location, innermost first: one for each inline
// frame in the groupings that see them.
func (s *entrySet) nested(l *profile.Location) []int32 {
	numbers := []int32{s.at(l, 0)}
	for frame := 1; frame < len(l.Frames) && (s.by == ByInline || s.by == ByLine); frame++ {
		numbers = append(numbers, s.at(l, frame))
	}
	return numbers
}

// at returns the entry of a location's frame, counted from the innermost.
func (s *entrySet) at(l *profile.Location, frame int) int32 {
	p := entry{}
	if l.Mapping != nil {
		p.dso = l.Mapping.DSO()
	}
	for i := range l.Frames {
		// Go adds no suffixes: its main.cold is a function, and not a part of main.
		if f := &l.Frames[i]; strings.HasSuffix(f.File, ".go") {
			s.identities[f.Function] = f.Function
		}
	}
	if f := l.Nameless; f != nil && s.by.namesFunctions() {
		p.name = f.Label
		s.identities[p.name], s.nameless[p] = p.name, f
		return s.number(p, nil)
	}
	switch s.by {
	case ByDSO:
		p.name = p.dso
		return s.number(p, nil)
	case ByAddress:
		p.name = addressName(l)
	case ByLine:
		if frame < len(l.Frames) {
			return s.line(p, &l.Frames[frame])
		}
	case ByInline:
		return s.sourceFunction(p, l, frame)
	default:
		if l.Symbol != nil {
			p.name, p.unit, p.start = l.Symbol.Name, l.Symbol.Unit, l.Symbol.Start
			// A symbol table says whether the name is ambiguous. Without one, it may be.
			if p.unit == "" && (l.Symbol.Namesake || l.Symbol.Start == 0) {
				p.unit = symname.LocalSuffix(p.name)
			}
		}
	}
	if p.name == "" {
		return s.number(p, nil)
	}
	return s.number(p, l.Symbol)
}

func (s *entrySet) line(p entry, f *profile.Frame) int32 {
	p.name, p.unit = s.lineName(f), f.File
	n := s.number(p, nil)
	if writer, seen := s.writers[n]; !seen && p.name != "" {
		s.writers[n] = f.Function
	} else if writer != f.Function && s.identity(writer) != s.identity(f.Function) {
		s.writers[n] = ""
	}
	return n
}

func (s *entrySet) sourceFunction(p entry, l *profile.Location, frame int) int32 {
	var symbol *profile.Symbol
	if frame >= len(l.Frames)-1 {
		symbol = l.Symbol
	}
	if frame < len(l.Frames) && l.Frames[frame].Function != "" {
		p.name, p.unit = l.Frames[frame].Function, l.Frames[frame].Unit
	} else if symbol != nil {
		p.name, p.unit = symbol.Name, symbol.Unit
	}
	if s.recent.written != p || p.name == "" {
		s.recent.written = p
		if p.unit == "" {
			p.unit = symname.LocalSuffix(p.name)
		}
		p.name = s.identity(p.name)
		s.recent.number = s.number(p, symbol)
	}
	n := s.recent.number
	if s.symbols[n] == nil {
		s.symbols[n] = symbol
	}
	return n
}

func (s *entrySet) identity(name string) string {
	identity, ok := s.identities[name]
	if !ok {
		if identity = symname.Identity(name); identity != name {
			s.identities[name] = identity
		}
	}
	return identity
}

// addressName is the address that objdump would show. Without the binary it
// is the offset in the file.
func addressName(l *profile.Location) string {
	switch {
	case l.LinkAddress != 0:
		return fmt.Sprintf("%#x", l.LinkAddress)
	case l.Address == 0:
		return ""
	case l.Mapping != nil && !l.Mapping.Kernel && l.Mapping.End != 0 && path.IsAbs(l.Mapping.Path) && l.Mapping.Path != "//anon":
		return fmt.Sprintf("offset %#x", l.Mapping.FileOffset(l.Address))
	}
	return fmt.Sprintf("%#x", l.Address)
}

// lineName is FILE:LINE, or FUNCTION:+OFFSET.
func (s *entrySet) lineName(f *profile.Frame) string {
	switch {
	case f.File != "":
		return fmt.Sprintf("%s:%d", path.Base(f.File), f.Line)
	case s.relativeLines:
		return fmt.Sprintf("%s:+%d", s.identity(f.Function), f.Line)
	}
	return ""
}

func (g Grouping) namesFunctions() bool { return g == ByFunction || g == ByInline }

func (g Grouping) check() error {
	switch g {
	case ByFunction, ByInline, ByLine, ByAddress, ByDSO, ByComm:
		return nil
	}
	return fmt.Errorf("no such grouping: %q", g)
}

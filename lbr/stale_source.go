package lbr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/profile"
)

// A source is what a binary shows of the source that it was built from.
type source struct {
	hashed       bool
	names        map[string]bool
	knowsInlined bool
	// outlines is nil where lines cannot be compared.
	outlines map[string]*outline
	warnings []string
}

// key is a profile's name as the compiler would look it up.
func (s *source) key(name string) string { return symname.Parent(llvmDialect{}.name(name)) }

func (s *source) ownKey(name string) string {
	if s.hashed {
		return feedback.HashName(s.key(name))
	}
	return s.key(name)
}

func (s *source) has(name string) bool { return s.names[s.key(name)] }

func readSource(binary *binaryFile, f *profile.Feedback, compareLines bool) (*source, error) {
	s := &source{hashed: f.HashedNames, names: map[string]bool{}}
	wanted := map[string]bool{}
	feedback.WalkAll(f, func(function *profile.Function) { wanted[s.key(function.Name)] = true })
	var hosts []uint64
	note := func(name string, host uint64) {
		if key := s.ownKey(name); wanted[key] {
			s.names[strings.Clone(key)] = true
			hosts = append(hosts, host)
		}
	}
	for _, symbol := range binary.Table().Functions() {
		for _, name := range append([]string{symbol.Name}, symbol.Aliases...) {
			note(name, symbol.Start)
		}
	}
	if data := binary.DWARF(); data != nil {
		s.knowsInlined = true
		for _, function := range data.Functions() {
			for _, part := range function.Ranges {
				note(function.Name, part.Start)
				for _, inlined := range function.Inlined() {
					note(inlined.Name, part.Start)
				}
			}
		}
	}
	var why string
	switch err := binary.prepareDecoding(); {
	case !compareLines:
		why = "the profile has none"
	case !s.knowsInlined:
		why = binary.path + " has no debug information; a function that is now inlined everywhere counts as missing"
	case err != nil:
		why = fmt.Sprintf("%s: %v", binary.path, err)
	default:
		slices.Sort(hosts)
		return s, s.readOutlines(binary, slices.Compact(hosts))
	}
	s.warnings = append(s.warnings, "lines are not compared, because "+why)
	return s, nil
}

// hostsAtOnce bounds the memory that source positions take.
const hostsAtOnce = 512

func (s *source) readOutlines(binary *binaryFile, hosts []uint64) error {
	s.outlines = map[string]*outline{}
	keys := map[string]string{}
	key := func(name string) string {
		if _, known := keys[name]; !known {
			keys[name] = s.ownKey(name)
		}
		return keys[name]
	}
	for batch := range slices.Chunk(hosts, hostsAtOnce) {
		e := &Execution{binary: binary, decoded: map[uint64]*function{}}
		for _, start := range batch {
			e.functionAt(start)
		}
		functions := e.sortedFunctions()
		if e.locate(functions...); e.failure != nil {
			return e.failure
		}
		for _, f := range functions {
			for i, frames := range f.frames {
				callee := ""
				if in := f.code[i]; in.Target != 0 && (in.Branch.IsCall() || !f.holds(in.Target)) {
					if symbol, _ := binary.Symbol(in.Target); symbol != nil {
						callee = key(symbol.Name)
					}
				}
				s.addFrames(frames, callee, key)
			}
		}
	}
	if len(s.outlines) == 0 && len(hosts) > 0 {
		s.outlines = nil
		s.warnings = append(s.warnings, fmt.Sprintf("lines are not compared, because %s does not say where its functions start; build it with -g or -fdebug-info-for-profiling", binary.path))
	}
	return nil
}

func (s *source) addFrames(frames []profile.Frame, callee string, key func(string) string) {
	for i := range frames {
		frame := &frames[i]
		if frame.StartLine != 0 && frame.Line != 0 {
			o := outlineOf(s.outlines, key(frame.Function))
			o.lines[lineOffset(frame)]++
			if callee != "" {
				o.addCall(callee, lineOffset(frame), 1)
			}
		}
		callee = key(frame.Function)
	}
}

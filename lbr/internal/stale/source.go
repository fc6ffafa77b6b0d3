package stale

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// A source is what a binary shows of the source that it was built from.
type source struct {
	hashed       bool
	names        map[string]bool
	knowsInlined bool
	// outlines is empty where lines cannot be compared.
	outlines map[string]*outline
	// checksums is set for a profile of pseudo-probes, and strayOffsets has the evidence against BOLT's functions.
	checksums    checksums
	strayOffsets map[string]string
	diagnostics  diagnostic.List
}

// key is a profile's name as the compiler would look it up.
func (s *source) key(name string) string { return symname.Parent(symname.InLLVMProfile(name)) }

func (s *source) ownKey(name string) string {
	if s.hashed {
		return feedback.HashName(s.key(name))
	}
	return s.key(name)
}

func (s *source) has(name string) bool { return s.names[s.key(name)] }

func readSource(binary *execution.Binary, p *profile.Profile, f *profile.Feedback, compareLines bool) (*source, error) {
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
			// GCC up to 15 reads a name as far as its first dot, and a coroutine's has one within.
			if cut, _, found := strings.Cut(name, ".Frame."); found {
				note(cut, symbol.Start)
			}
		}
	}
	switch {
	case f.Probes && binary.HasProbes():
		return s, s.readChecksums(binary)
	case p.Has(profile.BOLTNames):
		s.compareOffsets(binary, p)
		return s, nil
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
	err := binary.PrepareDecoding()
	switch {
	case f.Probes:
		why = "the profile counts pseudo-probes, and " + binary.Name + " was not built with -fpseudo-probe-for-profiling"
	case !compareLines:
		why = "the profile has none"
	case !s.knowsInlined:
		why = binary.Name + " has no debug information; a function that is now inlined everywhere counts as missing"
	case err != nil:
		why = fmt.Sprintf("%s: %v", binary.Name, err)
	default:
		slices.Sort(hosts)
		s.readOutlines(binary, slices.Compact(hosts))
		if len(s.outlines) > 0 || len(hosts) == 0 {
			return s, nil
		}
		why = binary.Name + " does not say where its functions start; build it with -g or -fdebug-info-for-profiling"
	}
	s.diagnostics.Add(warn.LinesNotCompared.New(why))
	return s, nil
}

// hostsAtOnce bounds the memory that source positions take.
const hostsAtOnce = 512

func (s *source) readOutlines(binary *execution.Binary, hosts []uint64) {
	s.outlines = map[string]*outline{}
	keys := map[string]string{}
	key := func(name string) string {
		if _, known := keys[name]; !known {
			keys[name] = s.ownKey(name)
		}
		return keys[name]
	}
	for batch := range slices.Chunk(hosts, hostsAtOnce) {
		for _, f := range execution.Decode(binary, batch) {
			for i, frames := range f.Frames {
				callee := ""
				if in := f.Code[i]; in.Target != 0 && (in.Branch.IsCall() || !f.Holds(in.Target)) {
					if symbol, _ := binary.Symbol(in.Target); symbol != nil {
						callee = key(symbol.Name)
					}
				}
				s.addFrames(frames, callee, key)
			}
		}
	}
}

func (s *source) addFrames(frames []profile.Frame, callee string, key func(string) string) {
	for i := range frames {
		frame := &frames[i]
		if frame.StartLine != 0 && frame.Line != 0 {
			o := outlineOf(s.outlines, key(frame.Function))
			o.lines[feedback.LineOffset(frame)]++
			if callee != "" {
				o.addCall(callee, feedback.LineOffset(frame), 1)
			}
		}
		callee = key(frame.Function)
	}
}

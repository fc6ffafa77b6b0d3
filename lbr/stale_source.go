package lbr

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/symname"
	"github.com/proflens/proflens/internal/words"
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

// An outline holds a function's lines and calls, by offset, over all its copies.
// A profile's outline has their weights.
type outline struct {
	lines map[uint32]float64
	calls map[string]map[uint32]float64
}

func outlineOf(outlines map[string]*outline, key string) *outline {
	if outlines[key] == nil {
		outlines[key] = &outline{map[uint32]float64{}, map[string]map[uint32]float64{}}
	}
	return outlines[key]
}

func (o *outline) addCall(callee string, offset uint32, weight float64) {
	if o.calls[callee] == nil {
		o.calls[callee] = map[uint32]float64{}
	}
	o.calls[callee][offset] += weight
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

// lineZero and above are the offsets that code without a line wraps round to.
const lineZero = 1 << 15

// misfits returns the evidence against each function whose lines no longer fit.
func (s *source) misfits(f *profile.Feedback) map[string]string {
	profiled := map[string]*outline{}
	feedback.WalkAll(f, func(function *profile.Function) {
		o := outlineOf(profiled, s.key(function.Name))
		for _, line := range function.Body {
			if line.Offset < lineZero {
				o.lines[line.Offset] += float64(line.Count)
				for _, target := range line.Targets {
					o.addCall(s.key(target.Name), line.Offset, float64(target.Count))
				}
			}
		}
		for _, call := range function.Inlined {
			if call.Offset < lineZero {
				o.addCall(s.key(call.Callee.Name), call.Offset, float64(entries(call.Callee)))
			}
		}
	})
	misfits := map[string]string{}
	for key, was := range profiled {
		if now := s.outlines[key]; now != nil {
			misfits[key] = was.misfit(now)
		}
	}
	return misfits
}

// Another optimization of the same source drops some lines and merges some
// calls, so a part of the weight must be off before a function counts as edited.
const (
	mostStrayLines = 0.25
	mostStrayCalls = 0.25
)

func (o *outline) misfit(now *outline) (evidence string) {
	var stray, all, heaviest float64
	for _, callee := range slices.Sorted(maps.Keys(o.calls)) {
		sites := now.calls[callee]
		for _, offset := range slices.Sorted(maps.Keys(o.calls[callee])) {
			weight := o.calls[callee][offset]
			if sites != nil {
				all += weight
			}
			if sites == nil || sites[offset] > 0 {
				continue
			}
			if stray += weight; weight > heaviest {
				heaviest, evidence = weight, fmt.Sprintf("it no longer calls %s at line +%d", symname.Demangle(callee), offset)
			}
		}
	}
	if stray > mostStrayCalls*all {
		return evidence
	}
	stray, all = 0, 0
	for offset, weight := range o.lines {
		if all += weight; now.lines[offset] == 0 {
			stray += weight
		}
	}
	if stray > mostStrayLines*all {
		return words.Percent(stray/all) + " of its counts are on lines that have no code"
	}
	return ""
}

package witness

import "strings"

// A sourceSample holds the frames at a sample's own address, innermost first.
type sourceSample struct {
	address uint64
	frames  []Frame
	// complete is set once the frames of callers follow.
	complete bool
	// ambiguous is set if two samples have the same timestamp.
	ambiguous bool
}

// A sourceParser reads perf script's output with source lines. A sample is
//
//	TIME: ADDRESS NAME
//	  FILE:LINE
//
// or, with a call chain, TIME: alone and then a pair of lines for each frame,
// the first after a tab and the second marked "(inlined)" where that is so.
type sourceParser struct {
	timed   bool
	samples map[string]*sourceSample
	current *sourceSample
}

func (p *sourceParser) line(line []byte) {
	text := string(line)
	switch {
	case strings.TrimSpace(text) == "":
	case text[0] == '\t':
		p.frame(text)
	case p.startSample(line):
	case p.current != nil && !p.current.complete && len(p.current.frames) > 0:
		position, inlined := strings.CutSuffix(text, " (inlined)")
		last := &p.current.frames[len(p.current.frames)-1]
		last.File, last.Line = parsePosition(position)
		p.current.complete = !inlined
	}
}

func (p *sourceParser) startSample(line []byte) bool {
	stamp, rest := cutTime(line, p.timed)
	key := string(stamp)
	if p.timed {
		if !strings.Contains(key, ".") || strings.Trim(key, "0123456789.") != "" {
			return false
		}
	} else {
		address, name, ok := cutAddress(string(rest))
		if !ok {
			return false
		}
		key = sampleKey(address, known(name))
	}
	p.current = &sourceSample{ambiguous: p.timed && p.samples[key] != nil}
	p.samples[key] = p.current
	p.frame(string(rest))
	return true
}

func (p *sourceParser) frame(text string) {
	address, name, ok := cutAddress(text)
	switch s := p.current; {
	case !ok || s == nil || s.complete:
	case len(s.frames) > 0 && address != s.address:
		s.complete = true
	default:
		s.address = address
		s.frames = append(s.frames, Frame{Function: known(strings.TrimSuffix(name, " (inlined)"))})
	}
}
